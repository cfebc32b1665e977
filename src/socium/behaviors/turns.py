"""Items that are put to some of the agents, after they have answered others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from socium.behaviors.asking import Audience
from socium.behaviors.contexts import Context
from socium.behaviors.perception import Lines, Worded
from socium.behaviors.wording import Wording
from socium.engine.draws import Draws
from socium.engine.items import Actions, Item
from socium.engine.scenario import View
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes, distinct_rows

Nearness = Callable[[Sequence[tuple[str, tuple[str, ...]]]], list[list[float] | None]]
"""For each text, how near in meaning it is to each of some others. None if all are as near."""


@dataclass(frozen=True)
class Turn:
    item: Item
    """In the words that these agents get."""
    agents: Codes
    """Their places, in order, among those who act."""
    recalled: Worded[Lines] | None = None
    """What each is reminded of."""
    by_interviewer: bool = False
    """Whether it is put to whoever interviews them, who knows only what is recalled."""
    is_kept: bool = False
    """Whether the item makes no sense without what is recalled, which is then never trimmed."""

    def audience(self, everyone: Audience) -> Audience:
        if self.by_interviewer and self.recalled:
            asking = [*map(interviewer, self.recalled.distinct)]
            return Audience(everyone.ids[self.agents], asking, self.recalled.of_agent)
        if not self.recalled and len(self.agents) == len(everyone.ids):
            return everyone
        own = everyone.of_agent[self.agents]
        apart = [own, self.recalled.of_agent] if self.recalled else [own]
        first, of_agent = distinct_rows(apart, len(own))
        contexts = [everyone.contexts[index] for index in own[first]]
        if recalled := self.recalled:
            contexts = [
                replace(
                    context,
                    history=[*context.history, *recalled[agent]],
                    kept=len(recalled[agent]) * self.is_kept,
                    _worded={},
                )
                for context, agent in zip(contexts, first, strict=True)
            ]
        return Audience(everyone.ids[self.agents], contexts, of_agent)


def interviewer(recalled: Lines) -> Context:
    """What was last said is never trimmed."""
    earlier, last = list(recalled[:-1]), list(recalled[-1:])
    return Context("", last, Briefing(), earlier, [], [], template="interviewer")


class Interviewing(ABC):
    """A scenario whose later items depend on the answers to earlier ones."""

    @property
    @abstractmethod
    def follows_answers(self) -> bool:
        """Whether what is asked depends on what was answered."""

    def prepare(self, view: View, actions: Actions, nearness: Nearness) -> None:  # noqa: B027
        """Puts in `actions` whatever an embedding model decides of what agents are shown."""

    def shown(self, view: View, actions: Actions) -> View:
        """The view after that. Stored actions give it again without the model."""
        return view

    @abstractmethod
    def waves(
        self, actions: Actions, draws: Draws, wording: Wording, of_all: bool, view: View
    ) -> Iterator[list[Turn]]:
        """The asker puts each wave's answers in `actions` before it takes the next.

        With `of_all`, nobody is spared a question, as in an estimate of the most that it can cost.
        """
