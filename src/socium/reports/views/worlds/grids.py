"""Grids. Of a large one a corner is drawn, since averaging its cells would blur every pattern."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from socium.reports.drawing import AMBER, BLUE, GREY, INK, ORANGE, PINK, joined, tag
from socium.reports.views.worlds.stage import WIDTH, Reel, Shot, Stage, border, dots, strokes
from socium.tables.columns import Codes

MOST_SIDE = 60
_SUGAR = 4


def schelling(reel: Reel) -> Stage:
    key = [("one group", BLUE), ("the other", AMBER)]
    whole = reel.scenario().grid.side

    def draw(shot: Shot, own: Codes) -> Markup:
        cells = _cells(shot["x"], shot["y"], own, min(whole, MOST_SIDE))
        return _painted(cells, [{"stroke": colour} for _, colour in key])

    return Stage(WIDTH, key, lambda shot: shot["group"], draw, _corner(whole), border(WIDTH))


def civil_violence(reel: Reel) -> Stage:
    def classes(shot: Shot) -> Codes:
        return np.where(shot["term"] > 0, 2, shot["active"])

    grid = reel.scenario().grid
    side, key = min(grid.side, MOST_SIDE), [("quiet", GREY), ("rebelling", ORANGE)]

    def draw(shot: Shot, own: Codes) -> Markup:
        cells = _cells(shot["x"], shot["y"], np.where(own == 2, -1, own), side)
        y, x = np.divmod(shot.world("police"), grid.side)
        cells[_cells(x, y, np.zeros(len(x), np.int64), side) == 0] = 2
        return _painted(
            cells, [{"stroke": GREY, "opacity": 0.45}, {"stroke": ORANGE}, {"stroke": INK}]
        )

    key += [("in jail, off the grid", PINK)]
    notes = _corner(grid.side)
    return Stage(WIDTH, key, classes, draw, notes, border(WIDTH), [("police", INK)])


def sugarscape(reel: Reel) -> Stage:
    whole, capacity = reel.scenario().grid.side, reel.scenario().params.capacity
    side, key = min(whole, MOST_SIDE), [("foragers", BLUE)]
    paints = [{"stroke": AMBER, "opacity": 0.7 * (n + 1) / _SUGAR} for n in range(_SUGAR)]

    def draw(shot: Shot, own: Codes) -> Markup:
        sugar = shot.world("sugar").reshape(whole, whole)[:side, :side]
        x, y, size = shot["x"], shot["y"], WIDTH / side
        own = np.where((x < side) & (y < side), own, -1)
        land = _painted(np.ceil(sugar * _SUGAR / capacity).astype(np.int64) - 1, paints)
        return land + dots((x + 0.5) * size, WIDTH - (y + 0.5) * size, own, key, 0.85 * size)

    def classes(shot: Shot) -> Codes:
        return np.zeros(len(shot), np.int64)

    return Stage(WIDTH, key, classes, draw, _corner(whole), border(WIDTH), [("sugar", AMBER)])


def _cells(x: NDArray[Any], y: NDArray[Any], classes: Codes, side: int) -> Codes:
    cells = np.full((side, side), -1)
    inside = np.flatnonzero((x < side) & (y < side) & (classes >= 0))
    cells[y[inside], x[inside]] = classes[inside]
    return cells


def _painted(cells: Codes, paints: Sequence[dict[str, Any]]) -> Markup:
    """Each run of like cells in a row is one stroke. North is up."""
    paths = []
    for number, paint in enumerate(paints):
        edges = np.diff(np.pad(cells[::-1] == number, ((0, 0), (1, 1))).astype(np.int8))
        (rows, starts), ends = np.nonzero(edges == 1), np.nonzero(edges == -1)[1]
        steps = starts - np.append(0, ends)[:-1], np.diff(rows, prepend=0), ends - starts
        moves = ["M0 .5", *(f"m{x} {y}h{run}" for x, y, run in zip(*steps, strict=True))]
        paths.append(strokes(moves, "", 1, stroke_linecap="butt", **paint))
    scale = f"scale({WIDTH / len(cells):.5g})"
    return tag("g", joined(paths), transform=scale, shape_rendering="crispEdges")


def _corner(side: int) -> list[str]:
    said = f"A corner of {MOST_SIDE} by {MOST_SIDE} cells is drawn, of {side:,} by {side:,}."
    return [said] * (side > MOST_SIDE)
