"""A finished version read beside its control: what the report and the assistant both draw on."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from socium.analysis.crosstabs import Cell, crosstab
from socium.analysis.effects import Effect, Group
from socium.analysis.estimates import Point
from socium.analysis.experiments import Contrast
from socium.analysis.realism import Realism
from socium.analysis.replies import Steadiness
from socium.analysis.subgroups import EVERYONE, REACHED
from socium.engine.measures import Endpoint, Measure, endpoints
from socium.errors import SociumError
from socium.home.folder import Home
from socium.reports import crosstabs, experiments, series_wording, wording
from socium.reports.listings import Section
from socium.reports.validation.sections import sections
from socium.schema import Record
from socium.study_state import ledger
from socium.study_state.series import Series, named
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.results import (
    LARGE_ORDER_GAP,
    Comparison,
    Results,
    compare,
    control_for,
    finished,
    results,
)
from socium.workflows.series_results import CellResult, SeriesResults, Task
from socium.workflows.validation.validating import Validated, is_planned, validate

MOST_STEPS, MOST_CELLS = 12, 200


@dataclass(frozen=True)
class Reading:
    node: Node
    version: Version
    own: Results
    comparison: Comparison | None
    measures: list[Measure]
    """The headline measures that both versions have."""
    ends: list[Endpoint]
    findings: list[str]
    warnings: list[str]
    cells: list[Cell]
    """By subgroup, if it is set against no version."""
    validation: Validated | None
    parts: list[Section]
    """Of those two."""


class Summary(Record):
    ref: str
    against: str | None = None
    findings: list[str]
    warnings: list[str]
    interval: str
    points: list[Point] = []
    effects: list[Effect] = []
    endpoints: list[Effect | Point] = []
    groups: list[Group] = []
    contrasts: list[Contrast] = []
    crosstab: list[Cell] = []
    validation: Validated | None = None
    realism_of: str | None = None
    realism: list[Realism] = []
    replies: Steadiness | None = None
    cells: list[CellResult] = []
    tasks: list[Task] = []


def read(
    home: Home,
    ref: str,
    against: str | None,
    by: str | None,
    validation: Mapping[str, Any] | None = None,
    each_step: bool = True,
) -> Reading:
    """`validation` has keys in place of those of the version's own, or is {} for none.

    A page needs no `each_step`, since it gives subgroups' endpoints alone.
    """
    node, version = finished(home, ref)
    every = version.run.simulation.scenario_at(0).measures()
    own, control = results(home, node.ref), control_for(home, node, against)
    comparison = compare(home, control, node.ref, by, each_step) if control else None
    shared = {point.measure for point in (comparison.effects if comparison else own.points)}
    known = [measure for measure in every if measure.name in shared]
    measures = [measure for measure in known if measure.headline] or known
    last, scored = version.spec.run.steps - 1, _validated(home, node, version, validation)
    cells = (
        crosstab(version.run, last, by, [m.name for m in measures]) if by and not control else []
    )
    warnings = [*(scored.warnings if scored else map(wording.verdict, own.realism)), *own.warnings]
    if comparison:
        others = [w for w in comparison.warnings if w.removeprefix(f"{node.ref}: ") not in warnings]
        warnings += others
    elif node.fork is not None and version.spec.interventions != version.trunk.spec.interventions:
        warnings.append(
            f"No version has the steps that {node.ref} adds without its interventions, so no "
            "effect is given. Extend the control too, and set this against it."
        )
    leading = version.spec.plan.leading(endpoints(measures))
    findings = wording.findings(leading, own, comparison, not version.scenario.interacting)
    if own.contrasts and not comparison:
        findings = experiments.findings(own.contrasts) + findings * bool(version.spec.plan.measures)
    warnings += _doubts(version, own, comparison, leading)
    ends = endpoints(known if version.scenario.interacting else measures)
    parts = sections(scored) if scored else []
    # They lead, unless the page is about an effect.
    said = [finding for part in parts for finding in part.findings]
    findings = findings + said if comparison else said + findings
    parts += [crosstabs.section(cells)] if cells else []
    return Reading(
        node, version, own, comparison, measures, ends, findings, warnings, cells, scored, parts
    )


def _validated(
    home: Home, node: Node, version: Version, given: Mapping[str, Any] | None
) -> Validated | None:
    if given is not None:
        return validate(home, node.ref, given)
    if not is_planned(version):
        return None
    try:
        return validate(home, node.ref, {})
    except SociumError as error:  # Such as a file that has moved. The results stand without it.
        return Validated(step=0, has_model=False, warnings=[f"It could not be scored. {error}"])


def _doubts(
    version: Version, own: Results, comparison: Comparison | None, ends: list[Endpoint]
) -> list[str]:
    """About the figures that the findings give."""
    names, found = {end.name for end in ends}, []
    given = [p for p in (comparison or own).endpoints if p.measure in names and p.value is not None]
    given = [p for p in given if not isinstance(p, Effect) or p.group in (EVERYONE, REACHED)]
    if comparison and version.spec.is_custom:
        rows = [row for row in ledger.rows(version.spec) if row.subject.startswith("scenario.")]
        if assumed := sum(row.status == "assumed" for row in rows):
            found.append(
                f"The effect follows from the model's own rules, and {assumed} of the {len(rows)} "
                "settings in them are assumed."
            )
    count = version.spec.run.replicates
    if version.scenario.interacting and count > 3 and any(p.low is None for p in given):
        found.append(wording.ALL_ALIKE.format(replicates=count, rare=3 / count))
    gap = own.steadiness and own.steadiness.order_gap
    largest = max((abs(p.value or 0) for p in given if p.share), default=0)
    if comparison and gap and 0 < largest < gap <= LARGE_ORDER_GAP:
        found.append(
            f"Reordering the options alone moved the model's chances by {100 * gap:.1f} percentage "
            "points on average, which is more than the effect."
        )
    return found


def summary(found: Reading, by: str | None) -> Summary:
    """Short enough for an assistant: rounded, at evenly spaced steps that end with the last."""
    return Summary.model_validate(_rounded(_of_version(found, by).model_dump()))


def summary_of_series(found: SeriesResults) -> Summary:
    return Summary.model_validate(_rounded(_of_series(found).model_dump()))


def series_alone(home: Home, ref: str, *of_a_version: Any) -> Series | None:
    if (series := named(home, ref)) and any(own is not None for own in of_a_version):
        raise SociumError(
            f"against, by and validation are for one version, such as {series.cells[0].ref}. To "
            "set a series against a rival arm, give `against` when you plan it."
        )
    return series


def thinned(
    points: Sequence[Any],
    measures: Container[str],
    most: int = MOST_STEPS,
    also: Container[int] = (),
) -> list[Any]:
    last = points[-1].step if points else 0
    every = math.ceil((last + 1) / most)
    return [
        p
        for p in points
        if p.measure in measures and (p.step in also or (last - p.step) % every == 0)
    ]


def _of_version(found: Reading, by: str | None) -> Summary:
    own, comparison, names = found.own, found.comparison, {m.name for m in found.measures}
    starts = sorted({change.at for change in found.version.spec.interventions})[-3:] * (not by)
    effects = thinned(
        comparison.effects if comparison else [], names, 3 if by else MOST_STEPS, starts
    )
    return Summary(
        ref=own.ref,
        against=comparison.a if comparison else None,
        findings=found.findings,
        warnings=found.warnings,
        interval=(comparison or own).interval,
        points=thinned(own.points, names, also=starts),
        effects=[e for e in effects if not e.low == e.high == e.value == 0],
        endpoints=[*(comparison or own).endpoints] * found.version.scenario.interacting,
        groups=comparison.groups if comparison else [],
        contrasts=own.contrasts,
        crosstab=found.cells,
        validation=found.validation and found.validation.brief(by),
        realism_of=own.realism_of,
        replies=own.steadiness,
        realism=[
            score.model_copy(update={"shares": [s for s in score.shares if s.field in ("", by)]})
            for score in own.realism
            if not found.validation
        ],
    )


def _of_series(found: SeriesResults) -> Summary:
    cut = [f"Only {MOST_CELLS} of {len(found.cells):,} results are given. Query its endpoints."]
    return Summary(
        ref=found.ref,
        findings=series_wording.findings(found),
        warnings=found.warnings + cut * (len(found.cells) > MOST_CELLS),
        interval=found.interval,
        cells=found.cells[:MOST_CELLS],
        tasks=found.tasks,
    )


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        if value.get("share") is True and value.get("low") is not None:
            least = -1 if "a" in value else 0  # A difference has its two sides.
            value = value | {"low": max(value["low"], least), "high": min(value["high"], 1)}
        return {key: _rounded(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_rounded(part) for part in value]
    return round(value, 4) if isinstance(value, float) else value
