"""Reading what each person really answered, and what their agents did."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from socium.analysis.realism import real_answers
from socium.analysis.validation.chances import SIMULATION, Chances
from socium.analysis.validation.individuals.variables import PLACE, Variable, fielded
from socium.engine.items import Choice
from socium.engine.run import Run
from socium.errors import SociumError, listed, suggest
from socium.grounding.prior import Prior
from socium.population.fields import ID
from socium.population.matching import flag_of
from socium.population.roster import Roster
from socium.stats.resampling import ratio
from socium.stats.scores import Floats
from socium.tables.columns import Codes, as_text, column, encode, fold


class Persons:
    """Those behind a roster's agents, in the order of their ids. A synthetic agent has nobody."""

    def __init__(self, roster: Roster) -> None:
        self.agents = np.flatnonzero(~roster.synthetic)
        ids = np.array(roster.column(ID).take(self.agents).to_pylist(), str)
        self.ids, first, self._person = np.unique(ids, return_index=True, return_inverse=True)
        self.rows: Codes = self.agents[first]
        """One of each person's agents."""
        self._weights = roster.weights[self.agents]
        self.weights = self.sums(np.ones((len(roster), 1)))[:, 0]

    def sums(self, rows: Floats) -> Floats:
        """Over each person's agents, by their weights."""
        found = np.zeros((len(self.ids), rows.shape[1]))
        np.add.at(found, self._person, np.nan_to_num(rows[self.agents]) * self._weights[:, None])
        return found

    def means(self, rows: Floats) -> Floats:
        return ratio(self.sums(rows), self.sums(~np.isnan(rows) * 1.0))


def of_people(roster: Roster, variable: Variable, retest: bool = False) -> Floats | None:
    """A row for each agent, with its person's answer. None if there was no retest."""
    sources = fielded(variable)
    if retest and variable.source.retest:
        sources = [variable]
    fields = [own.source.retest if retest else own.source.real for own in sources]
    if not all(fields):
        return None
    rows = [in_field(roster, own, str(field)) for own, field in zip(sources, fields, strict=True)]
    return rows[0] if sources[0] is variable else variable.of_members(rows)


def in_field(roster: Roster, variable: Variable, field: str) -> Floats:
    check_field(roster, field)
    if isinstance(variable.part, Choice):
        return _as_rows(_options(roster, variable, variable.part, field), variable.part)
    if not _is_numeric(values := roster.field(field)):
        raise SociumError(
            f"{PLACE}: {variable.name!r} is a number, and the field {field!r} is not. Name a "
            "field of numbers."
        )
    numbers, (low, high) = _numbers(values), variable.bounds
    flags = {"synthetic", flag_of(field)} & {*roster.columns}
    numbers[np.any([np.asarray(roster.column(flag)) for flag in flags], axis=0)] = np.nan
    is_low, is_high = low is not None and numbers < low, high is not None and numbers > high
    if np.any(is_low) or np.any(is_high):
        fix = "A scale is its items' mean, not their sum" if variable.members else "Use one unit"
        raise SociumError(
            f"{PLACE}: {variable.name!r} is {variable.part.in_words()}, and the field {field!r} "
            f"has values beyond that. {fix}, and import codes for no answer as missing."
        )
    return numbers[:, None]


def check_field(roster: Roster, field: str) -> None:
    if field not in roster.fields:
        hint = suggest(field, roster.fields)
        raise SociumError(f"{PLACE}: the pool has no field {field!r}. {hint}")


def of_agents(
    run: Run, prior: Prior | None, variables: Sequence[Variable], last: int
) -> list[Floats]:
    """For each variable, a row for each agent: its mean over the replicates.

    `last` is the last step before any intervention.
    """
    sums, counts = ([np.zeros(1)] * len(variables) for _ in range(2))
    for replicate in range(run.simulation.replicates):
        for place, rows in enumerate(_of_replicate(run, prior, variables, last, replicate)):
            sums[place] = sums[place] + np.nan_to_num(rows)
            counts[place] = counts[place] + ~np.isnan(rows)
    return [*map(ratio, sums, counts)]


def _of_replicate(
    run: Run, prior: Prior | None, variables: Sequence[Variable], last: int, replicate: int
) -> list[Floats]:
    roster, is_game = run.simulation.roster, run.simulation.scenario.interacting
    chances = cache(lambda step: Chances(run, step, prior, replicate))
    panel = cache(lambda step: run.panel.rows(replicate, step))

    def at(variable: Variable, step: int) -> Floats:
        part = variable.part
        if variable.members:
            return variable.of_members([at(own, step) for own, _ in variable.members])
        if not is_game and part.name in chances(step).choices and isinstance(part, Choice):
            return np.asarray(chances(step).of(part)[SIMULATION])
        table = panel(step)
        if isinstance(part, Choice):
            taken = _as_rows(part.taken(table), part)
        else:
            taken = _numbers(column(table, part.name))[:, None]
        found, ids = np.full((len(roster), taken.shape[1]), np.nan), table["agent_id"].to_numpy()
        founders = ids < len(roster)  # A newcomer only borrows a persona.
        found[roster.places(ids[founders])] = taken[founders]
        return found

    def answered(variable: Variable) -> Floats:
        if variable.source.step is not None:
            return at(variable, variable.source.step)
        if variable.is_state or not is_game:
            return at(variable, last)
        found = at(variable, 0)
        for step in (step for step in range(1, last + 1) if np.isnan(found).any()):
            found = np.where(np.isnan(found), at(variable, step), found)
        return found

    return [*map(answered, variables)]


def _options(roster: Roster, variable: Variable, choice: Choice, field: str) -> Codes:
    """An inventory's answers are often stored as the options' values, such as 1 to 5."""
    given = {*map(fold, encode(roster.field(field))[1])}
    values = tuple(as_text(float(own)) for own in variable.worth)
    is_worded = given & {*map(fold, choice.options)}
    if not is_worded and given <= {*values} and len({*values}) == len(values):
        choice = replace(choice, options=values)
    try:
        return real_answers(roster, replace(choice, actual=field))
    except SociumError as error:
        coded = f" Or store their values: {listed(values)}." * bool(values)
        raise SociumError(f"{PLACE}, {variable.name}: {error}{coded}") from None


def _as_rows(codes: Codes, choice: Choice) -> Floats:
    return np.where(codes[:, None] < 0, np.nan, np.eye(len(choice.options))[codes])


def _is_numeric(values: pa.Array) -> bool:
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    return any(is_kind(values.type) for is_kind in kinds)


def _numbers(values: pa.Array) -> Floats:
    return np.array(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), float)
