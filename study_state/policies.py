"""Training a version's learned behaviour, and freezing the policy into a child."""

from collections.abc import Callable, Mapping
from typing import Any

from socium.behaviors.kinds import Single, path_of
from socium.behaviors.learned import LearnedSpec
from socium.behaviors.llm import LlmSpec
from socium.behaviors.rule import RuleBehavior
from socium.behaviors.training import train
from socium.engine.behavior import Behavior
from socium.errors import SociumError
from socium.home.folder import Home
from socium.study_state import editing
from socium.study_state.deciders import behavior_of
from socium.study_state.diff import differences
from socium.study_state.editing import Edited
from socium.study_state.freezing import freeze
from socium.study_state.spec import with_changes
from socium.study_state.tree import Author, Tree
from socium.study_state.versions import Version


class Trained(Edited):
    rewards: list[float]
    """The mean reward of a decision in each episode: first at random, and last as frozen."""


def train_study(
    home: Home,
    ref: str,
    author: Author,
    settings: Mapping[str, Any],
    on_episode: Callable[[], None] = lambda: None,
    current: str | None = None,
) -> Trained:
    """A study with no learned behaviour gets one for all its agents. No model is called."""
    tree = Tree(home)
    tree.check_current(ref, current)
    current = tree.find(ref.partition("@")[0]).version
    base, parent = tree.open(ref)
    own = parent.single(LearnedSpec)
    path = path_of(parent.behavior_spec, own) if own else "behavior"
    given = {"kind": "learned"} | {key: v for key, v in settings.items() if v is not None}
    spec = with_changes(parent.spec, {f"{path}.{key}": value for key, value in given.items()})
    parent.check_whole()
    origin = tree.origin(base.study)
    manifest = parent.manifest.model_copy(
        update={"origin": origin, "parent": parent.key, "fork": None}
    )
    if spec != parent.spec:
        manifest = freeze(home, origin, spec, parent)[0]
    version, rewards = trained(editing.vetted(home, manifest), on_episode)
    with tree.editing(ref):
        tree.check_current(ref, current)  # Training takes long enough to be overtaken.
        node = tree.add(base.study, version, "edit", author, "Trained a policy")
    notes = [
        f"The mean reward of a decision went from {rewards[0]:.3g} at random to {rewards[-1]:.3g}."
    ]
    if rewards[-1] <= rewards[0]:
        notes.append(
            "That is no gain. Try more episodes; but where agents compete, as in a prisoner's "
            "dilemma, each learning to do better can leave all worse off."
        )
    notes += ["In training, the rule stood in for the language model."] * bool(version.llm)
    return Trained(**dict(node), changes=differences(parent, version), notes=notes, rewards=rewards)


def with_policy(version: Version) -> Version:
    return trained(version)[0] if version.is_untrained else version


def trained(
    version: Version, on_episode: Callable[[], None] = lambda: None
) -> tuple[Version, list[float]]:
    """The same version with a policy, and each episode's mean reward."""
    spec = version.single(LearnedSpec)
    assert spec
    if version.llm and not version.scenario.has("rule"):
        raise SociumError("Training calls no model, and this scenario has no rule to stand in.")

    def among(learners: Behavior) -> Behavior:
        def instead(single: Single) -> Behavior | None:
            return (
                RuleBehavior()
                if isinstance(single, LlmSpec)
                else learners
                if single is spec
                else None
            )

        return behavior_of(version, None, instead)

    policy, rewards = train(version.run.simulation, spec, among, on_episode)
    assets = version.manifest.assets | {"policy": version.home.blobs.put(policy.to_bytes())}
    manifest = version.manifest.model_copy(update={"assets": dict(sorted(assets.items()))})
    return Version.store(version.home, manifest), rewards
