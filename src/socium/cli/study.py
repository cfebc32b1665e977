"""`socium study`"""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from socium.cli.command import Output, StudyArgument, command, err, notes, table
from socium.errors import SociumError
from socium.home.folder import Home
from socium.study_state import editing
from socium.study_state.diff import Change
from socium.study_state.policies import train_study
from socium.study_state.spec import scenario_schema
from socium.study_state.spec_files import dump, load_file, read_settings
from socium.study_state.tree import Tree
from socium.tables.filters import read_filter
from socium.workflows import examples, history

app = typer.Typer(help="Create, edit, branch and roll back studies.")

Reason = Annotated[str, Option(help="Why, for the log.")]
SpecFile = Annotated[Path | None, Option(help="A spec in YAML or JSON.")]


@command(app, "new")
def _new(
    home: Home,
    name: str,
    spec: SpecFile = None,
    example: Annotated[str | None, Option(help="See `socium study examples`.")] = None,
) -> Output:
    """Create a study, drawing its agents and freezing its signals."""
    if spec and not example:
        return _edited(editing.create(home, name, load_file(spec), "person", f"From {spec.name}"))
    if example and not spec:
        return _edited(examples.create_from_example(home, name, example, "person"))
    raise SociumError("Give either --spec FILE or --example NAME.")


@command(app, "edit")
def _edit(
    home: Home,
    study: StudyArgument,
    set: Annotated[list[str] | None, Option(help="PATH=VALUE, as in run.steps=30.")] = None,
    spec: SpecFile = None,
    reason: Reason = "",
) -> Output:
    """Make a new version, which runs from step 0."""
    changes, whole = read_settings(set or ()), load_file(spec) if spec else None
    return _edited(editing.edit(home, study, "person", changes=changes, spec=whole, reason=reason))


@command(app, "branch")
def _branch(
    home: Home,
    study: StudyArgument,
    at: Annotated[int, Option(help="The first step that may differ.")],
    set: Annotated[list[str] | None, Option(help="NAME=VALUE, a scenario's parameter.")] = None,
    signal: Annotated[list[str] | None, Option(help="SERIES=VALUE, shown instead.")] = None,
    broadcast: Annotated[str | None, Option(help="News for agents to hear.")] = None,
    message: Annotated[str | None, Option(help="Told to each in private.")] = None,
    do: Annotated[str | None, Option(help="One of the scenario's operations.")] = None,
    arg: Annotated[list[str] | None, Option(help="NAME=VALUE, for that operation.")] = None,
    to: Annotated[str | None, Option(help="Who is told or acted on: 'state=Ohio|Iowa'.")] = None,
    share: Annotated[float | None, Option(help="The chance that each of them is.")] = None,
    count: Annotated[int | None, Option(help="Or how many of them are, at random.")] = None,
    until: Annotated[int | None, Option(help="The last step of the intervention.")] = None,
    reason: Reason = "",
) -> Output:
    """Make a counterfactual that shares its parent's steps before --at."""
    change = {
        "set": read_settings(set or ()),
        "signals": read_settings(signal or ()),
        "broadcast": broadcast,
        "message": message,
        "do": do,
        "args": read_settings(arg or ()),
        "to": None if to is None else read_filter(to),
        "share": share,
        "count": count,
        "until": until,
    }
    return _edited(editing.branch(home, study, at, change, "person", reason))


@command(app, "train")
def _train(
    home: Home,
    study: StudyArgument,
    episodes: Annotated[int | None, Option(help="Whole runs to learn from.")] = None,
) -> Output:
    """Learn a policy by reinforcement learning, and freeze it into a new version."""
    with err.status("Training") as status:
        done = itertools.count(1)
        trained = train_study(
            home,
            study,
            "person",
            {"episodes": episodes},
            lambda: status.update(f"Episode {next(done)}"),
        )
    return _edited(trained)


@command(app, "scenario")
def _scenario(home: Home, kind: Annotated[str, Argument(help="Such as sir.")]) -> Output:
    """Show a built-in scenario's parameters and operations."""
    found = scenario_schema(kind)
    rows = [
        (
            name,
            json.dumps(key.get("default", "")),
            "yes" * (name in found["changeable"]),
            key.get("description"),
        )
        for name, key in found["parameters"]["properties"].items()
    ]
    operations = [
        f"Operation {name}({', '.join(schema.get('properties', ()))}): {schema['description']}"
        for name, schema in found["operations"].items()
    ]
    listed = table(["Parameter", "Default", "Mid-run", "Meaning"], rows)
    return Output(found, [found["parameters"]["description"], listed, *operations])


@command(app, "rollback")
def _rollback(home: Home, name: str, version: str) -> Output:
    """Make another version current. Every version keeps its results."""
    node = Tree(home).roll_back(name, version, "person")
    return Output(node, [f"{node.study} is at {node.version} again. Nothing was deleted."])


@command(app, "log")
def _log(home: Home, name: str) -> Output:
    """Show the tree of versions."""
    log = history.log(home, name)
    rows = [
        (
            "  " * depth + entry.version + " (current)" * (entry.version == log.current),
            _kind(entry),
            entry.author,
            entry.approval,
            entry.state,
            entry.reason,
        )
        for depth, entry in _as_tree(log.versions)
    ]
    series = [f"{s.ref}: a {s.kind} of {s.base}, with {len(s.versions)} cells." for s in log.series]
    return Output(
        log, [table(["Version", "Kind", "By", "Approval", "Run", "Reason"], rows), *series]
    )


@command(app, "diff")
def _diff(
    home: Home,
    a: StudyArgument,
    b: Annotated[str | None, Argument(help="Without it, A is set against its parent.")] = None,
) -> Output:
    """Show what differs between two versions."""
    diff = history.diff(home, a, b)
    return Output(diff, [f"From {diff.a} to {diff.b}:", *(_changes(diff.changes) or ["  nothing"])])


@command(app, "show")
def _show(
    home: Home,
    study: StudyArgument,
    prompts: Annotated[
        bool, Option("--prompts", help="Write out all its prompts' phrases.")
    ] = False,
) -> Output:
    """Print a version's spec, in a form that `edit --spec` reads."""
    shown = history.show(home, study)
    spec = history.spec_with_wording(home, study) if prompts else shown.spec
    return Output(shown, [f"# {shown.ref}", dump(spec).rstrip()])


@command(app, "examples")
def _examples(home: Home) -> Output:
    """List the example studies."""
    found = examples.catalogue()
    rows = [(name, example.about) for name, example in found.items()]
    return Output({"examples": found}, [table(["Example", "About"], rows)])


def _edited(edited: editing.Edited) -> Output:
    return Output(
        edited,
        [
            f"{edited.ref} is now current.",
            *_changes(edited.changes),
            *notes(edited.notes),
            f"Review and run it with: socium run {edited.ref}",
        ],
    )


def _changes(changes: Sequence[Change]) -> list[str]:
    def written(value: object) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return "(none)" if value is None else text.replace("\n", "\\n")

    return [f"  {c.path}: {written(c.before)} -> {written(c.after)}" for c in changes]


def _kind(entry: history.LogEntry) -> str:
    if entry.fork is not None:
        return f"branch at {entry.fork}"
    return "edit" if entry.parent else "new"


def _as_tree(entries: Sequence[history.LogEntry]) -> Iterator[tuple[int, history.LogEntry]]:
    stack = [(0, entries[0])]
    while stack:
        depth, entry = stack.pop()
        yield depth, entry
        children = [child for child in entries if child.parent == entry.version]
        # A plain chain of edits stays in one column.
        stack += [(depth + (len(children) > 1 or c.fork is not None), c) for c in children[::-1]]
