"""Verifying, archiving and cleaning up."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal
from typer import Argument, Option

from socium.cli.command import Output, command, err, notes, show
from socium.errors import listed
from socium.home.folder import Home
from socium.workflows import audit, cleaning
from socium.workflows.archives.packing import Archive, pack
from socium.workflows.archives.unpacking import unpack

app, study_app = typer.Typer(), typer.Typer()


@command(app, "verify")
def _verify(
    home: Home,
    study: Annotated[
        str | None, Argument(help="A study, or NAME@VERSION. Default: the home.")
    ] = None,
) -> Output:
    """Check stored files, recompute every metric from the panel, and replay the stored actions."""
    with err.status("Verifying") as status:
        found = audit.verify(home, study, lambda ref: status.update(f"Verifying {ref}"))
    lines = [f"Versions: {listed(found.versions) or 'none'}."]
    for title, finding, passed in (
        ("Integrity", found.integrity, "checks of stored files hold"),
        ("Metrics", found.metrics, "steps give their metrics again from the panel"),
        ("Replay", found.replay, "steps come out the same from their stored actions"),
    ):
        faults = f" Problems: {finding.failures:,}." * bool(finding.failures)
        lines.append(f"{title}: {finding.status}.{faults} {finding.checked:,} {passed}.")
        lines += [f"  {line}" for line in finding.problems + finding.unchecked]
        unlisted = finding.failures - len(finding.problems)
        lines += [f"  And {unlisted:,} more problems."] * bool(unlisted)
    return Output(found, lines, failed=not found.passed)


@command(app, "clean")
def _clean(
    home: Home,
    study: Annotated[str | None, Option(help="Also this study, with all its results.")] = None,
    cache: Annotated[
        bool, Option("--cache", help="Also the cache, of replies and of what was worked out.")
    ] = False,
    pools: Annotated[bool, Option("--pools", help="Also pools' unused versions.")] = False,
    yes: Annotated[bool, Option("--yes", help="Remove without being asked.")] = False,
) -> Output:
    """Show leftover files, and remove them if you agree."""
    shown = cleaning.survey(home, study, cache, pools)
    if not shown.heaps and not shown.study:
        return Output(shown, ["There is nothing to remove."])
    if shown.study:
        show(err, f"This removes {shown.study} for good. Versions: {len(shown.versions):,}.")
    for heap in shown.heaps:
        places = Counter(path.relative_to(home.path).parts[0] for path in heap.paths)
        paths = listed(f"{count:,} in {place}" for place, count in places.items())
        show(err, f"{heap.what}: {decimal(heap.bytes)} (files and folders: {paths}).")
    if not (yes or (sys.stdin.isatty() and typer.confirm("Remove all that?", err=True))):
        return Output(shown, ["Nothing was removed. To remove that, answer yes or pass --yes."])
    size = decimal(sum(heap.bytes for heap in shown.heaps))
    return Output(cleaning.remove(home, shown), [f"Removed {size}."])


@command(study_app, "pack")
def _pack(
    home: Home,
    study: Annotated[str, Argument(help="A study, or NAME@VERSION for that and its ancestors.")],
    out: Annotated[Path | None, Option(help="A .zip file. Default: in the home's exports.")] = None,
    public: Annotated[
        bool, Option("--public", help="Leave out licensed rows and personal text.")
    ] = False,
) -> Output:
    """Write a replication archive, which needs no pool, source or model to be verified."""
    found = pack(home, study, out, public)
    return _archived(found, f"Wrote {found.path}")


@command(study_app, "unpack")
def _unpack(
    home: Home,
    file: Annotated[Path, Argument(help="A .zip file from `study pack`.")],
    name: Annotated[str | None, Option(help="Default: the name that it was packed under.")] = None,
) -> Output:
    """Take in an archive as a new study. None of its code is run, and no approval carries over."""
    found = unpack(home, file, "person", name)
    return _archived(
        found, f"Unpacked {found.study}", f"Check it with: socium verify {found.study}"
    )


def _archived(found: Archive, done: str, *after: str) -> Output:
    holds = (
        f"{done} ({decimal(found.bytes)}). Versions: {found.versions:,}. Steps: {found.steps:,}."
    )
    left_out = [f"Left out: {line}" for line in found.left_out]
    return Output(found, [holds, *left_out, *notes(found.notes), *after])
