"""A timed run of a rule study, for the engine's benchmarks."""

import time
from itertools import count
from typing import Any

from socium.home.folder import Home
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

_numbers = count()


def finish(home: Home, ref: str) -> tuple[float, Version]:
    decisions.decide(home, checkpoints.request(home, ref), True, "--yes")
    started = time.perf_counter()
    runs.run(home, ref)
    return time.perf_counter() - started, Tree(home).open(ref)[1]


def timed_run(
    home: Home, scenario: dict[str, Any], agents: int, steps: int
) -> tuple[float, Version]:
    spec = {"population": {"size": agents}, "scenario": scenario, "run": {"steps": steps}}
    return finish(home, editing.create(home, f"bench{next(_numbers)}", spec, "person").ref)


def stored_bytes(version: Version) -> int:
    return sum(
        p.stat().st_size for p in version.home.run_folder(version.key).rglob("*") if p.is_file()
    )
