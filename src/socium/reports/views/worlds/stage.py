"""What a film is made from: the stored steps, and a stage on which to draw each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from markupsafe import Markup
from numpy.typing import NDArray

from socium.engine import step_files
from socium.engine.draws import Draws
from socium.engine.state import ALIVE, Mask
from socium.reports.drawing import LINE, joined, tag
from socium.reports.views.people import withdrawn
from socium.study_state.versions import Version
from socium.tables.columns import Codes, column
from socium.tables.parquet import parquet_file

WIDTH = 360
Key = list[tuple[str, str]]
"""Each class's name and colour."""


class Shot:
    """One step of the first replicate. A column is read only when it is asked for."""

    def __init__(self, arm: Version, step: int, founders: int, hidden: Codes) -> None:
        self._arm, self._step, self._founders, self._hidden = arm, step, founders, hidden
        self._file = parquet_file(arm.panel.file(0, step, step_files.PANEL))
        self._columns: dict[str, pa.Array] = {}

    def column(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name] = column(self._file.read([name]).unify_dictionaries(), name)
        return self._columns[name]

    def __len__(self) -> int:
        return int(self._file.metadata.num_rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(self.column(name).to_numpy(zero_copy_only=False))

    @property
    def schema(self) -> pa.Schema:
        return self._file.schema_arrow

    @property
    def ids(self) -> Codes:
        return self["agent_id"]

    @cached_property
    def shown(self) -> Mask:
        """The living, but for those who withdrew."""
        shown = self[ALIVE] if ALIVE in self.schema.names else np.ones(len(self), bool)
        if len(self._hidden):
            return np.asarray(shown & ~np.isin(self.ids % self._founders, self._hidden))
        return shown

    def world(self, name: str) -> NDArray[Any]:
        return self._arm.panel.world(0, self._step)[name]

    def params(self) -> Any:
        """With what interventions have set by then."""
        return self._arm.run.simulation.scenario_at(self._step).params


@dataclass
class Reel:
    """The steps that are shown, of a version and of any parent beside it."""

    arms: Sequence[Version]
    steps: Sequence[int]

    @property
    def version(self) -> Version:
        return self.arms[-1]

    @property
    def size(self) -> int:
        return self.version.whole_draw.size

    def scenario(self) -> Any:
        return self.version.run.simulation.scenario_at(0)

    def shot(self, arm: Version, step: int) -> Shot:
        return Shot(arm, step, self.size, self._hidden)

    def shots(self) -> Iterator[Shot]:
        """Those that arms share come once."""
        for arm in self.arms:
            first = 0 if arm is self.arms[0] else arm.panel.fork
            yield from (self.shot(arm, step) for step in self.steps if step >= first)

    @cached_property
    def samples(self) -> list[Shot]:
        """From each arm's start to its end, to choose what to show."""
        steps = sorted({self.steps[(len(self.steps) - 1) * part // 3] for part in range(4)})
        return [self.shot(arm, step) for arm in self.arms for step in steps]

    def luck(self, ids: Codes, purpose: str) -> NDArray[np.float64]:
        return Draws(self.version.spec.run.seed, 0, 0).uniform(f"view {purpose}", ids)

    def some(self, most: int) -> tuple[Callable[[Shot], Codes], str]:
        """The rows of the same random founders at each step, with their newcomers; and a note."""
        everyone, chosen = np.arange(self.size), np.zeros(self.size, bool)
        chosen[self.luck(everyone, "sample").argsort()[:most]] = True

        def rows(shot: Shot) -> Codes:
            found = np.flatnonzero(shot.shown & chosen[shot.ids % self.size])
            return found[shot.ids[found].argsort()][: 2 * most]

        return rows, f"A random {most:,} of the {self.size:,} agents are drawn." * (
            self.size > most
        )

    @cached_property
    def _hidden(self) -> Codes:
        return withdrawn(self.version)


@dataclass(frozen=True)
class Stage:
    height: float
    key: Key
    classes: Callable[[Shot], Codes]
    """Each agent's place in the key, or -1."""
    draw: Callable[[Shot, Codes], Markup]
    """Given the classes, in which those who are not shown are -1."""
    notes: list[str]
    ground: Markup = field(default_factory=Markup)
    """What is the same at every step, and lies under it."""
    more_key: Key = field(default_factory=list)
    """For marks that are not agents."""


def dots(x: NDArray[Any], y: NDArray[Any], classes: Codes, key: Key, size: float) -> Markup:
    """A path for each class, since an element for each agent would be four times as long."""
    known = np.isfinite(x) & np.isfinite(y)
    return joined(
        strokes((f"M{a:.0f} {b:.0f}h0" for a, b in zip(x[own], y[own], strict=True)), colour, size)
        for n, (_, colour) in enumerate(key)
        if (own := known & (classes == n)).any()
    )


def strokes(moves: Iterable[str], colour: str, width: float, **more: object) -> Markup:
    paint = {"fill": "none", "stroke": colour, "stroke_width": width, "stroke_linecap": "round"}
    return tag("path", d="".join(moves), **paint | more)


def border(height: float) -> Markup:
    return tag("rect", x=0.5, y=0.5, width=WIDTH - 1, height=height - 1, fill="none", stroke=LINE)
