"""How closely a behaviour reproduces a scenario's rule, beside how closely the rule does itself."""

from dataclasses import replace

import numpy as np

from socium.analysis.estimates import Estimate, endpoint_values, over_replicates
from socium.behaviors.rule import RuleBehavior
from socium.engine.behavior import Decisions, Round
from socium.engine.items import parts
from socium.engine.run import Run
from socium.engine.state import State
from socium.schema import Record
from socium.stats.intervals import Floats, replicate_mean
from socium.stats.likeness import consistency, energy_test


class Likeness(Record):
    """Of some runs to a reference of as many runs of the rule, on other seeds."""

    consistency: Estimate
    agreement: Estimate
    """The share of decisions that the rule, with luck of its own, would also have made."""
    p_value: float | None
    """Of the test that their endpoints come from the reference's distribution."""
    endpoints: dict[str, float | None]


class Fidelity(Record):
    own: Likeness
    ceiling: Likeness
    """The rule's, on the behaviour's seeds."""
    reference: dict[str, float | None]
    left_out: list[str]
    """Endpoints whose reference mean is zero or undefined, and so has no relative deviation."""


def fidelity(own: Run, rerun: Run, reference: Run) -> Fidelity:
    wanted = endpoint_values(reference)
    means = {name: replicate_mean(values).value for name, values in wanted.items()}
    scored = [name for name, mean in means.items() if mean]

    def likeness(run: Run) -> Likeness:
        found = endpoint_values(run)
        scores = consistency(_table(found, scored), _table(wanted, scored))
        agreements = np.array([agreement(run, r) for r in range(run.simulation.replicates)])
        return Likeness(
            consistency=Estimate.of(over_replicates(scores)),
            agreement=Estimate.of(over_replicates(agreements)),
            p_value=energy_test(_table(found, [*wanted]), _table(wanted, [*wanted])),
            endpoints={name: replicate_mean(values).value for name, values in found.items()},
        )

    left_out = [name for name in means if name not in scored]
    return Fidelity(own=likeness(own), ceiling=likeness(rerun), reference=means, left_out=left_out)


def agreement(run: Run, replicate: int) -> float:
    """Averaged over rounds, on the run's own course. A missing action agrees with nothing."""
    shares = []

    def watch(played: Round, after: State, everyone: Decisions) -> None:
        if len(played.seen.ids):
            # No other behaviour could know the rule's dice, so its rerun does not either.
            other_luck = replace(played.draws, replicate=-1 - replicate)
            ruled = RuleBehavior().decide(played.scenario, played.seen, other_luck).actions
            own, asked = played.decisions.actions, parts(*played.scenario.items())
            shares.append(
                np.all([p.agree(own[p.name], ruled[p.name]) for p in asked], axis=0).mean()
            )

    for _ in run.replay(replicate, watch):
        pass
    return float(np.mean(shares)) if shares else np.nan


def _table(values: dict[str, Floats], names: list[str]) -> Floats:
    """A row for each run."""
    runs = len(next(iter(values.values())))
    return np.array([values[name] for name in names]).reshape(len(names), runs).T
