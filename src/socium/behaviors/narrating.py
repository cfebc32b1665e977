"""Each agent's life story at a step: what it began with, has lived through, and made of that.

Nothing of it is stored. The panel gives an agent's past again, and the run's stored answers its
reflections, so a branch has its parent's memories up to the fork and no further.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from socium.behaviors.contexts import Context, personas
from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import Worded, happened, hearing
from socium.behaviors.prompts import Writer
from socium.behaviors.remarks import remark
from socium.engine.behavior import Observation, Round, Situation
from socium.engine.draws import Draws
from socium.engine.items import Text
from socium.llm.requests import Generate, Reply
from socium.memories.lives import Lives
from socium.memories.memory import Memory, packed
from socium.memories.retrieval import Relevance
from socium.memories.spec import LifeStory
from socium.memories.story import Story
from socium.population.fields import ID
from socium.population.roster import Roster
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes, encode

INSIGHT, INSIGHT_WORDS = 80, 50
"""A reflection's importance, and its length."""
_LATEST = LifeStory(relevance=0, recency=1)
Ask = Callable[[Sequence[Generate]], dict[str, Reply]]


@dataclass(frozen=True)
class _Dated:
    step: int
    line: str
    memory: Memory


class Narrator:
    def __init__(self, spec: LlmSpec, writer: Writer, lives: Lives, relevance: Relevance) -> None:
        assert spec.life_story
        self._spec, self._own, self._writer = spec, spec.life_story, writer
        self._lives, self._relevance, self._replicate = lives, relevance, -1
        self._episodes: dict[tuple[int, int], dict[int, list[str]]] = {}
        self._reflected: dict[tuple[int, int], tuple[Generate, Reply | None]] = {}

    def stories(self, roster: Roster, seen: Observation, draws: Draws, ask: Ask) -> Worded[Story]:
        if draws.replicate != self._replicate:
            self._replicate, self._episodes, self._reflected = draws.replicate, {}, {}
        places, lived = roster.places(seen.ids), self._lived(roster, seen, draws, ask)
        fields = {name: encode(roster.field(name)) for name in self._lives.questions}
        day, phrase, term = seen.briefing.day, *self._words()
        # What `history` already recalls in full is not told twice.
        last = draws.step - self._spec.history - 1 if self._spec.history else draws.step

        def story(agent: int) -> Story:
            stream = self._lives.streams.get(roster.column(ID)[int(places[agent])].as_py(), ())
            answers = [
                Memory(term(levels[code]), term(self._lives.questions[name]))
                for name, (codes, levels) in fields.items()
                if (code := codes[places[agent]]) >= 0
            ]
            known = [own for own in stream if not (day and own.day and own.day > day)]
            lines = [phrase("answered", question=own.cue, answer=own.text) for own in answers]
            lines += map(self._line, known)
            since = [own for own in lived[agent] if own.step <= last or own.memory.viewpoint]
            return Story(
                (*lines, *(own.line for own in since)),
                (*answers, *known, *(own.memory for own in since)),
                self._own,
                self._relevance,
                len(lines),
            )

        apart = [roster.people[places], *(codes[places] for codes, _ in fields.values())]
        return Worded.of([seen.ids] if any(lived) else apart, len(places), story)

    def reflections(self, seen: Observation, step: int) -> list[Situation]:
        """Those that are told for the first time now, so that every call can be traced."""
        if not (every := self._own.reflect_every):
            return []
        found = []
        for due in range(every, step + 1, every):
            since = [past.seen.ids for past in seen.memory if past.draws.step >= due]
            for agent in np.setdiff1d(seen.ids, np.concatenate([seen.ids[:0], *since])).tolist():
                if own := self._reflected.get((agent, due)):
                    asked, model = own[0], self._spec.model
                    found.append(Situation(model, asked.prompt, [asked.key], 0, agent=agent))
        return found

    def _words(self) -> tuple[Callable[..., str], Callable[[str], str]]:
        return self._writer.wording.phrase, self._writer.wording.term

    def _line(self, memory: Memory) -> str:
        phrase = self._writer.wording.phrase
        if memory.viewpoint:
            return phrase("observed", viewpoint=memory.viewpoint, what=memory.text)
        if memory.cue:
            return phrase("said", question=memory.cue, answer=memory.text)
        return phrase("once_said", what=memory.text)

    def _lived(
        self, roster: Roster, seen: Observation, draws: Draws, ask: Ask
    ) -> list[list[_Dated]]:
        lived: list[list[_Dated]] = [[] for _ in seen.ids]
        if not self._own.remember:
            return lived
        every, phrase = self._own.reflect_every, self._writer.wording.phrase
        due = list(range(every, draws.step + 1, every)) if every else []
        for past in (*seen.memory, None):
            step = past.draws.step if past else draws.step
            while due and due[0] <= step:
                self._reflect(roster, seen.ids, lived, replace(draws, step=due.pop(0)), ask)
            for place, episode in enumerate(self._episode(past, seen.ids) if past else ()):
                lived[place] += (
                    _Dated(step, phrase("lived", step=step, what=what), Memory(what))
                    for what in episode
                )
        return lived

    def _episode(self, past: Round, ids: Codes) -> list[list[str]]:
        """In passages, so that a long round can be recalled in part."""
        known = self._episodes.setdefault((past.draws.step, past.draws.round), {})
        if len(new := np.array([own for own in ids.tolist() if own not in known], np.int64)):
            wording = self._writer.wording
            sent = [own for own in past.seen.messages if not (own.age or past.draws.round)]
            heard, what = hearing(sent, new, wording), happened(past, new, self._spec, wording)
            known |= {a: packed([*heard[n], *what[n]]) for n, a in enumerate(new.tolist())}
        return [known[own] for own in ids.tolist()]

    def _reflect(
        self, roster: Roster, ids: Codes, lived: list[list[_Dated]], due: Draws, ask: Ask
    ) -> None:
        """Each who has lived through something new looks back on the run so far."""
        wording, requests = self._writer.wording, dict[int, Generate]()
        item = Text("reflection", wording.phrase("look_back"), INSIGHT_WORDS)
        who = personas(roster, ids, self._spec, wording)
        for place, (agent, own) in enumerate(zip(ids.tolist(), lived, strict=True)):
            if own and not own[-1].memory.viewpoint and (agent, due.step) not in self._reflected:
                told = tuple(d.line for d in own), tuple(d.memory for d in own)
                story = Story(*told, _LATEST, self._relevance)
                context = Context(who[place], [], Briefing(), [], [], [], story)
                draw = f"{due.seed} {due.replicate} {due.step} reflection agent {agent}"
                requests[agent] = remark(self._writer, context, item, draw, self._spec.temperature)
        replies = ask(list(requests.values())) if requests else {}
        self._reflected |= {(a, due.step): (r, replies.get(r.key)) for a, r in requests.items()}
        for agent, own in zip(ids.tolist(), lived, strict=True):
            reply = self._reflected.get((agent, due.step), (None, None))[1]
            if reply and reply.status == "ok":
                memory = Memory(reply.value, importance=INSIGHT, viewpoint="own")
                own.append(_Dated(due.step, wording.phrase("concluded", what=reply.value), memory))
