"""What a rule can make of words: whether they reached an agent, and whether they hold a phrase."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.functions import function
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import MESSAGES, Level, Term, built
from socium.signals.bundle import Briefing
from socium.tables.columns import encode, fold


def mentions(text: str, phrase: str) -> bool:
    return fold(phrase) in fold(text)


def _phrase(node: Node | None) -> str:
    if node and node.form != "text":
        raise Mistake("give a word or a phrase in quotes.", node)
    return str(node.value) if node else ""


@function("heard", "yes_no", "the agent has had a message")
def _heard(c: Compiler, phrase: Node | None = None, *, within: Node | None = None) -> Term:
    """Whether a broadcast or a message with that phrase, or any, has ever reached the agent.
    within=1 is at this step, and within=4 in the last four."""
    sought, steps = _phrase(phrase), c.number(within) if within else None

    def of(frame: Frame) -> Any:
        found = np.zeros(len(frame), bool)
        most = steps.of(frame) if steps else np.inf
        for message in frame.scenario._messages:
            if mentions(message.text, sought):
                reached = message.to is None or np.isin(frame.state.ids, message.to)
                found |= reached & (message.age < most)
        return found

    if steps and steps.level is Level.PAIR:
        raise Mistake("within= takes a number of steps.", within)
    return built("yes_no", Level.AGENT, of, [steps]).reading(MESSAGES)


@function("news", "number", "the number of headlines before the agent")
def _news(c: Compiler, phrase: Node | None = None) -> Term:
    """How many of the headlines that the agent is shown at this step, from data.news, hold that
    phrase."""
    sought = _phrase(phrase)

    def hits(briefing: Briefing, field: str, levels: Sequence[str]) -> list[int]:
        common = {own.text for own in briefing.news}
        personal = briefing.personal[field]
        each = ({h.text for h in personal[n].news} if n in personal else set() for n in levels)
        return [sum(mentions(text, sought) for text in own - common) for own in each]

    def of(frame: Frame) -> Any:
        briefing, roster = frame.scenario._briefing, frame.scenario.roster
        found = np.full(len(frame), float(sum(mentions(h.text, sought) for h in briefing.news)))
        for field in briefing.personal:
            codes, levels = encode(roster.field(field))
            own = np.array([*hits(briefing, field, levels), 0])
            found += own[codes[roster.places(frame.state.ids)]]
        return found

    return built("number", Level.AGENT, of, [])
