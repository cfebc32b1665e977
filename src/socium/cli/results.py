"""Reading results, and the demo that leads to some."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from socium.cli.command import Block, Output, StudyArgument, command, err, notes, show, table
from socium.cli.running import Yes, approve_and_run
from socium.home.folder import Home
from socium.llm.shapes import label
from socium.reports import wording
from socium.reports.report import write_report
from socium.workflows.examples import walk_through
from socium.workflows.exports import TableName, export
from socium.workflows.results import compare
from socium.workflows.tracing import Exchange, trace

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
    for measure, share in {effect.measure: effect.share for effect in found.effects}.items():
        rows = [
            (
                *(e.group, e.step, wording.level(e, e.a), wording.level(e, e.b)),
                *(wording.difference(e, e.value), wording.difference_interval(e)),
            )
            for e in sorted(found.effects, key=lambda e: e.group)
            if e.measure == measure
        ]
        headings = [
            "Group",
            "Step",
            found.a,
            found.b,
            "Points" if share else "Difference",
            "95% interval",
        ]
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


@command(app, "trace")
def _trace(
    home: Home,
    study: StudyArgument,
    agent: Annotated[int, Option(help="An agent_id from the panel.")],
    step: Annotated[int, Option()] = 0,
    replicate: Annotated[int, Option()] = 0,
    item: Annotated[str | None, Option(help="One question or decision. Default: all.")] = None,
) -> Output:
    """Show the prompts and raw replies behind one agent's decisions at a step."""
    traced = trace(home, study, agent, step, replicate, item)
    blocks: list[Block] = []
    for decision in traced.decisions:
        blocks += [
            f"{name} = {'(missing)' if value is None else value}"
            for name, value in decision.action.items()
        ]
        blocks.append(f"Source {decision.source}, status {decision.status}.")
        if decision.chances:
            chances = (f"{option} {chance:.1%}" for option, chance in decision.chances.items())
            blocks.append(f"Drawn from: {', '.join(chances)}.")
        for (model, prompt), tries in groupby(decision.exchanges, lambda e: (e.model, e.prompt)):
            blocks += ["", f"To {model}:", *(f"    {line}" for line in prompt.splitlines())]
            blocks += map(_reply, tries)
        blocks.append("")
    return Output(traced, blocks)


def _reply(exchange: Exchange) -> str:
    said = repr(exchange.reply)
    if exchange.chances:
        letters = (f"{label(n)} {chance:.1%}" for n, chance in enumerate(exchange.chances))
        said += f", {', '.join(letters)}, with {exchange.coverage:.1%} on the letters"
    counted = exchange.tokens_in is not None
    tokens = f"{exchange.tokens_in} + {exchange.tokens_out} tokens" if counted else "no token count"
    retried = "" if exchange.final else ", retried"
    return f"Reply ({exchange.status}{retried}; {tokens}): {said} {exchange.problem}".rstrip()


def _reported(home: Home, study: str, out: Path | None, against: str | None = None) -> Output:
    written = write_report(home, study, out, against)
    return Output(written, [*written.findings, *notes(written.warnings), f"Report: {written.path}"])
