"""Making versions: a new study, an edit, or a branch."""

from collections.abc import Mapping
from typing import Any

from socium.analysis.realism import real_answers
from socium.engine.interventions import Intervention, audience
from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.schema import parse
from socium.study_state.cautions import pitfalls
from socium.study_state.diff import Change, differences
from socium.study_state.freezing import freeze, outdated
from socium.study_state.spec import read_spec, with_changes
from socium.study_state.tree import Author, Node, Tree
from socium.study_state.versions import Manifest, Version
from socium.tables.filters import in_words


class Edited(Node):
    changes: list[Change]
    notes: list[str]


def create(home: Home, name: str, spec: Any, author: Author, reason: str = "") -> Edited:
    tree = Tree(home)
    with tree.editing(name):
        if "@" in name:
            raise SociumError(f"A new study's name takes no version. Leave out the @ in {name!r}.")
        if name in tree.names():
            raise SociumError(f"A study named {name!r} exists. Edit it, or choose another name.")
        version = _checked(home, freeze(home, name, read_spec(spec), None))
        node = tree.add(name, version, "new", author, reason)
    return Edited(**dict(node), changes=[], notes=[*version.draw.notes, *pitfalls(version)])


def edit(
    home: Home,
    ref: str,
    author: Author,
    *,
    changes: Mapping[str, Any] | None = None,
    spec: Any = None,
    reason: str = "",
) -> Edited:
    """A child that runs afresh from step 0: `spec`, or else the parent's, with `changes` set."""
    if spec is None and not changes:
        raise SociumError("An edit needs changes to set, or a whole new spec.")
    tree = Tree(home)
    with tree.editing(ref):
        base, parent = tree.open(ref)
        wanted = with_changes(parent.spec if spec is None else read_spec(spec), changes or {})
        manifest = freeze(home, parent.manifest.origin, wanted, parent)
        before = parent.manifest
        if (wanted, manifest.assets, manifest.models) == (
            before.spec,
            before.assets,
            before.models,
        ):
            raise SociumError(
                f"{base.ref} already says that, and its data and model have not changed either, "
                "so no version was made."
            )
        version = _checked(home, manifest)
        node = tree.add(base.study, version, "edit", author, reason)
    redrawn = manifest.assets["draw"] != before.assets["draw"]
    notes = [*(version.draw.notes if redrawn else []), *outdated(version), *pitfalls(version)]
    if base.fork is not None:
        notes.append(
            f"{base.ref} is a branch. This edit keeps its interventions but runs from step 0, with "
            f"no control to compare with. To keep one, edit {base.parent_ref} and branch again."
        )
    return Edited(**dict(node), changes=differences(parent, version), notes=notes)


def branch(
    home: Home, ref: str, at: int, change: Mapping[str, Any], author: Author, reason: str = ""
) -> Edited:
    """A child that shares its parent's steps before `at`. With no change, it is a control."""
    tree = Tree(home)
    with tree.editing(ref):
        base, parent = tree.open(ref)
        if not 0 <= at < parent.spec.run.steps:
            last = parent.spec.run.steps - 1
            raise SociumError(f"Cannot branch at step {at}: {base.ref} has steps 0 to {last}.")
        given = {key: value for key, value in change.items() if value not in (None, {})}
        added = [parse(Intervention, {**given, "at": at})] if given else []
        spec = parent.spec.model_copy(update={"interventions": parent.spec.interventions + added})
        manifest = parent.manifest.model_copy(
            update={"parent": parent.key, "fork": at, "spec": spec}
        )
        version = _checked(home, manifest)
        node = tree.add(base.study, version, "branch", author, reason)
    notes = [] if added else [f"This branch changes nothing, so it will equal {base.ref}."]
    notes += pitfalls(version)
    if base.fork is not None:
        notes.append(
            f"{base.ref} is itself a branch, so its interventions apply here too. For a separate "
            f"arm, branch from {base.parent_ref}."
        )
    return Edited(**dict(node), changes=differences(parent, version), notes=notes)


def _checked(home: Home, manifest: Manifest) -> Version:
    """Refuse now whatever would fail, or silently do nothing, in the middle of a run."""
    version = Version.store(home, manifest)
    simulation = version.run.simulation
    for index, change in enumerate(schedule := manifest.spec.interventions):
        if change.at >= simulation.steps:
            raise SociumError(
                f"An intervention at step {change.at} would never happen: the run has steps 0 to "
                f"{simulation.steps - 1}. Move it, or raise run.steps."
            )
        for name in change.set:
            if name not in (free := simulation.scenario.changeable):
                hint = suggest(name, free) if free else "This scenario has none: broadcast instead."
                raise SociumError(f"{name!r} is not a parameter that can be set mid-run. {hint}")
        simulation.params_with(change.set)
        if not audience(schedule, index, simulation.roster, simulation.seed, 0).any():
            whose = f" whose {in_words(change.to)}" if change.to else ""
            raise SociumError(
                f"The broadcast reaches no agent{whose}. Widen its audience or share."
            )
    scenario = simulation.scenario_at(0)
    manifest.spec.behavior_spec().check(scenario, manifest.models)
    for choice in scenario.choices():
        if choice.actual:
            real_answers(simulation.roster, choice)
    return version
