"""A model's answers beside those that the real respondents gave, and beside plain baselines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from socium.analysis.estimates import FEWEST_PEOPLE, Estimate, share_of_people
from socium.analysis.samples import shared_variance
from socium.engine.behavior import Trace
from socium.engine.items import Choice
from socium.engine.run import Run
from socium.errors import SociumError, listed
from socium.population.matching import flag_of
from socium.population.roster import Roster
from socium.schema import Record
from socium.stats.intervals import Floats, Mean, clustered_mean
from socium.stats.scores import brier, shares_among_others
from socium.tables.columns import Codes, distinct_rows, encode, fold

MODEL, CELLS, OVERALL, UNIFORM = "model", "same persona", "overall shares", "even chances"
MOST_LEVELS = 12


class Share(Record):
    field: str
    """Empty for all agents together."""
    level: str
    option: str
    model: Estimate
    real: Estimate


class Realism(Record):
    choice: str
    question: str
    step: int
    agents: int
    people: int
    shares: list[Share]
    errors: dict[str, Estimate]
    """The Brier score of the model's chances and of each baseline."""
    model_minus: dict[str, Estimate]
    """The model's score minus each baseline's, paired; below 0, the model is better."""


def real_answers(roster: Roster, choice: Choice) -> Codes:
    """The option that each agent's source person chose.

    It is -1 for a synthetic agent, and for an answer that is missing, a donor's, or no option.
    """
    codes, levels = encode(roster.column(str(choice.actual)))
    position = {fold(option): index for index, option in enumerate(choice.options)}
    strays = [level for level in levels if fold(level) not in position]
    unmatched = [option for option in choice.options if fold(option) not in map(fold, levels)]
    if strays and unmatched and roster.min_cell:  # The field may hold anything, so none is quoted.
        raise SociumError(
            f"The real answers in {choice.actual!r} include some that are no option. Word the "
            "options as the pool does."
        )
    if strays and unmatched:
        raise SociumError(
            f"The real answers in {choice.actual!r} include {listed(map(repr, strays))}, but not "
            f"the options {listed(map(repr, unmatched))}. Word the options as the pool does."
        )
    answers = np.array([*(position.get(fold(level), -1) for level in levels), -1])[codes]
    flags = {"synthetic", flag_of(str(choice.actual))} & {*roster.columns}
    return np.where(
        np.any([np.asarray(roster.column(flag)) for flag in flags], axis=0), -1, answers
    )


def realism(run: Run, persona: Sequence[str]) -> list[Realism]:
    """For each choice with real answers, the first replicate's score.

    Real respondents met no intervention, so the last step before any is the one that is scored.
    Agents whose replies failed are left out.
    """
    step = min([run.simulation.steps, *(c.at for c in run.simulation.interventions)]) - 1
    if step < 0 or run.simulation.roster.withheld:
        return []
    choices = [own for own in run.simulation.scenario_at(step).choices() if own.actual]
    traces = run.panel.traces(0, step) if choices else {}
    scored = [_score(run, step, c, traces[c.name], persona) for c in choices if c.name in traces]
    return [score for score in scored if score]


def _by_code(codes: Codes) -> dict[int, NDArray[np.bool_]]:
    return {code: codes == code for code in np.unique(codes).tolist()}


def _score(
    run: Run, step: int, choice: Choice, trace: Trace, persona: Sequence[str]
) -> Realism | None:
    roster = run.simulation.roster
    real = real_answers(roster, choice)
    trace = trace.among((real[trace.ids] >= 0) & (trace.status == 0))
    if not (known := np.isin(roster.ids, trace.ids)).any():
        return None
    real, weights, people = real[known], roster.weights[known], roster.people[known]
    drawn = choice.taken(run.panel.rows(0, step))[known]
    fields = {field: encode(roster.column(field).filter(known)) for field in persona}

    if (respondents := len(np.unique(people))) < roster.min_cell:
        return None
    # A share of real answers is a count of real people, so each answer is a cell.
    ids = roster.ids[known]
    options = roster.shown({index: real == index for index in range(len(choice.options))}, ids)
    answers = np.where(np.isin(real, [*options]), real, -1)

    def mean(values: Floats) -> Estimate:
        found = clustered_mean(values, weights, people)
        return Estimate.of(found if respondents >= FEWEST_PEOPLE else Mean(found.value))

    def share(chose: NDArray[np.bool_], among: NDArray[np.bool_], *traces: Trace) -> Estimate:
        values = np.where(among, chose, np.nan)
        shared = shared_variance([values], weights, traces)
        return Estimate.of(share_of_people(values, weights, people, shared=shared))

    sampled = [replace(trace, ids=np.arange(len(real)))] * bool(trace.situations[0].samples)

    groups = [("", "All", np.ones(len(real), bool))] + [
        (field, levels[code], among)
        for field, (codes, levels) in fields.items()
        if len(levels) <= MOST_LEVELS
        for code, among in roster.shown(_by_code(codes), ids, answers).items()
        if code >= 0
    ]
    shares = [
        Share(
            field=field,
            level=level,
            option=option,
            model=share(drawn == index, among, *sampled),
            real=share(real == index, among),
        )
        for index, option in enumerate(choice.options)
        if index in options
        for field, level, among in groups
    ]

    count = len(choice.options)
    cells = distinct_rows([codes for codes, _ in fields.values()], len(real))[1]
    chances = {
        MODEL: np.array([s.chances or [0] * count for s in trace.situations])[trace.of_agent],
        CELLS: shares_among_others(real, count, weights, cells, people),
        OVERALL: shares_among_others(real, count, weights, np.zeros_like(cells), people),
        UNIFORM: np.full((len(real), count), 1 / count),
    }
    errors = {name: brier(stated, real) for name, stated in chances.items()}
    return Realism(
        choice=choice.name,
        question=choice.question,
        step=step,
        agents=len(real),
        people=respondents,
        shares=shares,
        errors={name: mean(error) for name, error in errors.items()},
        model_minus={n: mean(errors[MODEL] - e) for n, e in errors.items() if n != MODEL},
    )
