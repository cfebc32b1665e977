"""A run as users start it. A large one then works out its results, so that they open at once."""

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
    if not (pilot or named(home, ref)) and is_large(version := Tree(home).open(status.ref)[1]):
        with suppress(SociumError):  # The run stands, and whoever asks for results is told why.
            sum_up(version)
    return status
