"""A finished version read beside its control: what the report and the assistant both draw on."""

import math
from dataclasses import dataclass
from typing import Any

from socium.analysis.effects import Effect, Group
from socium.analysis.estimates import Point
from socium.analysis.realism import Realism
from socium.analysis.replies import Steadiness
from socium.engine.scenario import Measure
from socium.home.folder import Home
from socium.reports import wording
from socium.schema import Record
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.results import Comparison, Results, compare, control_for, finished, results

MOST_STEPS = 12


@dataclass(frozen=True)
class Reading:
    node: Node
    version: Version
    own: Results
    comparison: Comparison | None
    measures: list[Measure]
    """The headline measures that both versions have."""
    findings: list[str]
    warnings: list[str]


class Summary(Record):
    ref: str
    against: str | None
    findings: list[str]
    warnings: list[str]
    interval: str
    points: list[Point]
    effects: list[Effect]
    groups: list[Group]
    realism_of: str
    realism: list[Realism]
    replies: Steadiness | None


def read(home: Home, ref: str, against: str | None) -> Reading:
    node, version = finished(home, ref)
    own, control = results(home, node.ref), control_for(home, node, against)
    comparison = compare(home, control, node.ref) if control else None
    shared = {point.measure for point in (comparison.effects if comparison else own.points)}
    known = [m for m in version.run.simulation.scenario_at(0).measures() if m.name in shared]
    measures = [measure for measure in known if measure.headline] or known
    warnings = [*map(wording.verdict, own.realism), *own.warnings]
    if comparison:
        others = [w for w in comparison.warnings if w.removeprefix(f"{node.ref}: ") not in warnings]
        warnings += others
    findings = wording.findings(measures, own, comparison)
    return Reading(node, version, own, comparison, measures, findings, warnings)


def summary(home: Home, ref: str, against: str | None) -> Summary:
    """Short enough for an assistant: rounded, at evenly spaced steps that end with the last."""
    found = read(home, ref, against)
    own, comparison = found.own, found.comparison
    effects = comparison.effects if comparison else []
    whole = Summary(
        ref=own.ref,
        against=comparison.a if comparison else None,
        findings=found.findings,
        warnings=found.warnings,
        interval=(comparison or own).interval,
        points=_thinned(own.points, found.measures),
        effects=[
            e for e in _thinned(effects, found.measures) if not e.low == e.high == e.value == 0
        ],
        groups=comparison.groups if comparison else [],
        realism_of=own.realism_of,
        replies=own.steadiness,
        realism=[
            score.model_copy(update={"shares": [s for s in score.shares if not s.field]})
            for score in own.realism
        ],
    )
    return Summary.model_validate(_rounded(whole.model_dump()))


def _thinned(points: list[Any], measures: list[Measure]) -> list[Any]:
    last, names = points[-1].step if points else 0, {measure.name for measure in measures}
    every = math.ceil((last + 1) / MOST_STEPS)
    return [p for p in points if (last - p.step) % every == 0 and p.measure in names]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_rounded(part) for part in value]
    return round(value, 4) if isinstance(value, float) else value
