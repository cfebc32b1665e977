"""A scenario owns the world: what agents see, what they can do, and what follows."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from socium.engine.design import Account, Design
from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure, Metrics, metrics_of
from socium.engine.messages import Message
from socium.engine.state import ALIVE, Mask, State
from socium.population.roster import Roster
from socium.schema import Section, keyword_arguments, parse
from socium.signals.bundle import Briefing
from socium.stats.keyed import Floats
from socium.tables.columns import Codes, decoded, encode

View = dict[str, Any]
"""An array has one entry for each agent. Any other value is seen by all."""
Outcomes = Mapping[str, Any]
"""For each measure, a value for each agent (NaN if undefined), or one for them all."""


class Say(Protocol):
    """Gives a named sentence with its `$names` filled in, or other text through the glossary."""

    def __call__(self, sentence: str, /, **values: object) -> str: ...


P = TypeVar("P", bound=Section)
F = TypeVar("F", bound=Callable[..., State])


def operation(method: F) -> F:
    """Lets interventions call `method(self, state, chosen, draws, *, argument: type = default)`."""
    method.arguments = keyword_arguments(method)  # type: ignore[attr-defined]
    return method


class Scenario(ABC, Generic[P]):
    """Holds no state of its own: one is made afresh, with that step's parameters, at each step."""

    Params: ClassVar[type[Section]] = Section
    revision: ClassVar[int] = 1
    """Raised whenever a change to the code changes results, or what `observe` gives."""
    interacting: ClassVar[bool] = True
    """False only if agents never affect each other, all stay, and each measure is per agent."""
    changeable: ClassVar[tuple[str, ...]] = ()
    """The parameters that an intervention may set."""
    rule_only: ClassVar[tuple[str, ...]] = ()
    """Those of them that reach decisions only through the rule."""
    labels: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For a state column of codes from 0, what the panel shows instead."""
    sentences: ClassVar[Mapping[str, str]] = {}
    """What `say` knows by name. A version freezes them, and a study can replace them."""
    _rule_reads_inputs: ClassVar[bool] = False
    """Whether its rule can read signals, words and personas. `_cautions` then names the unread."""
    _sees_own_state: ClassVar[bool] = False
    """Whether an agent sees only its own columns, in one round, so that a replay is quick."""
    _members_are: ClassVar[str] = "people"
    """What the rows of its pool are."""
    _briefing = Briefing()
    _step = 0
    _messages: Sequence[Message] = ()

    def __init__(self, params: P, roster: Roster, signals: Mapping[str, float]) -> None:
        self.params = params
        self.roster = roster
        self.size = len(roster)
        self.signals = signals
        """Each series' latest published value."""

    @abstractmethod
    def items(self) -> list[Item]:
        """The action space."""

    @abstractmethod
    def measures(self) -> list[Measure]: ...

    @abstractmethod
    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        """From a step's state and last actions. For a subgroup, it is given only those agents."""

    def rounds(self) -> int:
        """How often agents observe and act within a step."""
        return 1

    def setup(self, draws: Draws) -> State:
        return State()

    def acting(self, state: State, draws: Draws) -> Mask | None:
        """Who has a decision to make, if not everyone."""
        return None

    def observe(self, state: State, draws: Draws) -> View:
        return {}

    def tell(self, state: State, draws: Draws) -> list[Message]:
        """What agents hear from each other or from the world, in words."""
        return []

    def describe(self, view: View, say: Say) -> list[str]:
        """One agent's view in figures: the situation, never what to do about it."""
        return [
            f"{name.replace('_', ' ')}: {value:.3g}"
            if isinstance(value, float)
            else f"{name}: {value}"
            for name, value in view.items()
        ]

    def narrate(self, view: View, say: Say) -> list[str]:
        """The same, as a person would put it."""
        raise NotImplementedError

    def rule(self, view: View, draws: Draws) -> Actions:
        raise NotImplementedError

    def explain(self, view: View, say: Say) -> str:
        """The rule in words, for a study that asks a model to follow it."""
        raise NotImplementedError

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        """An agent whose action is missing does nothing."""
        return state

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        """What each agent gained in the round that led to `state`. A policy learns to raise it."""
        raise NotImplementedError

    def persona(self, field: str, ids: Codes) -> NDArray[Any]:
        """A persona field for each agent: numbers with NaN, or text with None, where missing."""
        values = decoded(self.roster.field(field)).take(self.roster.places(ids))
        return np.asarray(values.to_numpy(zero_copy_only=False))

    def local(self, name: str, ids: Codes) -> NDArray[Any]:
        """A fact or a local signal for each agent's region. Missing values are as in `persona`."""
        found = np.full(len(ids), None)
        for field, digests in self._briefing.personal.items():
            if own := {k: v for k, d in digests.items() if (v := d.latest().get(name)) is not None}:
                codes, levels = encode(self.roster.field(field))
                found = np.array([*map(own.get, levels), None])[codes[self.roster.places(ids)]]
        return found if any(isinstance(value, str) for value in {*found}) else found.astype(float)

    def metrics(self, state: State, actions: Actions) -> Metrics:
        if not len(state) and ALIVE not in state.agents:  # If all can die, it must count none.
            return dict.fromkeys(measure.name for measure in self.measures())
        found, weights = self.outcomes(state, actions), self.roster.weights_of(state.ids)
        return metrics_of(self.measures(), found, len(state), weights, each=not self.interacting)

    def choices(self) -> list[Choice]:
        return [item for item in self.items() if isinstance(item, Choice)]

    def _account(self, design: Design) -> Account | None:
        """Its design in words, where a list of its settings and questions will not do."""
        return None

    def _cautions(self, design: Design) -> list[str]:
        """Ways in which the study may not do what its author means."""
        return []

    def _vet(self, design: Design) -> None:
        """Refuses a study that could not run."""

    def _for_agents(self, briefing: Briefing) -> Briefing:
        """What agents are told of it: not the signals that the scenario puts in its own words."""
        return briefing

    def _founded(self, blank: State, draws: Draws) -> State:
        """`blank` has the agents' ids and their network."""
        return self.setup(draws)

    def _admitted(self, actions: Actions, draws: Draws) -> Actions:
        """What stands of the actions that a behaviour gave, for the agents in `draws`."""
        return actions

    def _picked(self, state: State) -> list[tuple[str, Mask]]:
        """The agents whom a study's own metrics tell from the rest, by the metric's name."""
        return []

    @classmethod
    def _with_settings(cls, params: Section, settings: Mapping[str, Any]) -> Section:
        return parse(type(params), params.model_dump() | dict(settings), "set")

    @classmethod
    def has(cls, method: str) -> bool:
        """Whether it defines one of the optional methods, such as `rule`."""
        return getattr(cls, method) is not getattr(Scenario, method)

    @classmethod
    def operations(cls) -> dict[str, type[Section]]:
        """Each operation's arguments."""
        found = inspect.getmembers(cls, lambda member: hasattr(member, "arguments"))
        return {name: method.arguments for name, method in found}

    @classmethod
    def translated(cls, language: str) -> Mapping[str, str]:
        """Its sentences by name, and its questions and options by their text, in a language."""
        return {}
