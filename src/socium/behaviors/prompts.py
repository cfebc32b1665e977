"""Joining a context and a question into a prompt that fits the model."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from socium.behaviors.contexts import Context
from socium.behaviors.questions import Question
from socium.behaviors.wording import Wording
from socium.errors import SociumError
from socium.llm.models import ModelPin
from socium.llm.tokens import fewest_tokens, most_tokens
from socium.memories.story import Story

STORY_SHARE = 0.5
"""Of the room that a life story competes for with all that can be trimmed."""
# Such as <|im_end|>, </s> and [INST], which a server would take for the end of the user's turn.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|\N{FULLWIDTH VERTICAL LINE}/]?\w[^<>\s]{0,60}>)|\[(?=/?[A-Z_]{4,}\])"
)


@dataclass(frozen=True)
class Writer:
    wording: Wording
    model: ModelPin

    def prompts(
        self, context: Context, questions: Sequence[Question], reply_tokens: int
    ) -> tuple[list[str], int]:
        """One for each question, all trimmed alike, and how many parts were left out."""
        if context.story:
            context = replace(context, life=context.story.lines, _worded={})
        written = [self._prompt(context, question, 0) for question in questions]
        can = self.model.abilities
        if can.context is None:
            return written, 0
        # An encoder's context holds the prompt alone.
        room = can.context - can.overhead - (0 if can.replies == "values" else reply_tokens)
        if max(len(prompt.encode()) for prompt in written) <= room:
            return written, 0
        longest = max(zip(written, questions, strict=True), key=lambda pair: most_tokens(pair[0]))[
            1
        ]

        if context.story and most_tokens(self._prompt(context, longest, 0)) > room:
            context = self._retrieved(context, context.story, longest, room)

        def fits(trimmed: int) -> bool:
            return most_tokens(self._prompt(context, longest, trimmed)) <= room

        trimmed = bisect_left(range(context.trimmable), True, key=fits)
        self._check(self._prompt(context, longest, trimmed), room)
        return [self._prompt(context, question, trimmed) for question in questions], trimmed

    def _retrieved(self, context: Context, story: Story, question: Question, room: int) -> Context:
        """With the best memories that fit, and at least one."""
        best = story.ranked(" ".join([question.text, *context.news]))
        bare = replace(context, life=(), _worded={})
        rest, fixed = (most_tokens(self._prompt(bare, question, n)) for n in (0, context.trimmable))
        spare = max(room - rest, STORY_SHARE * (room - fixed))
        taken = accumulate(most_tokens(story.lines[place]) + 2 for place in best)
        count = max(1, sum(total <= spare for total in taken))
        return replace(context, life=story.told(best[:count]), _worded={})

    def _check(self, prompt: str, room: int) -> None:
        # These two count exactly before they send. Other servers may cut a prompt without a word.
        counts = self.model.backend in ("embedded", "vllm")
        if (fewest_tokens if counts else most_tokens)(prompt) > room:
            raise SociumError(
                f"Even without memories and older figures, a prompt has about "
                f"{most_tokens(prompt):,} tokens, and {self.model.model} has room for "
                f"{max(room, 0):,} beside its reply. Shorten the persona, question, messages, "
                "feed or reply, or use a model with a longer context."
            )

    def _prompt(self, context: Context, question: Question, trimmed: int) -> str:
        text = self.wording.phrase(
            context.template,
            persona=context.persona,
            situation=context.situation(self.wording, trimmed),
            question=question.text,
            options=question.options,
            instruction=question.instruction,
        )
        # An empty part leaves no hole.
        return _CONTROL_TOKEN.sub(r"\g<0> ", re.sub("\n\n\n+", "\n\n", text)).strip()
