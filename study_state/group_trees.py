"""Freezing a population of groups, with its tree, and telling of it."""

from pathlib import PurePath

import pyarrow as pa

from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.population.trees import store
from socium.population.trees.counting import count
from socium.population.trees.layers import counted_layer, layer_of
from socium.population.trees.reading import COLUMNS, read_tree
from socium.population.trees.spec import Grouping
from socium.population.trees.tree import CHARACTER, GROUP, GroupTree
from socium.scenarios.groups.events import Subject, subject_of
from socium.scenarios.groups.scenario import Groups
from socium.scenarios.groups.spec import GROUPS, GroupsParams
from socium.study_state.proposals import propose
from socium.study_state.spec import StudySpec
from socium.study_state.versions import Version
from socium.tables.export import write_table
from socium.tables.parquet import to_parquet

TREE, GROUPS_SHOWN = "tree", 20


def frozen_groups(
    home: Home, spec: StudySpec, wanted: Grouping, kept: Version | None
) -> tuple[dict[str, str], list[str]]:
    """Its assets, and notes. Another layer or other characters keep the parent's own tree."""
    same = kept if kept and _basis(kept.spec) == _basis(spec) else None
    old = same.manifest.assets if same else {}
    if same and same.spec.population == spec.population:
        return {name: old[name] for name in ("roster", "draw", TREE) if name in old}, []
    assets, notes = dict[str, str](), list[str]()
    if spec.population.pools:  # No copy is kept, which a withdrawal or a restriction would miss.
        roster, report = counted_layer(home, count(home, spec.population), wanted)
    else:
        if same:
            tree = GroupTree.model_validate_json(home.blobs.get(old[TREE]))
        else:
            tree, notes = _tree(home, spec, wanted)
        roster, report = layer_of(tree, wanted)
        assets[TREE] = home.blobs.put(tree.model_dump_json().encode())
        notes += _stored(home, spec, wanted, tree) if not same and wanted.has_source else []
    assets["roster"] = home.blobs.put(to_parquet(roster.table))
    return assets | {"draw": home.blobs.put(report.model_dump_json().encode())}, notes


def changed_files(version: Version) -> list[str]:
    """Its file of groups, if that now holds another tree."""
    if not ((wanted := version.spec.population.groups) and wanted.file):
        return []
    today = _tree(version.home, version.spec, wanted)[0].model_dump_json().encode()
    is_same = today == version.home.blobs.get(version.manifest.assets[TREE])
    return [] if is_same else [PurePath(wanted.file).name]


def groups_in_words(version: Version) -> list[str]:
    """The largest."""
    roster = version.roster
    if not version.spec.population.groups or version.min_cell or roster.withheld:
        return []
    names, characters = (roster.field(name).to_pylist() for name in (GROUP, CHARACTER))
    order = (-roster.weights).argsort(kind="stable")
    said = [f"{names[n]}: {roster.weights[n]:,.0f} people, {characters[n]}." for n in order]
    rest = len(said) - GROUPS_SHOWN
    return said[:GROUPS_SHOWN] + [f"({rest:,} more, which the table roster lists)"] * (rest > 0)


def _subject(spec: StudySpec) -> Subject:
    if spec.scenario["kind"] != GROUPS:
        return Subject()
    params = spec.scenario_params(Groups)
    assert isinstance(params, GroupsParams)
    return subject_of(params)


def _basis(spec: StudySpec) -> object:
    """All that its tree depends on."""
    if not (wanted := spec.population.groups):
        return None
    follows_event = wanted.propose or not (wanted.has_source or wanted.name)
    own = spec.population.model_dump(exclude={"groups": {"layer", "characters"}})
    return own, _subject(spec).name if follows_event else None


def _tree(home: Home, spec: StudySpec, wanted: Grouping) -> tuple[GroupTree, list[str]]:
    if wanted.by:
        return count(home, spec.population).tree.scaled(wanted.total), []
    if wanted.file:
        tree, notes = read_tree(home.locate(wanted.file), wanted.sheet, not wanted.total)
        return tree.scaled(wanted.total), notes
    if wanted.name and not wanted.propose:
        return store.stored(home, wanted.name), []
    subject = _subject(spec)
    if not (subject.name and subject.country and subject.domain):
        lacking = [name for name in ("country", "domain") if not getattr(subject, name)]
        how = f"Set {listed(f'scenario.{name}' for name in lacking)}"
        raise SociumError(
            f"population.groups: the tree goes by the event's {' and '.join(lacking)}, which its "
            f"words do not tell. {how}, or give groups a file or the name of a stored tree."
            if spec.scenario["kind"] == GROUPS
            else "population.groups: only the scenario `groups` has an event to go by. Give by, "
            "a file, or the name of a stored tree."
        )
    if not wanted.propose:
        return store.stored(home, subject.name), [f"It uses the stored tree {subject.name}."]
    tree = propose(home, subject.name, subject.country, subject.domain, wanted.propose)
    tree, path = tree.scaled(wanted.total), home.output("exports", f"{subject.name}-proposed.csv")
    rows = [(g.name, g.parent, int(g.population), g.character) for g in tree.groups]
    write_table([pa.Table.from_pylist([dict(zip(COLUMNS, r, strict=True)) for r in rows])], path)
    return tree, [f"To correct the proposal, edit a copy of {path}, and give that as groups.file."]


def _stored(home: Home, spec: StudySpec, wanted: Grouping, tree: GroupTree) -> list[str]:
    """Only a name that was asked for replaces another tree."""
    if name := wanted.name or _subject(spec).name:
        return store.keep(home, name, tree, replace=bool(wanted.name))
    return []
