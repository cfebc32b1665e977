"""How a run is getting on: time left, spend against its cap, failed replies, and its measures."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from socium.analysis.estimates import Point
from socium.analysis.withholding import stored_metrics
from socium.engine.measures import Measure
from socium.engine.panel import RECORD
from socium.engine.step_files import DECISIONS
from socium.home.allowances import Cap
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.stats.intervals import replicate_mean
from socium.study_state import decisions, restrictions, runs, series
from socium.study_state.pilots import account
from socium.study_state.runs import RunStatus
from socium.study_state.tree import Tree
from socium.study_state.versions import Version
from socium.workflows.dashboard.damage import Damage
from socium.workflows.integrity import own_steps

MOST_RUNS = 50
_counted: dict[str, tuple[int, int]] = {}
"""Failures by the hash of a step's decisions, so that a run that is watched has each read once."""


@dataclass(frozen=True)
class Progress:
    status: RunStatus
    key: str
    """Of its checkpoint."""
    share: float
    seconds_left: float | None
    """At its pace since it last began. None until that is known."""
    cap: Cap
    """What it has spent, and what it may still spend."""


def progress(home: Home, ref: str, pilot: bool = False) -> Progress:
    status, planned = runs.status(home, ref, pilot), series.named(home, ref, pilot)
    key = account((planned or Tree(home).find(ref)).key, pilot)
    share = status.steps_done / (status.steps_total or 1)
    answered = (status.usage.calls + status.usage.cache_hits) / (status.requests_expected or np.inf)
    # A survey can spend all its time in one step.
    by_requests = status.steps_done < status.steps_total and not status.steps_done and answered > 0
    share, left = min(answered, 0.99) if by_requests else share, None
    if status.state == "running" and (began := Job(home.run_folder(key)).status().updated_at):
        members = planned.members(home) if planned else [Tree(home).open(ref)]
        dates = [date for _, version in members for date in _stored_at(version)]
        if recent := [date - began.timestamp() for date in dates if date > began.timestamp()]:
            left = max(recent) / len(recent) * (status.steps_total - status.steps_done)
        elif by_requests:
            left = max(time.time() - began.timestamp(), status.usage.seconds) * (1 / share - 1)
    return Progress(
        status, key, share, left, Cap.total([Cap.of(status.usage), status.allowance_left])
    )


def recent(home: Home, damage: Damage, only_open: bool = False) -> list[Progress]:
    """Runs, pilots and series that were approved or have begun: those running, then the newest."""
    tree, subjects = Tree(home), dict[str, tuple[str, bool]]()
    for study in tree.names():
        subjects |= {own.key: (own.ref, False) for own in series.all_of(home, study)}
        for node in tree.nodes(study):
            subjects |= {account(node.key, pilot): (node.ref, pilot) for pilot in (False, True)}
    approved = "SELECT subject FROM checkpoints WHERE status = 'approved' ORDER BY id DESC"
    with home.reading() as db:
        done = {row[0] for row in db.execute("SELECT key FROM marks WHERE mark = 'finished'")}
        keys = [*dict.fromkeys(row[0] for row in db.execute(approved) if row[0] in subjects)]
    keys = [key for key in keys if not (only_open and key in done)]
    keys.sort(key=lambda key: key in done or not Job(home.run_folder(key)).is_running())
    found = damage.each(lambda key: progress(home, *subjects[key]), keys[:MOST_RUNS])
    return [own for own in found if not only_open or _is_open(home, own)]


def _is_open(home: Home, run: Progress) -> bool:
    return run.status.state != "done" and decisions.statuses(home, [run.key])[run.key] != "rejected"


def failures(version: Version) -> tuple[int, int]:
    """In its own stored steps: the decisions with no usable reply, and all asked of a model."""
    counts = [_failed(version, *place) for place in own_steps(version)] if version.llm else []
    return sum(failed for failed, _ in counts), sum(asked for _, asked in counts)


def _failed(version: Version, replicate: int, step: int) -> tuple[int, int]:
    if not (sha256 := version.panel.record(replicate, step).files.get(DECISIONS)):
        return 0, 0
    if sha256 not in _counted:
        _counted[sha256] = version.panel.failures(replicate, step)
    return _counted[sha256]


def curves(version: Version, most: int) -> list[tuple[Measure, dict[str, list[Point]]]]:
    """The latest replicate, beside the parent's same one, or else the mean of those before."""
    restrictions.check_shown(version)
    begun = [r for r in range(version.spec.run.replicates) if version.panel.own_steps(r)]
    if not begun:
        return []
    latest, lines = begun[-1], dict[str, tuple[Version, Sequence[int]]]()
    which = f", replicate {latest}" * (version.spec.run.replicates > 1)
    if version.branched_from:
        lines[f"Its parent{which}"] = version.branched_from, [latest]
    elif latest:
        lines["Mean of earlier replicates"] = version, begun[:-1]
    lines[f"This run{which}"] = version, [latest]
    stored = {
        name: [
            [stored_metrics(own.run, replicate, step) for replicate in replicates]
            for step in range(own.panel.stored_steps(replicates[-1]))
        ]
        for name, (own, replicates) in lines.items()
    }

    def points(measure: Measure, name: str) -> list[Point]:
        steps = [np.array([m.get(measure.name) for m in own], float) for own in stored[name]]
        values = [replicate_mean(step).value for step in steps]
        values += [None] * (version.spec.run.steps - len(values))  # So that the axis stays put.
        same = {"measure": measure.name, "share": measure.share, "low": None, "high": None}
        return [Point(**same, step=step, value=value) for step, value in enumerate(values)]

    measures = version.run.simulation.scenario_at(0).measures()
    measures = [measure for measure in measures if measure.headline] or measures
    return [(own, {name: points(own, name) for name in lines}) for own in measures[:most]]


def _stored_at(version: Version) -> list[float]:
    return [version.panel.path(r, s, RECORD).stat().st_mtime for r, s in own_steps(version)]
