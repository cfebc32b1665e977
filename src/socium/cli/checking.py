"""`socium check`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from socium.cli.approving import Yes, confirm, route
from socium.cli.command import Output, command, err, show
from socium.home.folder import Home
from socium.study_state import decisions
from socium.study_state.code import Code
from socium.study_state.spec_files import read_settings
from socium.workflows.checking import check

app = typer.Typer()


@command(app, "check")
def _check(
    home: Home,
    file: Annotated[Path, Argument(help="A scenario or behaviour in Python, or a spec with one.")],
    scenario: Annotated[
        str | None, Option(help="For a behaviour: the kind, or the Python file, to try it in.")
    ] = None,
    set: Annotated[list[str] | None, Option(help="PATH=VALUE, as in scenario.rate=0.2.")] = None,
    yes: Yes = False,
) -> Output:
    """Approve your own code, then test it for determinism, exact replay and valid actions."""

    def approve(code: Code) -> None:
        show(err, (checkpoint := code.checkpoint()).in_words(), "")
        if not yes:
            confirm(code.name, "")
        decisions.decide(home, checkpoint, True, route(yes))

    found = check(home, file, scenario, read_settings(set or ()), approve)
    lines = [
        f"{'ok    ' if c.passed else 'FAILED'} {c.name}. {c.problem}".rstrip() for c in found.checks
    ]
    tried = f"Tried {', '.join(found.files)} with {found.agents:,} agents for {found.steps} steps."
    return Output(found, [tried, *lines], failed=not found.passed)
