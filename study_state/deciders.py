"""Building what decides for a version's agents."""

from collections.abc import Callable

from socium.behaviors.grounded import GroundedBehavior, GroundedSpec
from socium.behaviors.kinds import MixSpec, Single, singles
from socium.behaviors.learned import LearnedBehavior, LearnedSpec
from socium.behaviors.llm import LlmSpec
from socium.behaviors.mixed import MixedBehavior
from socium.behaviors.modelled import LlmBehavior
from socium.behaviors.narrating import Narrator
from socium.behaviors.prompts import Writer
from socium.behaviors.python import PythonBehavior, PythonSpec
from socium.behaviors.rule import RuleBehavior
from socium.engine.behavior import Behavior
from socium.errors import SociumError
from socium.llm.models import locate
from socium.llm.requests import Asker
from socium.memories.retrieval import relevance_of
from socium.study_state.versions import Version


def behavior_of(
    version: Version,
    asker: Asker | None,
    instead: Callable[[Single], Behavior | None] = lambda spec: None,
) -> Behavior:
    """`instead` may give another behaviour in place of any of its own."""
    spec = version.behavior_spec
    parts = [instead(own) or _single(version, own, asker) for own in singles(spec)]
    if isinstance(spec, MixSpec):
        return MixedBehavior(spec, version.run.simulation, parts)
    return parts[0]


def model_behavior(
    version: Version, spec: LlmSpec, asker: Asker, of_all: bool = False
) -> LlmBehavior:
    models, narrator = version.manifest.models, None
    if spec.life_story:
        narrator = narrator_of(version, spec, Writer(version.wording, models[spec.model]))
    return LlmBehavior(spec, version.wording, models, asker, version.prior, of_all, narrator)


def narrator_of(version: Version, spec: LlmSpec, writer: Writer) -> Narrator:
    assert spec.life_story
    if spec.life_story.mode == "meaning":
        locate(version.home, version.manifest.models[spec.embedding])
    relevance = relevance_of(version.home, spec.life_story, spec.embedding)
    return Narrator(spec, writer, version.lives, relevance)


def _single(version: Version, spec: Single, asker: Asker | None) -> Behavior:
    if isinstance(spec, LlmSpec):
        assert asker
        return model_behavior(version, spec, asker)
    if isinstance(spec, PythonSpec):
        return PythonBehavior(spec, version.code(spec.file).decide())
    if isinstance(spec, GroundedSpec):
        assert version.prior
        return GroundedBehavior(version.prior)
    if isinstance(spec, LearnedSpec):
        if not version.policy:
            raise SociumError("This version has no policy yet. Train one: socium study train")
        return LearnedBehavior(version.policy)
    return RuleBehavior()
