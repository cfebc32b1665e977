"""Whether a version's stored files are all there, and as they were written."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from socium.engine import step_files
from socium.errors import RESTORE, Damaged, SociumError
from socium.home.jobs import Job
from socium.study_state import pilots
from socium.study_state.tree import Node
from socium.study_state.versions import Version

Probe = Callable[[], object]
"""Raises if one stored thing is damaged."""


def probes(node: Node, version: Version, seen: set[str]) -> Iterator[Probe]:
    """`seen` holds what earlier versions shared with this one, which is checked only once."""
    home, folder = version.home, version.home.run_folder(version.key)
    yield partial(_check_place, node, version)
    for key in version.manifest.assets.values():
        if (blob := version.stand_ins.get(key, key)) and blob not in seen:
            seen.add(blob)
            yield partial(home.blobs.get, blob)
    yield Job(home.run_folder(pilots.account(version.key, pilot=True))).status
    yield partial(pilots.trial, version)
    yield partial(_check_complete, version, Job(folder))
    for replicate, step in own_steps(version):
        yield partial(_check_step, version, replicate, step)
    if version.llm and not version.roster_is_withheld:
        yield partial(_check_answers, version, version.trunk.key not in seen)
        seen.add(version.trunk.key)


def own_steps(version: Version) -> Iterator[tuple[int, int]]:
    for replicate in range(version.spec.run.replicates):
        steps = range(version.panel.fork, version.panel.next_step(replicate))
        yield from ((replicate, step) for step in steps)


def _check_place(node: Node, version: Version) -> None:
    if (node.fork, node.parent is None) != (version.manifest.fork, version.manifest.parent is None):
        raise Damaged(f"{version.home.database} has {node.ref} in another place. {RESTORE}")
    if not (parent := version.branched_from):
        return
    ours, theirs, fork = version.manifest, parent.manifest, version.panel.fork
    shared, end = len(theirs.spec.interventions), theirs.spec.run.steps
    cut_back = {
        "interventions": ours.spec.interventions[:shared],
        "run": ours.spec.run.model_copy(update={"steps": end}),
    }
    if not (
        ours.spec.model_copy(update=cut_back) == theirs.spec
        and 0 <= fork <= end <= ours.spec.run.steps
        and all(change.at >= fork for change in ours.spec.interventions[shared:])
        and (ours.models, ours.assets | {"bundle": ""})
        == (theirs.models, theirs.assets | {"bundle": ""})
        and version.bundle.steps[:end] == parent.bundle.steps
    ):
        raise SociumError(f"{node.ref} differs from its parent by more than a branch may.")


def _check_complete(version: Version, job: Job) -> None:
    if job.status().state != "done":
        return
    for replicate in range(version.spec.run.replicates):
        if (step := version.panel.next_step(replicate)) != version.spec.run.steps:
            folder = version.panel.path(replicate, step, "").resolve()
            raise Damaged(f"{folder} is missing. Run the version again, or restore it.")


def _check_step(version: Version, replicate: int, step: int) -> None:
    for name in version.panel.record(replicate, step).files:
        version.panel.read(replicate, step, name)


def _check_answers(version: Version, whole: bool) -> None:
    assert version.llm
    path, wanted = version.answers_path, dict[str, set[str]]()
    for replicate, step in own_steps(version):
        found = version.panel.table(replicate, step, step_files.SITUATIONS)
        for row in found.select(["model", "requests", "ratings"]).to_pylist() if found else ():
            wanted.setdefault(row["model"], set()).update(row["requests"])
            wanted.setdefault(version.llm.embedding, set()).update(row["ratings"])
    if not wanted and not path.exists():
        return
    with closing(version.records()) as records:
        for _ in records.entries() if whole else ():
            pass
        if any(len(records.get(alias, list(keys))) < len(keys) for alias, keys in wanted.items()):
            raise Damaged(f"{path} lacks replies that stored steps rest on. {RESTORE}")
