"""A checked expression: what kind of value it has, for whom, and how to work it out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from socium.expressions.frame import Frame
from socium.tables.columns import code_type

Kind = Literal["yes_no", "number", "category"]
"""Truth values; floats, with NaN if missing; or positions among options, with -1."""
KINDS: dict[Kind, str] = {"yes_no": "a yes or no", "number": "a number", "category": "a category"}

# Besides declared names, a term may read these. No name can be spelt so.
CHANCE, MESSAGES, OPENING = "(chance)", "(messages)", "(opening)"
CROWD, PAST, OBSERVED = "(crowd)", "(past)", "(observed)"
NARROWED = "(narrowed)"
"""It has a figure that, for a subgroup, is over just that."""


class Level(IntEnum):
    WORLD = 0
    AGENT = 1
    PAIR = 2


@dataclass(frozen=True)
class Term:
    kind: Kind
    level: Level
    of: Callable[[Frame], Any]
    options: tuple[str, ...] = ()
    """Of a category, or those that a survey's count of picked options is about."""
    reads: frozenset[str] = frozenset()
    depth: int = 1

    def for_each(self, frame: Frame) -> Any:
        """One value for each agent."""
        return np.broadcast_to(self.of(frame), len(frame))

    def at(self, level: Level, frame: Frame) -> Any:
        """Where pairs are looked at, an agent's value is that of the other."""
        values = self.of(frame)
        if level is Level.PAIR and self.level is Level.AGENT:
            assert frame.pairs
            return values[frame.pairs[0]]
        return values

    def of_others(self) -> "Term":
        """Marks all that it reads as read of other agents too."""
        return self.reading(CROWD, *(f"{CROWD} {n}" for n in self.reads if not n.startswith("(")))

    def reading(self, *names: str) -> "Term":
        return replace(self, reads=self.reads | {*names})


def constant(kind: Kind, value: Any, options: Sequence[str] = ()) -> Term:
    fixed = np.asarray(value)[()]
    return Term(kind, Level.WORLD, lambda frame: fixed, tuple(options))


def built(
    kind: Kind,
    level: Level,
    of: Callable[[Frame], Any],
    parts: Sequence[Term | None],
    options: Sequence[str] = (),
) -> Term:
    given = [part for part in parts if part]
    reads = frozenset[str]().union(*(part.reads for part in given))
    depth = 1 + max((part.depth for part in given), default=0)
    return Term(kind, level, of, tuple(options), reads, depth)


def combined(
    kind: Kind, work: Callable[..., Any], *parts: Term, options: Sequence[str] = ()
) -> Term:
    """`work` goes value by value."""
    level = max(part.level for part in parts)
    return built(kind, level, lambda f: work(*[p.at(level, f) for p in parts]), parts, options)


def as_number(term: Term) -> Term:
    """Yes is 1 and no is 0."""
    return term if term.kind == "number" else combined("number", lambda v: v.astype(float), term)


def as_it_was(term: Term) -> Term:
    """When agents decided, whatever the step's updates have changed since."""

    def of(frame: Frame) -> Any:
        return term.of(frame if frame.opening is None else frame.opening)

    return built(term.kind, term.level, of, [term], term.options)


def recoded(term: Term, options: Sequence[str]) -> Term:
    """A category by its positions among other options. Those that they lack become missing."""
    if term.options == tuple(options):
        return term
    place = {option: n for n, option in enumerate(options)}
    codes = np.array([*(place.get(option, -1) for option in term.options), -1], code_type(options))
    return combined("category", codes.take, term, options=options)


def is_missing(kind: Kind, values: Any) -> Any:
    if kind == "yes_no":
        return np.zeros(np.shape(values), bool)
    return np.isnan(values) if kind == "number" else values < 0
