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
        from socium.reports.views import views_of

        sum_up(node, version)
        for view in views_of(home, ref):
            view.html()  # It keeps what it counted.
