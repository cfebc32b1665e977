"""Weighted figures by subgroup, and each subgroup against the first."""

from collections.abc import Container

import numpy as np

from socium.analysis.estimates import (
    Estimate,
    Point,
    measured,
    outcomes,
    people_with,
    share_of_people,
)
from socium.analysis.samples import sampled_traces, shared_variance
from socium.analysis.subgroups import split
from socium.analysis.withholding import no_group, split_up
from socium.engine.groups import fields
from socium.engine.run import Run
from socium.engine.state import Mask
from socium.errors import SociumError
from socium.stats.intervals import Mean, paired_gaps

EVERYONE = "All"


class Cell(Point):
    field: str
    """Empty for all agents together."""
    level: str
    agents: int
    """Those who have a value."""
    people: int
    minus_first: Estimate | None = None
    """Its difference from the field's first level."""


def groups_of(run: Run, field: str, replicate: int = 0) -> dict[str, Mask]:
    """By a persona field or a factor."""
    scenario, start = run.simulation.scenario_at(0), run.simulation.setup(replicate)
    values = fields(scenario, start, [field])[field].combine_chunks()
    return split(field, values, values)


def crosstab(
    run: Run, step: int, by: str | None, names: Container[str] | None = None
) -> list[Cell]:
    """Without `by`, the toplines."""
    simulation, scenario = run.simulation, run.simulation.scenario_at(step)
    if scenario.interacting:
        raise SociumError(
            "Agents interact here, so a subgroup is no sample of its own. Set the version against "
            "another for subgroups' effects, or give it a metric with `where`."
        )
    if not 0 <= step < simulation.steps:
        raise SociumError(f"There is no step {step}: the run has 0 to {simulation.steps - 1}.")
    roster, count = simulation.roster, simulation.replicates
    found, sampled = outcomes(run, count, step), sampled_traces(run, count, step)
    each, nobody = [groups_of(run, by, r) if by else {} for r in range(count)], roster.ids < 0
    if by and not any(map(roster.shown, each)):
        raise no_group(roster, by)
    groups = {
        (str(by), level): [own.get(level, nobody) for own in each]
        for level in dict.fromkeys(level for own in each for level in own)
    }
    cells = []
    for measure in (own for own in scenario.measures() if names is None or own.name in names):
        first, first_shared = None, 0.0
        whole = found[measure.name]
        for (field, level), kept in (
            {("", EVERYONE): whole} | split_up(roster, whole, groups)
        ).items():
            values, weights, people = measured(roster, kept)
            if not (known := ~np.isnan(values)).any():
                continue
            shared = shared_variance(kept, roster.weights, sampled.get(measure.name, []))
            mean = share_of_people(
                values, weights, people, 0 if measure.share else None, shared=shared
            )
            gap = None
            if field and first is None:
                first, first_shared, is_sure = values, shared, mean.low is not None
            elif first is not None:
                either = np.flatnonzero(known | ~np.isnan(first))
                theirs, who, lowest = weights[either], people[either], -1 if measure.share else None
                gaps = paired_gaps(first[either], values[either], theirs)
                gap = share_of_people(gaps, theirs, who, lowest, shared=shared + first_shared)
                gap = gap if is_sure and mean.low is not None else Mean(gap.value)
            cells.append(
                Cell(
                    **mean._asdict(),
                    measure=measure.name,
                    step=step,
                    share=measure.share,
                    field=field,
                    level=level,
                    agents=round(known.sum() / count),
                    people=people_with(values, people),
                    minus_first=Estimate.of(gap) if gap else None,
                )
            )
    return cells
