"""Continuous space, and the ring road."""

import math

import numpy as np
from markupsafe import Markup

from socium.reports.drawing import BLUE, GREEN, GREY, INK, LINE, ORANGE, PINK, joined, short, tag
from socium.reports.views.worlds.colouring import colouring, extent, numbers, telling
from socium.reports.views.worlds.stage import WIDTH, Reel, Shot, Stage, border, dots, strokes
from socium.tables.columns import Codes

MOST_BIRDS, MOST_DOTS, MOST_CELLS = 400, 800, 400
_MARGIN, _RADIUS = 6, 160


def boids(reel: Reel) -> Stage:
    """Of a large sky a corner is drawn, since a sample would thin its flocks out of sight."""
    part = min(1, math.sqrt(MOST_BIRDS / reel.size))
    scale, height = WIDTH / (reel.scenario().sky.width * part), WIDTH * 3 / 4
    key = [("flying east", BLUE), ("north", GREEN), ("west", ORANGE), ("south", PINK)]

    def classes(shot: Shot) -> Codes:
        return np.asarray(np.round(np.arctan2(shot["vy"], shot["vx"]) * 2 / np.pi) % 4, np.int64)

    def draw(shot: Shot, own: Codes) -> Markup:
        x, y = shot["x"] * scale, height - shot["y"] * scale
        rows = np.flatnonzero((own >= 0) & (x <= WIDTH) & (y >= 0))[: 3 * MOST_BIRDS]
        ahead = np.exp(-1j * np.arctan2(shot["vy"][rows], shot["vx"][rows]))
        birds = np.array([*map(_bird, x[rows] + 1j * y[rows], ahead)], object)
        return joined(
            tag("path", d="".join(birds[own[rows] == number]), fill=colour)
            for number, (_, colour) in enumerate(key)
        )

    corner = f"A corner is drawn, {100 * part**2:.2g}% of the sky."
    return Stage(height, key, classes, draw, [corner] * (part < 1), border(height))


def social_force(reel: Reel) -> Stage:
    scenario, (some, note) = reel.scenario(), reel.some(MOST_DOTS)
    scale = (WIDTH - 2 * _MARGIN) / scenario.room.width
    key = [("walking", BLUE), ("held up, below half their pace", ORANGE), ("out", GREY)]

    def classes(shot: Shot) -> Codes:
        return np.where(shot["out"], 2, np.hypot(shot["vx"], shot["vy"]) < shot["pace"] / 2)

    def draw(shot: Shot, own: Codes) -> Markup:
        rows = some(shot)
        x, y = _MARGIN + shot["x"][rows] * scale, WIDTH - _MARGIN - shot["y"][rows] * scale
        near, far, door = _MARGIN, WIDTH - _MARGIN, max(3, shot.params().exit_width * scale / 2)
        walls = f"M{far} {WIDTH / 2 - door:.0f}V{near}H{near}V{far}H{far}V{WIDTH / 2 + door:.0f}"
        walkers = dots(x, y, own[rows], key[:2], max(4, 2 * scenario.params.radius * scale))
        return strokes([walls], INK, 2) + walkers

    notes = [f"The hall is {short(scenario.room.width)} m wide, with its exit on the right.", note]
    return Stage(WIDTH, key, classes, draw, notes)


def nasch(reel: Reel) -> Stage:
    """Of a long road a stretch is drawn, as an open ring."""
    scenario = reel.scenario()
    cells, top = min(scenario.length, MOST_CELLS), scenario.params.top_speed
    turn = 2 * np.pi * (1 if cells == scenario.length else 0.94)
    key = [("stopped", ORANGE), ("slow", GREY), ("within 1 of the top speed", BLUE)]

    def classes(shot: Shot) -> Codes:
        return np.where(shot["speed"] == 0, 0, 1 + (shot["speed"] >= top - 1))

    def draw(shot: Shot, own: Codes) -> Markup:
        rows = np.flatnonzero(shot["position"] < cells)
        out = np.exp(1j * (turn * (shot["position"][rows] + 0.5) / cells - np.pi / 2))
        at = WIDTH / 2 * (1 + 1j) + (_RADIUS - 10) * out
        pairs = zip(at, 20 * out, strict=True)
        cars = np.array([f"M{_pair(start, 1)}l{_pair(way, 1)}" for start, way in pairs], object)
        width = min(12, 0.9 * turn * _RADIUS / cells)
        return joined(
            strokes(cars[own[rows] == number], colour, width, stroke_linecap="butt")
            for number, (_, colour) in enumerate(key)
        )

    end = WIDTH / 2 * (1 + 1j) + _RADIUS * np.exp(1j * (turn - 0.001 - np.pi / 2))
    arc = f"M{WIDTH / 2} {WIDTH / 2 - _RADIUS}A{_RADIUS} {_RADIUS} 0 1 1 {_pair(end, 2)}"
    road = strokes([arc], LINE, 28, stroke_linecap="butt", opacity=0.6)
    stretch = f"A stretch of {cells} cells is drawn, of {scenario.length:,}."
    notes = ["Cars drive clockwise.", stretch * (cells < scenario.length)]
    return Stage(WIDTH, key, classes, draw, notes, road)


def plane(reel: Reel) -> Stage:
    """For any model whose agents have an x and a y."""
    category, number = telling(reel, skip=("x", "y"))
    colours, (some, note) = colouring(reel, category or number), reel.some(MOST_DOTS)
    ends = {name: extent(reel, name) for name in "xy"}

    def along(shot: Shot, name: str, rows: Codes) -> np.ndarray:
        span = _MARGIN, WIDTH - _MARGIN
        return np.asarray(np.interp(numbers(shot, name)[rows], ends[name], span))

    def draw(shot: Shot, own: Codes) -> Markup:
        rows = some(shot)
        x, y = along(shot, "x", rows), WIDTH - along(shot, "y", rows)
        return dots(x, y, own[rows], colours.key, 6)

    spans = [
        f"{name} runs from {short(low)} to {short(high)}" for name, (low, high) in ends.items()
    ]
    notes = [colours.note, f"Across, {spans[0]}; upwards, {spans[1]}.", note]
    return Stage(WIDTH, colours.key, colours.classes, draw, notes, border(WIDTH))


def _bird(at: complex, ahead: complex) -> str:
    return f"M{_pair(at + 4 * ahead)}l{_pair(ahead * (-8 + 2.5j))} {_pair(ahead * -5j)}z"


def _pair(point: complex, digits: int = 0) -> str:
    return f"{point.real:z.{digits}f} {point.imag:z.{digits}f}"
