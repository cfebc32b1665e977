"""`socium signals`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from socium.cli.command import Output, command, notes, table, wrote
from socium.errors import listed
from socium.home.folder import Home
from socium.signals import moments
from socium.signals.store import Grade, SignalStore
from socium.tables.export import write_table
from socium.workflows.imports import import_releases

app = typer.Typer(help="Keep numbers with their publication dates, and read them as of a date.")


@command(app, "import")
def _import(
    home: Home,
    file: Annotated[Path | None, Argument(help="series, period, published_at, value")] = None,
    source: Annotated[str | None, Option(help="The source's name.")] = None,
    grade: Annotated[
        Grade, Option(help="vintage has every revision; lagged has only assumed dates.")
    ] = "timestamped",
    sample: Annotated[str | None, Option(help="A sample instead of a file: bls-2016.")] = None,
) -> Output:
    """Import dated releases. What is already stored is never rewritten."""
    usage = "Give a FILE and --source, or only --sample bls-2016."
    done = import_releases(home, file, source, sample, usage, grade)
    summary = f"Added {done.added:,} records to {done.source.name}: {listed(done.source.series)}."
    return Output(done, [summary, *notes(done.notes)])


@command(app, "get")
def _get(
    home: Home,
    source: str,
    series: str,
    as_of: Annotated[str, Option(help="A day, meaning its end in UTC, or a time.")],
    out: Annotated[Path | None, Option(help="Where to write the values.")] = None,
) -> Output:
    """Show a series as it stood at one moment."""
    known = SignalStore(home).known(source, series, moments.as_of(as_of))
    heading = f"{series} as of {known.as_of}, graded {known.grade}: {len(known.values):,} periods."
    if out:
        return Output(known, [heading, *wrote(write_table([known.table()], out)).blocks])
    rows = [(r.period, f"{r.value:.12g}", r.published_at) for r in known.values]
    return Output(known, [heading, table(["Period", "Value", "Published"], rows)])


@command(app, "list")
def _list(home: Home) -> Output:
    """List the sources and their series."""
    sources = SignalStore(home).sources()
    rows = [(s.name, s.grade, f"{s.records:,}", listed(s.series)) for s in sources]
    empty = "There is no source yet. Try: socium signals import --sample bls-2016"
    headings = ["Source", "Grade", "Records", "Series"]
    return Output({"sources": sources}, [table(headings, rows) if rows else empty])
