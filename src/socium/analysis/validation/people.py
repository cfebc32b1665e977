"""Those who really answered a question, and the rest, each with what was foretold of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.analysis.validation.chances import SIMULATION
from socium.engine.state import Mask
from socium.population.fields import ID, WEIGHT
from socium.population.roster import Roster
from socium.stats.scores import Floats
from socium.tables.columns import Codes, distinct_rows

Coded = Mapping[str, tuple[Codes, list[str]]]
"""For each field, everyone's code and its levels."""


@dataclass(frozen=True)
class People:
    """A row for each person."""

    told: dict[str, Floats]
    answers: Codes
    """-1 for those whose answer is not known."""
    weights: Floats
    fields: Coded
    min_cell: int = 0

    def among(self, chosen: NDArray[Any]) -> "People":
        return People(
            {name: own[chosen] for name, own in self.told.items()},
            self.answers[chosen],
            self.weights[chosen],
            {name: (codes[chosen], levels) for name, (codes, levels) in self.fields.items()},
            self.min_cell,
        )

    def groups(self) -> list[tuple[str, str, Mask]]:
        """A share of real answers counts real people, so each answer in a group is a cell."""
        everyone = np.ones(len(self.answers), bool)
        shown = shown_groups(self.fields, self.min_cell, everyone, self.answers)
        return [("", "All", everyone), *shown]


def shown_groups(
    fields: Coded, min_cell: int, counted: Mask, answers: Codes | None = None
) -> Iterator[tuple[str, str, Mask]]:
    """The levels that a restricted pool lets be shown, among the people `counted`."""
    rows = np.arange(len(counted))
    each = pa.table({"agent_id": rows, ID: rows, WEIGHT: np.ones(len(rows))})
    roster = Roster(each, min_cell=min_cell)
    for name, (codes, levels) in fields.items():
        # Those with no level are never shown, but the total tells of them.
        groups = {code: counted & (codes == code) for code in range(-1, len(levels))}
        for code, among in roster.shown(groups, answers=answers).items():
            yield from [(name, levels[code], among)] if code >= 0 else ()


def behind(roster: Roster, agents: People) -> People:
    """The clones of one respondent become one row. Agents who gave no answer are left out."""
    asked = ~np.isnan(agents.told[SIMULATION][:, 0])
    apart = [roster.people[asked], roster.synthetic[asked]]
    agents = agents.among(asked)
    first, person = distinct_rows(apart, len(agents.answers))
    weights, own = np.bincount(person, agents.weights).astype(float), agents.among(first)
    told = {name: _means(chances, person, agents.weights) for name, chances in agents.told.items()}
    return People(told, own.answers, weights, own.fields, roster.min_cell)


def beside(agents: People, real: People) -> People:
    """With people who are no agents. Their `fields` are coded alike, and place them among agents.

    Everyone gets the mean of the agents who are the same in those fields, or else of all agents, so
    that one rule foretells both sides.
    """
    count, names = len(agents.answers), list(real.fields)
    fields = {
        n: (np.append(agents.fields[n][0], real.fields[n][0]), real.fields[n][1]) for n in names
    }
    cell = distinct_rows([codes for codes, _ in fields.values()], count + len(real.answers))[1]
    held, theirs = np.unique(cell[:count], return_inverse=True)
    place = np.where(np.isin(cell, held), np.searchsorted(held, cell), -1)
    told = {
        name: np.vstack([_means(own, theirs, agents.weights), np.average(own, 0, agents.weights)])[
            place
        ]
        for name, own in agents.told.items()
    }
    answers = np.append(np.full(count, -1), real.answers)
    both = People(told, answers, np.append(agents.weights, real.weights), fields, agents.min_cell)
    return both.among((np.arange(len(answers)) < count) | (answers >= 0))


def _means(values: Floats, groups: Codes, weights: Floats) -> Floats:
    sums = np.column_stack([np.bincount(groups, own * weights) for own in values.T])
    return np.asarray(sums / np.bincount(groups, weights)[:, None])
