"""A run as users start it. A large one then works out what is shown of it, to open at once."""

from contextlib import suppress

from socium.errors import SociumError
from socium.home.folder import Home
from socium.study_state import runs
from socium.study_state.listening import Listener
from socium.study_state.series import named
from socium.study_state.tree import Tree
from socium.workflows.keeping import is_large
from socium.workflows.summing import sum_up

SLOW_TO_DRAW = 250_000
"""Agents. A view of fewer is quick when asked for, and would only hold up a script's next run."""


def run(
    home: Home,
    ref: str,
    listener: Listener | None = None,
    pilot: bool = False,
    cluster: str | None = None,
) -> runs.RunStatus:
    status = runs.run(home, ref, listener, pilot, cluster)
    if not (pilot or named(home, ref)):
        with suppress(SociumError):  # The run stands, and whoever asks for results is told why.
            _get_ready(home, status.ref)
    return status


def _get_ready(home: Home, ref: str) -> None:
    node, version = Tree(home).open(ref)
    if is_large(version):
        sum_up(node, version)
    if version.whole_draw.size >= SLOW_TO_DRAW:
        from socium.reports.views import views_of

        for view in views_of(home, ref):
            view.html()  # It keeps what it counted.
