"""What one agent had seen and done by the end of a stored step. Nothing is asked or written."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np

from socium.behaviors.contexts import Context, contexts
from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import Lines, Worded
from socium.behaviors.prompts import Writer
from socium.engine.behavior import Decisions, Round
from socium.llm.requests import Generate, Reply
from socium.memories.spec import LifeStory
from socium.study_state.deciders import narrator_of
from socium.study_state.versions import Version


def remembering(spec: LlmSpec) -> LlmSpec:
    """It recalls the whole run, whatever it could recall while it decided."""
    story = spec.life_story or LifeStory(mode="words")
    story = story.model_copy(update={"remember": True, "recency": max(story.recency, 1)})
    return spec.model_copy(update={"life_story": story, "history": 0, "tell_rule": False})


def context_after(
    version: Version, spec: LlmSpec, writer: Writer, agent: int, step: int, replicate: int
) -> Context:
    """`writer` is the run's own, if it had one, so that its reflections are found again."""
    rounds, ids = list[Round](), np.array([agent])
    steps = version.run.replay(replicate, lambda played, *_: rounds.append(_own(played, agent)))
    for _ in islice(steps, step + 1):
        pass

    def stored(requests: Sequence[Generate]) -> dict[str, Reply]:
        with closing(version.records()) as records:
            return records.get(spec.model, [request.key for request in requests])

    last = rounds[-1]
    seen = replace(last.seen, ids=ids, view={}, messages=[], told=list, memory=rounds)
    stories = narrator_of(version, spec, writer).stories(version.roster, seen, last.draws, stored)
    nothing = Worded[Lines]([()], np.zeros(1, np.int64))
    return contexts(last.scenario, seen, step, spec, writer.wording, stories, nothing)[0][0]


def _own(played: Round, agent: int) -> Round:
    """It keeps nothing of the others, so memory does not grow with their number."""
    chosen, made = played.seen.ids == agent, played.decisions
    told = [m for m in played.seen.told() if m.to is None or agent in np.asarray(m.to)]
    told = [replace(message, to=None) for message in told]
    seen = replace(played.seen.among(chosen), told=lambda: told)
    actions = {name: values[chosen] for name, values in made.actions.items()}
    own = Decisions(actions, made.sources[chosen])
    return Round(played.scenario, seen, own, played.draws.among(seen.ids))
