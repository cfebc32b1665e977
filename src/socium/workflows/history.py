"""Views of studies and their versions."""

from typing import Any

from socium.behaviors.kinds import path_of
from socium.behaviors.wording import Wording
from socium.home.folder import Home
from socium.home.jobs import State
from socium.population.roster import DrawReport
from socium.schema import Record
from socium.study_state import checkpoints, runs, series
from socium.study_state.diff import Change, differences
from socium.study_state.pilots import account
from socium.study_state.runs import RunStatus
from socium.study_state.spec import with_changes
from socium.study_state.tree import Node, Tree


class LogEntry(Node):
    state: State
    approval: checkpoints.Status | None


class SeriesEntry(Record):
    ref: str
    kind: series.Kind
    base: str
    versions: list[str]


class Log(Record):
    study: str
    current: str
    versions: list[LogEntry]
    series: list[SeriesEntry]


class Shown(Node):
    spec: dict[str, Any]
    draw: DrawReport
    wording: Wording | None
    """Every phrase of its prompts. The behaviour's keys of the same names replace them."""


class Diff(Record):
    a: str
    b: str
    changes: list[Change]


def log(home: Home, name: str) -> Log:
    tree = Tree(home)
    current, entries = tree.find(name.partition("@")[0]), []
    for node in tree.nodes(current.study):
        status = runs.status(home, node.ref)
        entries.append(LogEntry(**dict(node), state=status.state, approval=status.approval))
    planned = [
        SeriesEntry(ref=s.ref, kind=s.kind, base=s.base, versions=[cell.ref for cell in s.cells])
        for s in series.all_of(home, current.study)
    ]
    return Log(study=current.study, current=current.version, versions=entries, series=planned)


def overview(home: Home) -> list[RunStatus]:
    """Each study's current version, any other that runs or awaits approval, and open series."""
    tree, statuses = Tree(home), []
    for name in tree.names():
        current = tree.find(name)
        for node in tree.nodes(name):
            status = runs.status(home, node.ref)
            if node == current or status.state == "running" or status.approval == "pending":
                statuses.append(status)
            if checkpoints.latest(home, account(node.key, pilot=True)):
                pilot = runs.status(home, node.ref, pilot=True)
                statuses += [pilot] * (pilot.state == "running" or pilot.approval == "pending")
        planned = (runs.status(home, found.ref) for found in series.all_of(home, name))
        statuses += [status for status in planned if status.state != "done"]
    return statuses


def show(home: Home, ref: str) -> Shown:
    node, version = Tree(home).open(ref)
    wording = version.wording if version.llm else None
    spec = version.spec.model_dump(mode="json")
    return Shown(**dict(node), spec=spec, draw=version.draw, wording=wording)


def diff(home: Home, a: str, b: str | None = None) -> Diff:
    """From `a` to `b`; without `b`, from `a`'s parent to `a`."""
    tree = Tree(home)
    if b is None:
        node = tree.find(a)
        a, b = node.parent_ref if node.parent else node.ref, node.ref
    (node_a, before), (node_b, after) = tree.open(a), tree.open(tree.beside(tree.find(a), b).ref)
    return Diff(a=node_a.ref, b=node_b.ref, changes=differences(before, after))


def spec_with_wording(home: Home, ref: str) -> dict[str, Any]:
    """With every phrase of its prompts written out, ready to be edited."""
    version = Tree(home).open(ref)[1]
    if not version.llm:
        return version.spec.model_dump(mode="json")
    path, phrases = path_of(version.behavior_spec, version.llm), ("prompts", "sentences")
    changes = {f"{path}.{key}": getattr(version.wording, key) for key in phrases}
    return with_changes(version.spec, changes).model_dump(mode="json")
