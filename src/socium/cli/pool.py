"""`socium pool`"""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from socium.cli.command import Block, Output, command, notes, table, wrote
from socium.home.folder import Home
from socium.population import drawing
from socium.population.fit import Fit
from socium.population.pools import Pools
from socium.population.raking import Uncovered
from socium.schema import parse
from socium.tables.export import write_table
from socium.tables.filters import read_filter
from socium.workflows.imports import import_people

app = typer.Typer(help="Import, describe, rake and draw from pools of personas.")

Rescale = Annotated[bool, Option("--rescale", help="Scale margins whose totals differ.")]
TARGETS = "A targets file, or us-adults."
UNCOVERED = "What to do where the pool has nobody for a target."


@command(app, "import")
def _import(
    home: Home,
    file: Annotated[Path | None, Argument(help="CSV, TSV or Parquet; one row per person.")] = None,
    name: Annotated[str | None, Option(help="The pool's name.")] = None,
    id: Annotated[str | None, Option(help="The column of unique ids.")] = None,
    weight: Annotated[str | None, Option(help="The column of design weights.")] = None,
    text: Annotated[list[str] | None, Option(help="A column of free text. Repeatable.")] = None,
    codebook: Annotated[Path | None, Option(help="JSON with the labels of codes.")] = None,
    origin: Annotated[str | None, Option(help="Who collected it, for reports.")] = None,
    collected: Annotated[str | None, Option(help="The month that ended, as YYYY-MM.")] = None,
    sample: Annotated[str | None, Option(help="A sample instead of a file: ces2016.")] = None,
) -> Output:
    """Import a table of people."""
    done = import_people(
        home,
        file,
        name,
        sample,
        "Give a FILE and --name, or only --sample ces2016.",
        id_column=id,
        weight_column=weight,
        text_columns=text or (),
        codebook=codebook,
        origin=origin,
        collected=collected,
    )
    summary = (
        f"Imported {done.pool.rows:,} people with {len(done.fields)} fields as {done.pool.name}."
    )
    return Output(done, [summary, *notes(done.notes)])


@command(app, "list")
def _list(home: Home) -> Output:
    """List the pools."""
    pools = Pools(home).infos()
    rows = [(pool.name, f"{pool.rows:,}", pool.version, pool.origin) for pool in pools]
    empty = "There is no pool yet. Try: socium pool import --sample ces2016"
    return Output(
        {"pools": pools}, [table(["Pool", "People", "Version", "Origin"], rows) if rows else empty]
    )


@command(app, "describe")
def _describe(home: Home, pool: str) -> Output:
    """Show a pool's fields and their levels."""
    summary = Pools(home).open(pool).describe()
    rows = [
        (
            field.name,
            f"{field.missing:,}",
            " to ".join(f"{end:g}" for end in field.range)
            or "; ".join(f"{level} ({count:,})" for level, count in field.counts.items())
            + (f"; {field.levels_not_shown:,} more" if field.levels_not_shown else "")
            or "text",
        )
        for field in summary.fields
    ]
    heading = f"{pool}: {summary.pool.rows:,} people. Origin: {summary.pool.origin}"
    return Output(summary, [heading, table(["Field", "Missing", "Values"], rows)])


@command(app, "rake")
def _rake(
    home: Home,
    pool: str,
    targets: Annotated[str, Option(help=TARGETS)],
    out: Annotated[Path, Option(help="Where to write id and weight.")],
    uncovered: Annotated[Literal["refuse", "drop"], Option(help=UNCOVERED)] = "refuse",
    rescale: Rescale = False,
) -> Output:
    """Weight a pool's people to meet targets."""
    weights, report = drawing.rake_pool(home, pool, targets, uncovered, rescale)
    written = wrote(write_table([weights], out)).blocks
    summary = f"Effective sample size {report.effective_size:,.0f}; "
    summary += f"design effect {report.design_effect:.2f}."
    return Output(report, [_fit(report.fit), summary, *notes(report.notes), *written])


@command(app, "draw")
def _draw(
    home: Home,
    pool: str,
    size: Annotated[int, Option(help="How many agents.")],
    targets: Annotated[str | None, Option(help=TARGETS)] = None,
    uncovered: Annotated[Uncovered, Option(help=UNCOVERED)] = "refuse",
    rescale: Rescale = False,
    where: Annotated[str | None, Option(help="A filter, such as 'state=Ohio,age>=30'.")] = None,
    seed: int = 1,
    out: Annotated[Path | None, Option(help="Where to write the agents.")] = None,
) -> Output:
    """Draw agents as a study would, and show how well they fit."""
    spec = {"pool": pool, "size": size, "targets": targets, "uncovered": uncovered, "seed": seed}
    spec |= {"rescale": rescale, "where": read_filter(where) if where else {}}
    roster, report = drawing.draw(home, parse(drawing.PopulationSpec, spec))
    written = wrote(write_table([roster.table], out)).blocks if out else []
    return Output(report, [_fit(report.fit), *report.in_words(), *notes(report.notes), *written])


def _fit(fit: Fit) -> Block:
    rows = [
        (r.variable, r.level, f"{r.pool:.2%}", f"{r.target:.2%}", f"{r.achieved:.2%}")
        for r in fit.rows
    ]
    return table(["Variable", "Level", "Pool", "Target", "Achieved"], rows)
