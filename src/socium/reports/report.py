"""One version's report, as a single HTML file that needs no network."""

from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from socium import __version__
from socium.analysis.realism import Realism
from socium.engine.scenario import Measure
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.population.fit import FitRow
from socium.reports import wording
from socium.schema import Record
from socium.study_state import checkpoints, runs
from socium.study_state.review import design_in_words
from socium.study_state.spec_files import dump
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.workflows.results import Comparison, Results, compare, finished, results

MOST_CHARTS = 12
MOST_LEVELS_CHARTED = 12


class Written(Record):
    ref: str
    path: str
    findings: list[str]
    warnings: list[str]


def write_report(home: Home, ref: str, out: Path | None = None) -> Written:
    """A branch is reported against its parent. Without `out`, the file goes in the home."""
    from socium.reports import charts  # Altair takes a second to import.

    node, version = finished(home, ref)
    own = results(home, node.ref)
    parent = results(home, node.parent_ref) if version.branched_from else None
    comparison = compare(home, node.parent_ref, node.ref) if parent else None
    measures = [m for m in version.run.simulation.scenario_at(0).measures() if m.headline]
    findings = [_finding(measures[0], own, comparison), *map(wording.verdict, own.realism)]
    arms = {f"Parent ({node.parent})": parent} if parent else {}
    arms[f"Branch ({node.version})" if parent else node.version] = own
    days = _day_labels(version)

    def figures(measure: Measure) -> list[str]:
        points = {a: [p for p in r.points if p.measure == measure.name] for a, r in arms.items()}
        found = [e for e in comparison.effects if e.measure == measure.name] if comparison else []
        return [charts.trajectories(points, f"{measure.label}, all agents", days, node.fork)] + (
            [charts.effects(found, days, node.fork)] if found else []
        )

    def realism_figures(score: Realism) -> list[str]:
        options = list(dict.fromkeys(share.option for share in score.shares))
        return [
            charts.model_against_people(
                [share for share in score.shares if share.option == option],
                f'Share answering "{option}"',
            )
            for option in (options[:1] if len(options) == 2 else options[:MOST_CHARTS])
        ]

    charted = _charted(version.draw.fit.rows)
    page = _template().render(
        node=node,
        version=version,
        own=own,
        comparison=comparison,
        findings=findings,
        measures=measures,
        figures=[svg for measure in measures[:MOST_CHARTS] for svg in figures(measure)],
        uncharted=max(len(measures) - MOST_CHARTS, 0),
        realism=[(score, realism_figures(score)) for score in own.realism],
        fit_figure=charts.fit(charted) if charted else None,
        design=design_in_words(node, version),
        prompt=_prompt(version),
        lineage=_lineage(home, node),
        versions_tried=len(Tree(home).nodes(node.study)),
        spec=dump(version.spec.model_dump(mode="json")),
    )
    path = (out or home.path / "reports" / f"{node.ref}.html").resolve()
    write_atomic(path, page.encode())
    return Written(ref=node.ref, path=str(path), findings=findings, warnings=own.warnings)


def _finding(measure: Measure, own: Results, comparison: Comparison | None) -> str:
    if comparison:
        return wording.finding(comparison, measure.name, measure.label)
    last = [point for point in own.points if point.measure == measure.name][-1]
    interval = "one run" if last.low is None else f"95% interval {wording.percent_interval(last)}"
    return f"{measure.label} at the last step: {wording.percent(last.value)} ({interval})."


def _day_labels(version: Version) -> list[str]:
    style = "%d %b %Y" if version.spec.data.step in ("day", "week") else "%b %Y"
    return [briefing.day.strftime(style) for briefing in version.bundle.steps if briefing.day]


def _charted(rows: list[FitRow]) -> list[FitRow]:
    levels = Counter(row.variable for row in rows)
    return [row for row in rows if levels[row.variable] <= MOST_LEVELS_CHARTED]


def _prompt(version: Version) -> str | None:
    """The last step's longest prompt, which has a broadcast in it if any has."""
    traces = version.panel.traces(0, version.spec.run.steps - 1)
    return max((s.prompt for t in traces.values() for s in t.situations), key=len, default=None)


def _lineage(home: Home, node: Node) -> list[dict[str, Any]]:
    """The runs that this report rests on, oldest first."""
    earlier = [] if node.fork is None else _lineage(home, Tree(home).find(node.parent_ref))
    run, approval = runs.status(home, node.ref), checkpoints.latest(home, node.key)
    return [*earlier, {"node": node, "run": run, "approval": approval}]


def _template() -> Any:
    environment = Environment(
        loader=PackageLoader("socium.reports", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": wording, "socium_version": __version__}
    environment.filters["count"] = "{:,}".format
    return environment.get_template("report.html")
