"""A scenario owns the world: what agents see, what they can do, and what follows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import pyarrow as pa
from numpy.typing import NDArray

from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item
from socium.population.roster import Roster
from socium.schema import Section
from socium.stats.keyed import Floats

Columns = dict[str, NDArray[Any]]
"""Named arrays with one entry per agent, in the roster's order."""


class Say(Protocol):
    """Fills `$names` into a sentence, after putting the sentence into the study's language."""

    def __call__(self, sentence: str, /, **values: object) -> str: ...


@dataclass(frozen=True)
class Measure:
    """A mean over agents that is tracked at every step."""

    name: str
    label: str
    headline: bool = True
    topic: str = ""
    """Shared by measures that are read together, such as the options of one question."""
    item: str = ""
    """The item that it is computed from, if it is computed from just one."""
    share: bool = True
    """Whether it lies between 0 and 1, and is read as a percentage."""


@dataclass(frozen=True)
class State:
    agents: Columns = field(default_factory=dict)
    world: dict[str, NDArray[Any]] = field(default_factory=dict)


P = TypeVar("P", bound=Section)


class Scenario(ABC, Generic[P]):
    """Holds no state of its own: one is made afresh, with that step's parameters, at each step."""

    Params: ClassVar[type[Section]]
    revision: ClassVar[int] = 1
    """Raised whenever a change to the code changes results."""
    interacting: ClassVar[bool]
    """Whether one agent's action can alter what another observes."""
    changeable: ClassVar[tuple[str, ...]] = ()
    """The parameters that an intervention may set."""

    def __init__(self, params: P, roster: Roster) -> None:
        self.params = params
        self.roster = roster

    @abstractmethod
    def items(self) -> list[Item]:
        """The action space."""

    @abstractmethod
    def measures(self) -> list[Measure]: ...

    @abstractmethod
    def outcomes(self, panel: pa.Table) -> dict[str, Floats]:
        """Each measure for each agent, from one step of the panel alone; NaN if undefined."""

    def choices(self) -> list[Choice]:
        return [item for item in self.items() if isinstance(item, Choice)]

    def setup(self, draws: Draws) -> State:
        return State()

    def observe(self, state: State) -> Columns:
        """Each agent's own slice of the world."""
        return {}

    def describe(self, view: Mapping[str, Any], say: Say) -> list[str]:
        """One agent's slice in words: the situation, never what to do about it."""
        return []

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        """An agent whose action is missing does nothing."""
        return state


class Ruled(ABC):
    """A scenario that comes with its own rule of behaviour."""

    @abstractmethod
    def rule(self, view: Columns, draws: Draws) -> Actions: ...
