"""Whether an experiment comes out among agents as it did among people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from socium.analysis.estimates import FEWEST_PEOPLE, Estimate
from socium.analysis.validation.individuals.answers import check_field, in_field
from socium.analysis.validation.individuals.variables import PLACE, Variable, offered_by
from socium.analysis.validation.spec import Experiment
from socium.engine.run import Run
from socium.engine.simulation import Simulation
from socium.engine.state import Mask
from socium.errors import SociumError, listed, suggest
from socium.population.matching import flag_of
from socium.population.roster import Roster
from socium.scenarios.survey.scoring import Scored, scored
from socium.scenarios.survey.spec import SurveyParams
from socium.schema import Record
from socium.stats.intervals import correlation
from socium.stats.resampling import Resampler, interval
from socium.stats.scores import Floats
from socium.tables.columns import Codes, encode, fold


class Replication(Record):
    experiment: str
    method: str
    effect: Estimate
    """Cohen's d among the agents."""
    real: Estimate
    published: bool
    same_direction: bool | None
    replicated: bool | None
    """Whether both effects are significant and in one direction, or neither is significant."""


class Agreement(Record):
    method: str
    correlation: Estimate
    """Of its effect sizes with the real ones."""


@dataclass(frozen=True)
class Design:
    spec: Experiment
    measure: Scored
    variable: Variable
    levels: list[str]
    places: list[int]
    """Of the control and the treatment, among the factor's levels."""


def design_of(name: str, spec: Experiment, simulation: Simulation) -> Design:
    place, params = f"{PLACE}.experiments.{name}", simulation.params
    if not (isinstance(params, SurveyParams) and params.factors):
        raise SociumError(f"{place}: an experiment needs a survey with `factors` for its arms.")
    offered = offered_by(simulation)
    measures = {m.name: (m, work) for m, work in scored(params) if (m.item or m.name) in offered}
    every = params.factors.get(spec.factor, [])
    wanted = [("measure", spec.measure, [*measures]), ("factor", spec.factor, [*params.factors])]
    for what, given, known in (*wanted, *(("level", own, every) for own in spec.levels)):
        if given not in known:
            raise SociumError(f"{place}: there is no {what} {given!r}. {suggest(given, known)}")
    if len(levels := spec.levels or every) > 2:
        raise SociumError(f"{place}: name two `levels`: the control, then the treatment.")
    measure = measures[spec.measure]
    variable = offered[measure[0].item or spec.measure]
    return Design(spec, measure, variable, levels, [*map(every.index, levels)])


def among_people(design: Design, roster: Roster) -> tuple[Floats, Codes]:
    """For each agent, its person's value and arm: 0, 1, or else -1."""
    real, arm, variable = str(design.spec.real), str(design.spec.arm), design.variable
    rows = in_field(roster, variable, real)
    taken = np.where(np.isnan(rows[:, 0]), -1, rows.argmax(axis=1))
    values = design.measure[1]({variable.name: taken}) if variable.is_choice else rows[:, 0]
    check_field(roster, arm)
    codes, given = encode(roster.field(arm))
    position = {fold(level): n for n, level in enumerate(design.levels)}
    if absent := [own for own in design.levels if fold(own) not in map(fold, given)]:
        raise SociumError(
            f"{PLACE}: nobody's {arm!r} is {listed(map(repr, absent))}. Word that field as the "
            f"levels of {design.spec.factor!r}."
        )
    arms = np.array([*(position.get(fold(own), -1) for own in given), -1])[codes]
    if flag_of(arm) in roster.columns:
        arms[np.asarray(roster.column(flag_of(arm)))] = -1
    return np.asarray(values, float), arms


def among_agents(design: Design, run: Run, step: int) -> list[tuple[Floats, Codes]]:
    """For each replicate. Drawn answers count, since chances would hide how people vary."""
    found = []
    for state, actions in (run.after(r, step) for r in range(run.simulation.replicates)):
        arms = np.select([state[design.spec.factor] == own for own in design.places], [0, 1], -1)
        found.append((np.asarray(design.measure[1](actions), float), arms))
    return found


def effect(looks: Sequence[tuple[Floats, Codes]], roster: Roster, counted: Mask) -> Estimate | None:
    """Cohen's d, with people resampled. None if an arm has too few of them."""
    people, sides = np.unique(roster.people, return_inverse=True)[1], []
    for arm in (0, 1):
        own = np.array(
            [np.where(counted & (arms == arm), values, np.nan) for values, arms in looks]
        )
        terms = (np.nansum(term, axis=0) * roster.weights for term in (~np.isnan(own), own, own**2))
        sides.append(np.array([np.bincount(people, term) for term in terms], float).T)
        if np.count_nonzero(sides[-1][:, 0]) < max(FEWEST_PEOPLE, roster.min_cell):
            return None
    return Estimate.of(interval(Resampler(np.ones(len(sides[0]))).effect_size(*sides)))


def replication(
    name: str, method: str, ours: Estimate, real: Estimate, published: bool
) -> Replication:
    signs = [_significance(own) for own in (ours, real)]
    has_both = ours.value is not None and real.value is not None
    return Replication(
        experiment=name,
        method=method,
        effect=ours,
        real=real,
        published=published,
        same_direction=(ours.value or 0) * (real.value or 0) > 0 if has_both else None,
        replicated=None if None in signs else signs[0] == signs[1],
    )


def agreements(found: Sequence[Replication]) -> list[Agreement]:
    pairs: Mapping[str, list[tuple[float, float]]] = {own.method: [] for own in found}
    for own in found:
        if own.effect.value is not None and own.real.value is not None:
            pairs[own.method].append((own.effect.value, own.real.value))
    return [
        Agreement(method=method, correlation=Estimate.of(correlation(*np.array(own).T)))
        for method, own in pairs.items()
        if len(own) > 2
    ]


def _significance(own: Estimate) -> int | None:
    """The side of 0 on which its whole interval lies, or else 0."""
    return None if own.low is None or own.high is None else (own.low > 0) - (own.high < 0)
