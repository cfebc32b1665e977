"""What agents see, hear and remember, in words. Each distinct version of it is worded once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from socium.behaviors.llm import LlmSpec
from socium.behaviors.wording import Wording
from socium.engine.behavior import Observation, Round
from socium.engine.items import Choice, Part, Several, Text, parts
from socium.engine.messages import Message, deliveries
from socium.engine.scenario import Scenario, View
from socium.errors import SociumError
from socium.stats import keyed
from socium.tables.columns import Codes, distinct_rows, places_in

if TYPE_CHECKING:
    from socium.behaviors.turns import Turn

T = TypeVar("T", bound=Hashable)
Lines = tuple[str, ...]


class Cuttable(str):
    """A line of a view, with a shorter form for a prompt that has no other way to fit."""

    short: str

    @classmethod
    def of(cls, whole: str, short: str) -> str:
        if len(short) >= len(whole):
            return whole
        (line := cls(whole)).short = short
        return line


@dataclass(frozen=True)
class Worded(Generic[T]):
    distinct: list[T]
    of_agent: Codes

    @classmethod
    def of(
        cls, apart: Sequence[NDArray[Any]], agents: int, word: Callable[[int], T]
    ) -> "Worded[T]":
        """Agents who are equal in `apart` are worded once, and equal words are then merged."""
        first, group = distinct_rows(apart, agents)
        merged: dict[T, int] = {}
        codes = [merged.setdefault(word(agent), len(merged)) for agent in first]
        return cls(list(merged), np.array(codes, np.int64)[group])

    def __getitem__(self, agent: int) -> T:
        return self.distinct[int(self.of_agent[agent])]


def view_of(view: View, agent: int) -> View:
    return {name: np.asarray(v[agent] if np.ndim(v) else v).item() for name, v in view.items()}


def seeing(
    scenario: Scenario[Any], seen: Observation, spec: LlmSpec, wording: Wording, rule: bool
) -> Worded[Lines]:
    put = scenario.narrate if spec.observations == "narrative" else scenario.describe

    def word(agent: int) -> Lines:
        view = view_of(seen.view, agent)
        said: Any = put(view, wording.say)
        lines = (said,) if isinstance(said, str) else tuple(said or ())
        if said is None or not all(isinstance(line, str) for line in lines):
            raise SociumError(f"The scenario's {put.__name__} must return a list of lines.")
        if not rule:
            return lines
        return (*lines, wording.phrase("follow", rule=scenario.explain(view, wording.say)))

    return Worded.of([v for v in seen.view.values() if np.ndim(v)], len(seen.ids), word)


def hearing(messages: Sequence[Message], ids: Codes, wording: Wording) -> Worded[Lines]:
    """In time that is linear in deliveries, since each agent may have messages of its own."""
    lines = [
        wording.phrase("told" if m.private else "heard", message=wording.term(m.text))
        for m in messages
    ]
    reached = [ids if message.to is None else np.asarray(message.to) for message in messages]
    which, starts = deliveries(reached, ids)
    # Two inboxes are the same if the sums of their messages' 52 random bits are.
    marks = (keyed.uniform(["inbox"], np.arange(len(messages))) * 2**52).astype(np.int64)
    inboxes = np.diff(np.append(0, marks[which].cumsum())[starts])
    return Worded.of(
        [inboxes], len(ids), lambda a: tuple(lines[n] for n in which[starts[a] : starts[a + 1]])
    )


def recalling(past: Round, ago: int, ids: Codes, spec: LlmSpec, wording: Wording) -> Worded[str]:
    what = happened(past, ids, spec, wording)
    lines = [
        wording.phrase("recalled", ago=ago, what=" ".join(own)) * bool(own) for own in what.distinct
    ]
    return Worded(lines, what.of_agent)


def happened(past: Round, ids: Codes, spec: LlmSpec, wording: Wording) -> Worded[Lines]:
    """What each saw, was told and did in an earlier round; empty for one who had no part in it."""
    from socium.behaviors.turns import Interviewing  # It builds on this module.

    actions = past.decisions.actions
    if isinstance(past.scenario, Interviewing) and len(past.seen.ids):
        seen = replace(past.seen, view=past.scenario.shown(past.seen.view, actions))
        waves = past.scenario.waves(actions, past.draws, wording, False, seen.view)
        did = _answered(past, (turn for wave in waves for turn in wave), wording)
    else:
        seen = past.seen
        did = [doing(part, actions[part.name], wording) for part in parts(*past.scenario.items())]
    place, told = places_in(seen.ids, ids), hearing(seen.told(), ids, wording)
    saw = seeing(past.scenario, seen, spec, wording, rule=False)

    def word(agent: int) -> Lines:
        own, lines = place[agent], told[agent]
        if own >= 0:
            lines = (*saw[own], *lines, *(answers[own] for answers in did))
        return tuple(filter(None, lines))

    acts = [np.append(codes, -1)[place] for codes in (saw.of_agent, *(d.of_agent for d in did))]
    return Worded.of([told.of_agent, *acts], len(ids), word)


def _answered(past: Round, turns: Iterable["Turn"], wording: Wording) -> list[Worded[str]]:
    """For each part, with its question in the words in which it was put."""
    actions, every = past.decisions.actions, parts(*past.scenario.items())
    found = {part.name: Worded([""], np.zeros(len(past.seen.ids), np.int64)) for part in every}
    for turn in (turn for turn in turns if not turn.by_interviewer):
        for part in parts(turn.item):
            own, whole = doing(part, actions[part.name][turn.agents], wording), found[part.name]
            whole.of_agent[turn.agents] = len(whole.distinct) + own.of_agent
            whole.distinct.extend(own.distinct)
    return list(found.values())


def answers(part: Part, values: NDArray[Any], wording: Wording) -> Worded[str]:
    """Empty for an agent who gave none."""
    made = part.agree(values, values)
    if isinstance(part, Choice):  # A rule may have given an option that a model is not offered.
        made &= values < len(part.options)

    def word(agent: int) -> str:
        own = values[agent]
        if not made[agent]:
            return ""
        if isinstance(part, Several):
            picked = sorted(np.flatnonzero(own), key=lambda n: own[n])
            said = ", ".join(wording.term(part.options[n]) for n in picked)
            return said or wording.phrase("none")
        if isinstance(part, Choice):
            return wording.term(part.options[own])
        return str(own) if isinstance(part, Text) else f"{own:.6g}" if own % 1 else f"{own:.0f}"

    apart = [values.astype(str)] if isinstance(part, Text) else list(np.atleast_2d(values.T))
    return Worded.of([made, *apart], len(values), word)


def doing(part: Part, values: NDArray[Any], wording: Wording) -> Worded[str]:
    given, question = answers(part, values, wording), wording.term(part.question)
    lines = [
        own and wording.phrase("answered", question=question, answer=own) for own in given.distinct
    ]
    return Worded(lines, given.of_agent)
