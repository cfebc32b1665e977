"""Reading results, and the demo that leads to some."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from socium.cli.command import Block, Output, StudyArgument, command, err, notes, show, table
from socium.cli.running import Yes, approve_and_run
from socium.home.folder import Home
from socium.reports import wording
from socium.reports.report import write_report
from socium.workflows.examples import walk_through
from socium.workflows.exports import TableName, export
from socium.workflows.results import compare

app = typer.Typer()


@command(app, "demo")
def _demo(
    home: Home,
    model: Annotated[str | None, Option(help="An alias, or a Hugging Face model's name.")] = None,
    out: Annotated[Path, Option(help="Where to write the report.")] = Path("socium-demo.html"),
    yes: Yes = False,
) -> Output:
    """Run the example `poll` and its branch as the study `demo`, and write the report."""
    branch = walk_through(
        home,
        name="demo",
        which="poll",
        model=model,
        say=lambda line: show(err, line),
        approve_and_run=lambda ref: approve_and_run(home, ref, yes),
    )
    return _reported(home, branch.ref, out)


@command(app, "report")
def _report(
    home: Home,
    study: StudyArgument,
    out: Annotated[Path | None, Option(help="Default: the home's reports folder.")] = None,
    against: Annotated[str | None, Option(help="The version to set it against.")] = None,
) -> Output:
    """Write one HTML file on a version. A branch is set against its parent."""
    return _reported(home, study, out, against)


@command(app, "compare")
def _compare(home: Home, a: StudyArgument, b: StudyArgument) -> Output:
    """Show B minus A at each step, paired agent by agent."""
    found = compare(home, a, b)
    blocks: list[Block] = []
    for measure in dict.fromkeys(effect.measure for effect in found.effects):
        rows = [
            (
                *(e.group, e.step, wording.percent(e.a), wording.percent(e.b)),
                *(wording.points(e.value), wording.points_interval(e)),
            )
            for e in sorted(found.effects, key=lambda e: e.group)
            if e.measure == measure
        ]
        headings = ["Group", "Step", found.a, found.b, "Points", "95% interval"]
        blocks += [measure, table(headings, rows), ""]
    same = [
        f"Identical in both: {g.name} ({g.agents:,} agents)." for g in found.groups if g.identical
    ]
    return Output(found, [*blocks, *same, found.interval, *notes(found.warnings)])


@command(app, "export")
def _export(
    home: Home,
    study: StudyArgument,
    table: Annotated[TableName, Option()],
    out: Annotated[Path, Option(help="Ends in .csv, .tsv or .parquet.")],
) -> Output:
    """Write one of a version's tables."""
    written = export(home, study, table, out)
    return Output(written, [f"Wrote {written.rows:,} rows to {written.path}."])


def _reported(home: Home, study: str, out: Path | None, against: str | None = None) -> Output:
    written = write_report(home, study, out, against)
    return Output(written, [*written.findings, *notes(written.warnings), f"Report: {written.path}"])
