"""How far a displaced town returns to what was observed, beside no moves and the plain rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from socium.analysis.estimates import Estimate
from socium.behaviors.rule import RuleBehavior
from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.measures import Metrics
from socium.engine.run import Run
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.engine.step import Course
from socium.scenarios.segregation.rules import RULES
from socium.scenarios.segregation.scenario import Segregation
from socium.scenarios.segregation.spec import Rule
from socium.schema import Record
from socium.stats import segregation as indices
from socium.stats.intervals import Floats, replicate_mean

SIMULATED, NO_MOVES = "This study", "No moves"
SCORES = ("dissimilarity", "isolation", "exposure", "makeup_error", "makeup_r2")
# Household-steps for each rule, which keeps a report on a large town to a few seconds.
BASELINE_WORK, MOST_BASELINE_RUNS = 1_500_000, 5

Courses = dict[str, Floats]
"""For each score, a row for each replicate and a column for each step."""


class Method(Record):
    name: str
    replicates: int
    scores: dict[str, Estimate]
    """At the last step."""
    recovered: Estimate
    """The part that came back of the dissimilarity that displacement took."""
    gain: Estimate
    """How much less a tract's make-up is in error than with no moves, in the same replicate."""
    dissimilarities: list[float | None]
    errors: list[float | None]


class Index(Record):
    name: str
    observed: float | None
    simulated: Estimate


class Recovery(Record):
    source: str
    is_made_up: bool
    pair: tuple[str, str]
    observed: dict[str, float | None]
    """From the table's own counts."""
    undisplaced: dict[str, float | None]
    """From the households before any swap. It differs from the table's by rounding alone."""
    methods: list[Method]
    """The study's, no moves, and then the rules."""
    indices: list[Index]


class _Staying(Behavior):
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        return Decisions.joined(scenario.items(), len(seen.ids), [])


def recovery(run: Run, rules: Sequence[Rule]) -> Recovery:
    """The `rules` are run in memory, with the study's own draws, limits and interventions."""
    simulation, panel = run.simulation, run.panel
    scenario, replicates = simulation.scenario_at(0), range(simulation.replicates)
    assert isinstance(scenario, Segregation)
    still = _played(_with(simulation, offers=1), _Staying(), len(replicates))
    courses = {SIMULATED: _courses([panel.series(r, simulation.steps) for r in replicates])}
    afforded = max(1, BASELINE_WORK // (scenario.size * simulation.steps))
    count = min(len(replicates), afforded, MOST_BASELINE_RUNS)
    courses[NO_MOVES] = still
    for rule in rules:
        courses[RULES[rule]] = _played(_with(simulation, rule=rule), RuleBehavior(), count)
    town, (one, other) = scenario.town, scenario.pair
    whole = _scores(scenario.counts(_with(simulation, displaced=0).setup(0)), scenario)
    ends = [scenario.counts(panel.state(r, simulation.steps - 1)) for r in replicates]
    simulated = [_indices(counts, town.groups) for counts in ends]
    return Recovery(
        source=town.source,
        is_made_up=town.is_made_up,
        pair=(town.groups[one], town.groups[other]),
        observed={name: _known(own) for name, own in _scores(town.observed, scenario).items()},
        undisplaced={name: _known(own) for name, own in whole.items()},
        methods=[_method(n, own, still, whole["dissimilarity"]) for n, own in courses.items()],
        indices=[
            Index(name=name, observed=_known(real), simulated=_mean([s[name] for s in simulated]))
            for name, real in _indices(town.observed, town.groups).items()
        ],
    )


def _with(simulation: Simulation, **settings: Any) -> Simulation:
    return replace(simulation, params=simulation.params_with(settings))


def _played(simulation: Simulation, behavior: Behavior, replicates: int) -> Courses:
    begun = (Course.begin(simulation, replicate) for replicate in range(replicates))
    return _courses([[c.advance(behavior).metrics for _ in range(simulation.steps)] for c in begun])


def _courses(runs: Sequence[Sequence[Metrics]]) -> Courses:
    return {
        name: np.array([[step[name] for step in run] for run in runs], float) for name in SCORES
    }


def _method(name: str, own: Courses, still: Courses, undisplaced: float) -> Method:
    last = {score: values[:, -1] for score, values in own.items()}
    count = len(last["dissimilarity"])
    start, error = (still[score][:count, -1] for score in ("dissimilarity", "makeup_error"))
    lost = np.where(undisplaced - start > 1e-9, undisplaced - start, np.nan)
    return Method(
        name=name,
        replicates=count,
        scores={score: _mean(values) for score, values in last.items()},
        recovered=_mean((last["dissimilarity"] - start) / lost),
        gain=_mean(error - last["makeup_error"]),
        dissimilarities=[*map(_known, own["dissimilarity"].mean(axis=0))],
        errors=[*map(_known, own["makeup_error"].mean(axis=0))],
    )


def _scores(counts: indices.Counts, scenario: Segregation) -> Mapping[str, float]:
    (one, other), observed = scenario.pair, scenario.town.observed
    values = (
        indices.dissimilarity(counts, one, other),
        indices.exposure(counts, one, one),
        indices.exposure(counts, one, other),
        indices.makeup_error(counts, observed),
        indices.makeup_r2(counts, observed),
    )
    return dict(zip(SCORES, values, strict=True))


def _indices(counts: indices.Counts, groups: Sequence[str]) -> Mapping[str, float]:
    numbered = list(enumerate(groups))
    return {
        **{
            f"Dissimilarity of {a} and {b}": indices.dissimilarity(counts, m, n)
            for (m, a), (n, b) in combinations(numbered, 2)
        },
        **{f"Isolation of {a}": indices.exposure(counts, m, m) for m, a in numbered},
        **{
            f"Exposure of {a} to {b}": indices.exposure(counts, m, n)
            for (m, a), (n, b) in permutations(numbered, 2)
        },
        "Entropy index of all groups": indices.entropy_index(counts),
    }


def _mean(values: Floats | Sequence[float]) -> Estimate:
    return Estimate.of(replicate_mean(np.asarray(values, float)))


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
