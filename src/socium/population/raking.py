"""Weighting a pool to its targets, and saying where that cannot be done."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from socium.errors import SociumError, listed, suggest
from socium.population.candidates import Candidates
from socium.population.targets import Cell, Margin, Targets
from socium.schema import Record
from socium.stats.raking import fit_margins
from socium.tables.columns import distinct_rows

Uncovered = Literal["refuse", "drop", "synthesize"]
MOST_DONORS = 50


class Gap(Record):
    """A kind of person whom the targets count and the pool lacks."""

    cell: str
    share: float


@dataclass(frozen=True)
class Raked:
    people: Candidates
    gaps: list[Gap]
    notes: list[str]
    targets: Targets | None = None


def rake(
    people: Candidates, targets: Targets, uncovered: Uncovered, among: Candidates | None = None
) -> Raked:
    """`among` limits the work to the groups, such as states, that those people belong to."""
    notes = list(targets.notes)
    people = donors = _in_scope(people, targets, notes)
    if among is not None:
        targets = _only_groups_of(among, targets)
        people = people.subset(np.isin(people.rows, among.rows))
    empty = [(margin, cell) for margin in targets.margins for cell in _empty(people, margin)]
    total = sum(targets.margins[0].cells.values())
    gaps = [Gap(cell=m.in_words(cell), share=m.cells[cell] / total) for m, cell in empty]
    margins = targets.margins
    if gaps:
        if uncovered != "drop":
            _check_levels_exist(people, empty)
        lacking = f"The pool has nobody of these kinds: {listed(f'({g.cell})' for g in gaps)}."
        if uncovered == "refuse":
            raise SociumError(
                f"{lacking} Merge those levels, or set uncovered to 'drop' (leave them out and "
                "report the gap) or, in a draw, 'synthesize' (borrow similar people, labelled)."
            )
        if uncovered == "drop":
            margins = _without(empty, targets)
            notes.append(f"{lacking} By the rule 'drop', others take their weight.")
        else:
            people = people.joined(_synthesized(donors, empty, len(targets.within)))
            notes.append(
                f"{lacking} By the rule 'synthesize', the most similar people are copied into "
                "those cells and labelled synthetic."
            )
    return Raked(_fitted(people, margins), gaps, notes, targets)


def _in_scope(people: Candidates, targets: Targets, notes: list[str]) -> Candidates:
    """Leave out, with a note, whoever the targets give no weight."""

    def keep(rows: NDArray[np.bool_], reason: str) -> Candidates:
        if not rows.any():
            raise SociumError(f"Nobody is left to rake, since every person {reason}.")
        if not rows.all():
            notes.append(f"People left out: {int((~rows).sum()):,}, each of whom {reason}.")
        return people.subset(rows)

    people = keep(people.weights > 0, "has a weight of 0")
    for field in targets.fields:
        people = keep(people.codes[field] >= 0, f"has no {field}")
    for margin in targets.margins:
        for position, field in enumerate(margin.fields):
            named = sorted({cell[position] for cell in margin.cells})
            found = np.isin(people.codes[field], [people.code(field, level) for level in named])
            if field not in targets.within and not found.all():
                level = people.levels[field][people.codes[field][~found][0]]
                raise SociumError(
                    f"The pool has people whose {field} is {level!r}, and the targets do not. "
                    f"{suggest(level, named)} Use the same levels in both, or give {level!r} "
                    "a target of 0 to leave those people out."
                )
            people = keep(found, f"has a {field} that the targets do not cover")
    for margin in targets.margins:
        wanted = np.append(list(margin.cells.values()), 0)[people.cells(margin)] > 0
        people = keep(wanted, f"is in a cell of {' by '.join(margin.fields)} with no target")
    return people


def _only_groups_of(people: Candidates, targets: Targets) -> Targets:
    groups = set(zip(*(people.codes[field].tolist() for field in targets.within), strict=True))

    def wanted(cell: Cell) -> bool:
        return tuple(map(people.code, targets.within, cell)) in groups

    margins = [
        replace(margin, cells={cell: n for cell, n in margin.cells.items() if wanted(cell)})
        for margin in targets.margins
    ]
    if not any(margins[0].cells.values()):
        raise SociumError(f"The targets count nobody in the chosen {listed(targets.within)}.")
    return replace(targets, margins=margins)


def _empty(people: Candidates, margin: Margin) -> list[Cell]:
    counts = np.bincount(people.cells(margin), minlength=len(margin.cells))
    cells = zip(margin.cells.items(), counts, strict=True)
    return [cell for (cell, target), count in cells if target and not count]


def _check_levels_exist(people: Candidates, empty: list[tuple[Margin, Cell]]) -> None:
    for margin, cell in empty:
        for field, level in zip(margin.fields, cell, strict=True):
            if people.code(field, level) < 0:
                raise SociumError(
                    f"The targets count people whose {field} is {level!r}, and the pool has no "
                    f"such level. {suggest(level, people.levels[field])} Correct it, or set "
                    "uncovered to 'drop' to leave it out and report the gap."
                )


def _without(empty: list[tuple[Margin, Cell]], targets: Targets) -> list[Margin]:
    """Each group keeps its total, unless the pool has nobody at all in it."""
    leading, margins = len(targets.within), []
    for margin in targets.margins:
        lost = {cell for owner, cell in empty if owner is margin}
        left = replace(margin, cells={c: t for c, t in margin.cells.items() if c not in lost})
        margins.append(left.scaled_to(margin.totals(leading), leading))
    return margins


def _synthesized(
    people: Candidates, empty: list[tuple[Margin, Cell]], leading: int
) -> list[Candidates]:
    """Copy into each empty cell the people who share most of its levels.

    A margin's own variable counts for more than its group, so Vermont's missing Asian
    respondents are Asian people from elsewhere, not Vermonters relabelled.
    """
    copies = []
    for margin, cell in empty:
        codes = {f: people.code(f, level) for f, level in zip(margin.fields, cell, strict=True)}
        shared = [people.codes[field] == code for field, code in codes.items()]
        if not (kin := np.sum(shared[leading:], axis=0)).any():
            raise SociumError(
                f"Nobody in the pool resembles ({margin.in_words(cell)}), so nobody can be copied "
                "there. Merge that level with another, or set uncovered to 'drop'."
            )
        likeness = kin * (leading + 1) + np.sum(shared[:leading], axis=0)
        donors = np.flatnonzero(likeness == likeness.max())
        spread = np.linspace(0, len(donors) - 1, min(len(donors), MOST_DONORS)).astype(int)
        # Together they start as one person, so that they do not crowd out real people.
        copies.append(people.subset(donors[spread]).copied(codes, float(people.weights.mean())))
    return copies


def _fitted(people: Candidates, margins: list[Margin]) -> Candidates:
    # People alike in every raked field move together, so fit their cells instead of them.
    of_person = [people.cells(margin) for margin in margins]
    placed = np.all([cells >= 0 for cells in of_person], axis=0)
    people, of_person = people.subset(placed), [cells[placed] for cells in of_person]
    first, cell = distinct_rows(of_person, len(people))
    start = np.bincount(cell, people.weights).astype(float)
    wanted = [np.array(list(margin.cells.values())) for margin in margins]
    fitted = fit_margins(start, [(c[first], t) for c, t in zip(of_person, wanted, strict=True)])
    weights = people.weights * (fitted.weights / start)[cell]
    if not fitted.converged:
        misses = [
            (abs(got - target) / target, margin.in_words(levels), got, target)
            for margin, codes in zip(margins, of_person, strict=True)
            for (levels, target), got in zip(
                margin.cells.items(), np.bincount(codes, weights, len(margin.cells)), strict=True
            )
            if target
        ]
        _, worst, got, target = max(misses)
        raise SociumError(
            f"No weights meet all the targets at once: after {fitted.sweeps:,} sweeps, ({worst}) "
            f"has {got:,.6g} against a target of {target:,.6g}. The pool has too few kinds of "
            "people there. Merge small levels, or rake on fewer variables."
        )
    return replace(people, weights=weights)
