"""Views of studies and their versions."""

from typing import Any

from socium.home.folder import Home
from socium.home.jobs import State
from socium.population.roster import DrawReport
from socium.schema import Record
from socium.study_state import checkpoints, runs
from socium.study_state.diff import Change, differences
from socium.study_state.pilots import account
from socium.study_state.runs import RunStatus
from socium.study_state.tree import Node, Tree


class LogEntry(Node):
    state: State
    approval: checkpoints.Status | None


class Log(Record):
    study: str
    current: str
    versions: list[LogEntry]


class Shown(Node):
    spec: dict[str, Any]
    draw: DrawReport
    prompts: dict[str, str] | None
    """Every phrase of its prompts. `behavior.prompts` replaces them by name."""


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
    return Log(study=current.study, current=current.version, versions=entries)


def overview(home: Home) -> list[RunStatus]:
    """Each study's current version, and any other, or pilot, that runs or awaits approval."""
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
    return statuses


def show(home: Home, ref: str) -> Shown:
    node, version = Tree(home).open(ref)
    prompts = version.wording.prompts if version.manifest.model else None
    spec = version.spec.model_dump(mode="json")
    return Shown(**dict(node), spec=spec, draw=version.draw, prompts=prompts)


def diff(home: Home, a: str, b: str | None = None) -> Diff:
    """From `a` to `b`; without `b`, from `a`'s parent to `a`."""
    tree = Tree(home)
    if b is None:
        node = tree.find(a)
        a, b = node.parent_ref if node.parent else node.ref, node.ref
    (node_a, before), (node_b, after) = tree.open(a), tree.open(tree.beside(tree.find(a), b).ref)
    return Diff(a=node_a.ref, b=node_b.ref, changes=differences(before, after))
