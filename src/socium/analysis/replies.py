"""How well a model's replies held up over a run."""

from collections import Counter
from itertools import product

import numpy as np

from socium.engine.behavior import SOURCES
from socium.engine.run import Run
from socium.llm.requests import STATUSES
from socium.schema import Record


class Steadiness(Record):
    """Over all the decisions that a model was asked for. None stands for what was not measured."""

    decisions: int
    statuses: dict[str, int]
    sources: dict[str, int]
    failed: dict[str, float]
    """For each item with failures, their share of its decisions."""
    order_gap: float | None
    coverage: float | None
    trimmed: int
    """How many situations had to lose messages or figures."""


def any_failed(run: Run) -> bool:
    places = product(range(run.simulation.replicates), range(run.simulation.steps))
    return any(run.panel.failures(*place)[0] for place in places)


def steadiness(run: Run) -> Steadiness | None:
    statuses, sources, trimmed = Counter[str](), Counter[str](), 0
    failed, asked = Counter[str](), Counter[str]()
    sums, counts = np.zeros(2), np.zeros(2)
    for replicate, step in product(range(run.simulation.replicates), range(run.simulation.steps)):
        rounds = run.panel.traced(replicate, step).values()
        for item, trace in (pair for traces in rounds for pair in traces.items()):
            failed[item] += int(np.count_nonzero(trace.status))
            asked[item] += len(trace.status)
            statuses.update(dict(zip(STATUSES, np.bincount(trace.status).tolist(), strict=False)))
            sources.update(dict(zip(SOURCES, np.bincount(trace.source).tolist(), strict=False)))
            trimmed += sum(bool(situation.trimmed) for situation in trace.situations)
            found = np.array([(s.order_gap, s.coverage) for s in trace.situations], float)
            agents = np.bincount(trace.of_agent, minlength=len(found))
            sums += agents @ np.nan_to_num(found)
            counts += agents @ ~np.isnan(found)
    if not statuses:
        return None
    order_gap, coverage = (s / n if n else None for s, n in zip(sums, counts, strict=True))
    return Steadiness(
        decisions=statuses.total(),
        statuses=+statuses,
        sources=+sources,
        failed={i: n / asked[i] for i, n in (+failed).most_common()},
        order_gap=order_gap,
        coverage=coverage,
        trimmed=trimmed,
    )
