"""Raking targets: how many people there should be of each kind."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from socium.errors import SociumError
from socium.schema import Record

Cell = tuple[str, ...]
_MOST_ROUNDS = 200


class TargetsInfo(Record):
    name: str
    origin: str
    collected: str | None = None
    digest: str = ""
    """Of the figures, so that a corrected file can be told from the old one."""


@dataclass(frozen=True)
class Margin:
    fields: tuple[str, ...]
    cells: dict[Cell, float]

    def in_words(self, cell: Cell) -> str:
        return ", ".join(f"{f} {level}" for f, level in zip(self.fields, cell, strict=True))

    def part(self, cell: Cell, fields: Sequence[str]) -> Cell:
        return tuple(cell[self.fields.index(field)] for field in fields)

    def summed_to(self, fields: Sequence[str]) -> "Margin":
        totals: dict[Cell, float] = defaultdict(float)
        for cell, target in self.cells.items():
            totals[self.part(cell, fields)] += target
        return Margin(tuple(fields), dict(totals))

    def scaled_to(self, totals: "Margin") -> "Margin":
        """Within each cell of `totals`, whose fields are among its own."""
        own = self.summed_to(totals.fields).cells
        factors = {group: n and totals.cells.get(group, 0) / n for group, n in own.items()}
        cells = {c: t * factors[self.part(c, totals.fields)] for c, t in self.cells.items()}
        return replace(self, cells=cells)


@dataclass(frozen=True)
class Targets:
    info: TargetsInfo
    within: tuple[str, ...]
    """Fields, such as the state, that lead every margin."""
    margins: list[Margin]
    notes: list[str]
    joint: Margin | None = None
    """A table of several fields together, to check the result against."""

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field for margin in self.margins for field in margin.fields))


def check_totals(margins: Sequence[Margin], within: Cell, rescale: bool) -> list[str]:
    """No weights can meet margins that disagree on a total, or on fields that they share."""
    notes = []
    for index, margin in enumerate(margins):
        for first, totals in _binding(margins[:index], margin):
            own = margin.summed_to(totals.fields).cells
            names = [" by ".join(m.fields[len(within) :] or m.fields) for m in (margin, first)]
            groups = sorted(
                {*totals.cells, *own}, key=lambda g: (bool(own.get(g) and totals.cells.get(g)), g)
            )
            for group in groups:
                ours, theirs = own.get(group, 0), totals.cells.get(group, 0)
                if math.isclose(ours, theirs, rel_tol=1e-6):
                    continue
                place = f" in {', '.join(group)}" if group else ""
                problem = (
                    f"The targets for {names[0]} total {ours:,.10g}{place}, "
                    f"and those for {names[1]} total {theirs:,.10g}."
                )
                if not (ours and theirs):
                    raise SociumError(f"{problem} Give every variable its targets there.")
                if not rescale:
                    raise SociumError(
                        f"{problem} Look for a missing level or other units, or set rescale to "
                        f"scale every variable to the totals of {names[1]}."
                    )
                notes.append(f"{problem} All of {names[0]} was rescaled to match.")
                break
    return notes


def reconciled(margins: Sequence[Margin]) -> list[Margin]:
    """Each scaled to agree with those before it."""
    done: list[Margin] = []
    for margin in margins:
        binding = [totals for _, totals in _binding(done, margin)]
        for _ in range(_MOST_ROUNDS):
            for totals in binding:
                margin = margin.scaled_to(totals)
            if all(_agree(margin.summed_to(t.fields).cells, t.cells) for t in binding[:-1]):
                break
        done.append(margin)
    return done


def _binding(earlier: Sequence[Margin], margin: Margin) -> Iterator[tuple[Margin, Margin]]:
    """The earlier margins that share the most with it, each with its sums over what they share."""
    shared = {tuple(f for f in margin.fields if f in m.fields): m for m in reversed(earlier)}
    for fields, other in shared.items():
        if not any(set(fields) < set(more) for more in shared):
            yield other, other.summed_to(fields)


def _agree(a: Mapping[Cell, float], b: Mapping[Cell, float]) -> bool:
    return all(math.isclose(n, b.get(cell, 0), rel_tol=1e-11) for cell, n in a.items())
