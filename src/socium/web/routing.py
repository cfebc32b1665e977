"""What a page of the dashboard is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict

from socium.errors import SociumError, explained
from socium.home.folder import Home
from socium.population.restricting import discreet


@dataclass(frozen=True)
class Visit:
    home: Home
    values: ImmutableMultiDict[str, str]
    """From the form, the query and the path."""

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def number(self, name: str, default: int = 0) -> int:
        if not (text := self[name]):
            return default
        if not (text.isdecimal() and len(text) < 16):
            raise SociumError(f"The {name} must be a whole number from 0, not {text[:40]!r}.")
        return int(text)

    @property
    def waits(self) -> bool:
        """If not, a page may leave out a slow part and mark the gap, and is asked for again."""
        return bool(self["whole"])

    @property
    def ref(self) -> str:
        return f"{self['study']}@{self['version']}"


@dataclass(frozen=True)
class Page:
    title: str
    body: Markup
    shows_progress: bool = False
    """Whether it changes as a run goes on, and so is fetched every second meanwhile."""


@dataclass(frozen=True)
class Done:
    said: str
    to: str | None = None
    """The page to show next, if not the same."""
    is_failure: bool = False


View = Callable[[Visit], Page]
Action = Callable[[Visit], Done | Path]
"""A path is a file for the browser to save."""


@dataclass
class Routes:
    """Only an action changes anything, and it is reached only by a POST."""

    views: dict[str, View] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)

    def view(self, path: str) -> Callable[[View], View]:
        def register(function: View) -> View:
            self.views[path] = function
            return function

        return register

    def action(self, path: str) -> Callable[[Action], Action]:
        def register(function: Action) -> Action:
            self.actions[path] = function
            return function

        return register


def problem(home: Home, error: SociumError | OSError) -> str:
    return explained(error) if isinstance(error, OSError) else discreet(home, str(error))
