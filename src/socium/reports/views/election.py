"""An election's forecast on a map, beside the real result."""

from functools import partial

from socium.analysis.validation.election import SOURCE, Elected
from socium.reports.validation.election import section
from socium.reports.views.view import Picture, Still, View
from socium.schema import Record
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.keeping import kept
from socium.workflows.validation.validating import validate


class _Forecast(Record):
    elected: Elected
    warnings: list[str]


def views(node: Node, version: Version) -> list[View]:
    if not (version.spec.validation and version.spec.validation.election):
        return []
    return [View("election", "The electoral map", version, partial(_maps, node, version))]


def _maps(node: Node, version: Version) -> Still:
    def forecast() -> _Forecast:
        scored = validate(version.home, node.ref, {})
        assert scored.election
        return _Forecast(elected=scored.election, warnings=scored.warnings)

    found = kept(version, "election", _Forecast, forecast)
    shown = section(found.elected)
    figures = [Picture(svg=draw(), caption="") for draw in shown.charts]
    notes = [*shown.findings, *found.warnings, SOURCE]
    return Still(figures=figures, tables=shown.tables, notes=notes)
