"""Raking a pool without drawing from it."""

import numpy as np
import pyarrow as pa

from socium.errors import SociumError
from socium.home.folder import Home
from socium.population.candidates import Candidates
from socium.population.fields import ID
from socium.population.fit import Fit, fit_to_targets, joint_fit
from socium.population.matching import Matched
from socium.population.raking import Gap, Weights, rake
from socium.population.sources import open_sources
from socium.population.spec import Weighting


class RakeReport(Weights):
    fit: Fit
    gaps: list[Gap]
    notes: list[str]


def rake_pool(home: Home, spec: Weighting) -> tuple[pa.Table, RakeReport]:
    """Each person's id and raked weight, which sum to the targets' total."""
    if not (spec.pools and spec.targets):
        raise SociumError("Raking needs a pool and targets.")
    if spec.uncovered == "synthesize":
        raise SociumError("Weights are for real people, so uncovered can only be refuse or drop.")
    sources = open_sources(home, spec)
    people, targets, joint = sources.people, sources.targets, sources.joint
    assert targets
    everyone = Candidates.of(people, [*targets.fields, *(joint.fields if joint else ())])
    raked = rake(everyone, targets, spec)
    sides = {"pool": everyone.totals, "achieved": raked.people.totals}
    fit = fit_to_targets(targets, everyone.kinds, **sides)
    filled = people.account(np.arange(people.info.rows)) if isinstance(people, Matched) else []
    report = RakeReport(
        **dict(Weights.of(raked.people.weights)),
        fit=fit.model_copy(update={"joint": joint and joint_fit(joint, everyone.kinds, **sides)}),
        gaps=raked.gaps,
        notes=[
            *sources.notes,
            *raked.notes,
            *(own.in_words() for own in filled),
            *sources.inferred(),
        ],
    )
    return pa.table({"id": people.read([ID])[ID], "weight": raked.people.weights}), report
