"""The noise that agents have in common when they share a few sampled replies.

More agents do not reduce it, so an interval over people alone would be too narrow.
"""

from collections.abc import Sequence

import numpy as np

from socium.engine.behavior import Trace
from socium.engine.run import Run
from socium.stats.intervals import Floats


def sampled_traces(run: Run, replicates: int, step: int) -> dict[str, list[Trace]]:
    """For each measure that rests on shared samples, each replicate's trace."""
    if not run.panel.has_samples(0, step):
        return {}
    traces = [run.panel.traces(replicate, step) for replicate in range(replicates)]
    return {
        measure.name: [found[measure.item] for found in traces]
        for measure in run.simulation.scenario_at(step).measures()
        if all(measure.item in found for found in traces)
        and traces[0][measure.item].situations[0].samples
    }


def shared_variance(
    by_replicate: Sequence[Floats],
    weights: Floats,
    traces: Sequence[Trace],
    cancelled_by: Sequence[Trace] = (),
) -> float:
    """What sharing adds to the variance of a mean over agents and replicates.

    In a difference, it cancels for agents who have the same samples in the other run. An agent's
    id is its place in `weights`.
    """
    variance = 0.0
    for index, (values, trace) in enumerate(zip(by_replicate, traces, strict=False)):
        counted = ~np.isnan(values)
        if not (total := weights[counted].sum()):
            continue
        if cancelled_by:
            other = cancelled_by[index]
            counted &= _first_keys(trace, len(values)) != _first_keys(other, len(values))
        asked = trace.among(counted[trace.ids])
        group, weight, value = asked.of_agent, weights[asked.ids] / total, values[asked.ids]
        sums = [np.bincount(group, weight * value**power) for power in (0, 1, 2)]
        # A situation's squared weight times the variance of its agents' values.
        spread = float(np.maximum(sums[0] * sums[2] - sums[1] ** 2, 0).sum())
        variance += spread / max(1, trace.situations[0].samples - 1)
    return variance / len(by_replicate) ** 2


def difference_variance(
    weights: Floats,
    values: tuple[Sequence[Floats], Sequence[Floats]],
    traces: Sequence[Sequence[Trace]],
) -> float:
    """The two runs' noises are added, which takes no credit for their common seeds."""
    first, second = traces
    return shared_variance(values[0], weights, first, second) + shared_variance(
        values[1], weights, second, first
    )


def _first_keys(trace: Trace, agents: int) -> np.ndarray:
    """Empty for an agent who was not asked."""
    situation = np.full(agents, -1)
    situation[trace.ids] = trace.of_agent
    return np.asarray(np.array([*(s.requests[0] for s in trace.situations), ""])[situation])
