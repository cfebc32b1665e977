"""Planning the classic suite: a behaviour, the rule on the same seeds, and the rule on others."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from socium import examples
from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.schema import Section
from socium.study_state import editing, policies, series
from socium.study_state.freezing import freeze
from socium.study_state.series import Cell, Series
from socium.study_state.spec import StudySpec, read_spec
from socium.study_state.spec_files import load_file
from socium.study_state.tree import Author, Node, Tree
from socium.study_state.versions import Version

REFERENCE, RERUN, BEHAVIOR = "reference", "rerun", "behavior"
QUESTION = "How closely does a behaviour reproduce the classic rules?"


class Suite(Section):
    behavior: dict[str, Any] = Field({"kind": "rule"}, description="As in a spec.")
    size: Literal["full", "small"] = "full"
    seeds: int = Field(10, ge=2, le=200, description="Runs on each side.")
    tasks: list[str] = Field([], description="Default: all ten.")


def plan_suite(
    home: Home,
    name: str,
    plan: Suite,
    author: Author,
    say: Callable[[str], None] = lambda line: None,
) -> Series:
    """The study `name` holds the runs. Later suites under that name reuse the rule's."""
    tasks = load_file(examples.data_file("suite.yaml"))[plan.size]
    for task in plan.tasks:
        if task not in tasks:
            raise SociumError(f"The suite has no task {task!r}. {suggest(task, tasks)}")
    # A model's failures are part of its score, so by default they pause nothing.
    behavior = (
        {"max_failures": 1} | plan.behavior if plan.behavior.get("kind") == "llm" else plan.behavior
    )
    arms = {REFERENCE: ({"kind": "rule"}, 1), RERUN: ({"kind": "rule"}, 2), BEHAVIOR: (behavior, 2)}
    specs = {
        (task, arm): _spec(task, tasks[task], own, seed, plan.seeds)
        for task in dict.fromkeys(plan.tasks or tasks)
        for arm, (own, seed) in arms.items()
    }
    root, tree, cells = _root(home, name, next(iter(specs.values())), author), Tree(home), []
    first = Version(home, root.key)
    for (task, arm), spec in specs.items():
        node = root
        if spec != first.spec:
            version = editing.vetted(
                home, freeze(home, tree.origin(name), spec, first, reread=True)[0]
            )
            if version.is_untrained:
                say(f"Training a policy for {task}.")
                version = policies.trained(version)[0]
            with tree.editing(root.ref):
                node = tree.add(root.study, version, None, author, f"For the suite: {task}, {arm}")
        cells.append(Cell(labels={"task": task, "arm": arm}, ref=node.ref))
    sizes = (
        f"{t} {tasks[t]['agents']} x {tasks[t]['steps']}"
        for t in dict.fromkeys(t for t, _ in specs)
    )
    note = f"{plan.seeds} seeds on each side. Agents x steps: {', '.join(sizes)}."
    return series.store(home, root, "suite", cells, [note])


def _spec(kind: str, task: dict[str, Any], behavior: Any, seed: int, seeds: int) -> StudySpec:
    return read_spec(
        {
            "question": QUESTION,
            "population": {"size": task["agents"]},
            "scenario": {"kind": kind, **task.get("scenario", {})},
            "behavior": behavior,
            "run": {"steps": task["steps"], "seed": seed, "replicates": seeds},
        }
    )


def _root(home: Home, name: str, spec: StudySpec, author: Author) -> Node:
    tree = Tree(home)
    if name not in tree.names():
        return editing.create(home, name, spec.model_dump(mode="json"), author, "For the suite")
    node, version = tree.open(f"{name}@v1")
    if version.spec.question != QUESTION:
        raise SociumError(f"{name} is a study of something else. Give the suite another name.")
    return node
