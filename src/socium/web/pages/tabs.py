"""What the pages of one version, or of one series, share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from socium.errors import SociumError
from socium.home.folder import Home
from socium.study_state import runs
from socium.study_state.series import Series, named
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.web.rendering import render
from socium.web.routing import Page, Visit, problem
from socium.workflows.dashboard.kept import is_kept, kept

TABS = {
    "": "Run",
    "results": "Results",
    "views": "Views",
    "agents": "Agents",
    "population": "Population",
    "signals": "Signals",
    "design": "Design",
}


@dataclass(frozen=True)
class Subject:
    """For a series, `node` and `version` are those that it was made from."""

    home: Home
    node: Node
    version: Version
    series: Series | None

    @property
    def ref(self) -> str:
        return self.series.ref if self.series else self.node.ref

    @property
    def slow_tabs(self) -> list[str]:
        """Those that take a pass over the agents, which a browser asks for ahead of the person."""
        return ["results"] if self.series else ["results", "views"]

    def kept(self, what: list[Any], state: object, make: Callable[[], str]) -> Markup:
        """`make` gives markup."""
        return Markup(kept(self.home, self._named(what), state, make))

    def has_kept(self, what: list[Any], state: object) -> bool:
        return is_kept(self.home, self._named(what), state)

    def _named(self, what: list[Any]) -> list[Any]:
        return [self.ref, (self.series or self.node).key, *what]

    def guarded(self, make: Callable[[], Markup]) -> Markup:
        """A refusal takes the place of this part, and leaves the rest of the page in reach."""
        try:
            return make()
        except (SociumError, OSError) as error:
            return render("refusal.html", said=problem(self.home, error))


def tab(visit: Visit, name: str, fill: Callable[[Subject], Markup]) -> Page:
    home, tree = visit.home, Tree(visit.home)
    series = named(home, visit.ref)
    subject = Subject(home, *tree.open(series.base if series else visit.ref), series)
    offered = {key: TABS[key] for key in ("", "results")} if series else TABS
    if name not in offered:
        raise SociumError("A series has no such page. Open one of its versions.")
    body = render(
        "version.html",
        subject=subject,
        status=runs.status(home, subject.ref),
        current=tree.find(subject.node.study),
        tabs=offered,
        tab=name,
        inside=subject.guarded(lambda: fill(subject)),
    )
    return Page(f"{subject.ref}: {TABS[name]}", body, shows_progress=not name)
