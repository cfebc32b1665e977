"""Making versions: a new study, an edit, or a branch."""

from collections.abc import Mapping
from typing import Any

from socium.engine.interventions import Intervention
from socium.errors import SociumError
from socium.home.folder import Home
from socium.schema import parse
from socium.study_state.cautions import pitfalls
from socium.study_state.diff import Change, differences
from socium.study_state.freezing import freeze, outdated
from socium.study_state.spec import StudySpec, read_spec, with_changes
from socium.study_state.tree import Author, Node, Tree
from socium.study_state.versions import Manifest, Version
from socium.study_state.vetting import vet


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
        manifest, notes = freeze(home, name, read_spec(spec), None)
        version = vetted(home, manifest)
        node = tree.add(name, version, "new", author, reason)
    return Edited(**dict(node), changes=[], notes=notes + version.draw.notes + pitfalls(version))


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
        manifest, notes = freeze(home, parent.manifest.origin, wanted, parent, spec is not None)
        before = parent.manifest
        if (manifest.spec, manifest.assets, manifest.models) == (
            before.spec,
            before.assets,
            before.models,
        ):
            raise SociumError(
                f"{base.ref} already says that, and its data and model have not changed either, "
                "so no version was made."
            )
        version = vetted(home, manifest)
        node = tree.add(base.study, version, "edit", author, reason)
    redrawn = manifest.assets["draw"] != before.assets["draw"]
    notes += [*(version.draw.notes if redrawn else []), *outdated(version), *pitfalls(version)]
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
        given = {key: value for key, value in change.items() if value not in (None, {})}
        added = [parse(Intervention, {**given, "at": max(at, 0)})] if given else []
        version = vetted(home, _branched(parent, at, added))
        node = tree.add(base.study, version, "branch", author, reason)
    notes = [] if added else [f"This branch changes nothing, so it will equal {base.ref}."]
    notes += pitfalls(version)
    if base.fork is not None:
        notes.append(
            f"{base.ref} is itself a branch, so its interventions apply here too. For a separate "
            f"arm, branch from {base.parent_ref}."
        )
    return Edited(**dict(node), changes=differences(parent, version), notes=notes)


def derive(home: Home, base: Node, spec: StudySpec, author: Author, reason: str) -> Node:
    """`base` with another spec, made without becoming current.

    A branch gives a branch of a control that has changed alike, and unchanged versions are reused.
    """
    tree, version = Tree(home), Version(home, base.key)
    if spec == version.spec:
        return base
    if not (before := version.branched_from):
        manifest = freeze(home, version.manifest.origin, spec, version)[0]
    else:
        shared = len(before.spec.interventions)
        earlier = spec.model_copy(update={"interventions": spec.interventions[:shared]})
        control = Version(home, derive(home, tree.by_key(before.key), earlier, author, reason).key)
        at = min((change.at for change in spec.interventions[shared:]), default=version.panel.fork)
        manifest = _branched(control, at, spec.interventions[shared:])
    with tree.editing(base.ref):
        return tree.add(base.study, vetted(home, manifest), None, author, reason)


def vetted(home: Home, manifest: Manifest) -> Version:
    vet(version := Version.store(home, manifest))
    return version


def _branched(parent: Version, at: int, added: list[Intervention]) -> Manifest:
    if not 0 <= at < parent.spec.run.steps:
        last = parent.spec.run.steps - 1
        raise SociumError(f"Cannot branch at step {at}: the run has steps 0 to {last}.")
    spec = parent.spec.model_copy(update={"interventions": parent.spec.interventions + added})
    return parent.manifest.model_copy(update={"parent": parent.key, "fork": at, "spec": spec})
