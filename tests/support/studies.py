"""Made-up people, and short ways to make and run studies."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from socium.reports.pictures import illustrated_summary
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree

from support.processes import FORKS, forked_command

SOCIUM = [sys.executable, "-m", "socium"]
SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")


def made_up_people(count=600):
    random = np.random.default_rng(0)
    lines = ["id,town,job,age,said"]
    for number in range(count):
        town = random.choice(["North", "South", "West"])
        job = random.choice(["Farmer", "Teacher"])
        said = "Yes" if random.random() < (0.5 if town == "North" else 0.2) else "No"
        lines.append(f"p{number},{town},{job},{random.integers(18, 90)},{said}")
    return "\n".join(lines) + "\n"


def poll(**sections):
    question = {"id": "fair", "text": "Hold a fair?", "options": ["Yes", "No"], "actual": "said"}
    return {
        "population": {"pool": "people", "size": 3000},
        "scenario": {"kind": "survey", "questions": [question]},
        "behavior": {"kind": "llm", "model": "fake", "persona": ["town", "job"]},
        "data": {"start": "2016-06-01"},
        "run": {"steps": 4},
    } | sections


def asking(*questions, size=3000, steps=1, **behavior):
    """The poll, with other settings for the model and maybe other questions."""
    spec = poll(population={"pool": "people", "size": size}, run={"steps": steps})
    spec["behavior"] |= behavior
    spec["scenario"]["questions"] = list(questions) or spec["scenario"]["questions"]
    return spec


def town(**sections):
    return {
        "population": {"size": 400},
        "scenario": {"kind": "schelling"},
        "run": {"steps": 6},
    } | sections


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def approve(home, ref):
    return decisions.decide(home, checkpoints.request(home, ref), True, "terminal")


def finish(home, ref, listener=None):
    approve(home, ref)
    runs.run(home, ref, listener)
    return Tree(home).open(ref)[1]


def run_new(home, spec, name="study", listener=None):
    return finish(home, editing.create(home, name, spec, "person").ref, listener)


def run_branch(home, ref, at, **change):
    return finish(home, editing.branch(home, ref, at, change, "person").ref)


class Stop(Exception):
    pass


def digests(version):
    run = version.spec.run
    return [
        version.panel.record(r, s).digest for r in range(run.replicates) for s in range(run.steps)
    ]


def run_with_stops(home, spec, name):
    """Stopped after every step."""

    def stop():
        raise Stop

    ref = editing.create(home, name, spec, "person").ref
    approve(home, ref)
    stops = 0
    while runs.status(home, ref).state != "done":
        with pytest.raises(Stop):
            runs.run(home, ref, runs.Listener(on_step=stop))
        stops += 1
    assert stops > 1
    return Tree(home).open(ref)[1]


def summary(home, ref, against, by=None):
    return illustrated_summary(home, ref, against, by, [])[0]


def whole_panel(version):
    run = version.spec.run
    steps = [version.panel.rows(r, s) for r in range(run.replicates) for s in range(run.steps)]
    return pa.concat_tables(steps).to_pydict()


def socium(home, *arguments, code=0, command=None, cwd=None):
    """Run a command with --json, and return its one document."""
    words = [*map(str, arguments), "--home", str(home.path), "--json"]
    if FORKS and not (command or cwd):
        done = forked_command(words)
    else:
        line = [*(command or SOCIUM), *words]
        done = subprocess.run(
            line, capture_output=True, text=True, stdin=subprocess.DEVNULL, cwd=cwd
        )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)
