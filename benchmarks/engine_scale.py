"""Memory at ten million agents, and how each scenario's time grows with its agents.

Memory is the peak resident size of one process that creates, reviews, approves and runs the study.
"""

import math
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rule_runs import timed_run

from socium.home.folder import Home
from socium.scenarios import CLASSICS

MANY, SIZES, STEPS = 10_000_000, (100_000, 1_000_000), 3
# A round robin is quadratic by nature, so each player has a fixed number of partners here.
PARAMS = {"axelrod": {"opponents": 4}, "sir": {"spreaders": 1000}}


def measured(kind: str, agents: int, steps: int) -> tuple[float, float]:
    """Seconds for each step, and gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = {"kind": kind, **PARAMS.get(kind, {})}
        seconds = timed_run(Home(Path(folder)), scenario, agents, steps)[0]
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds / steps, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        print(
            "| Schelling agents | Steps | Seconds a step | Peak GB | Target |\n" + "|---" * 5 + "|"
        )
        for steps in (5, 40):
            seconds, peak = fresh.submit(measured, "schelling", MANY, steps).result()
            print(f"| {MANY:,} | {steps} | {seconds:.1f} | {peak:.2f} | 4 |", flush=True)
        print(f"\n| Scenario | Seconds a step, {SIZES[0]:,} | {SIZES[1]:,} | Exponent | Peak GB |")
        print("|---|---|---|---|---|")
        for kind in CLASSICS:
            (small, _), (large, peak) = (
                fresh.submit(measured, kind, n, STEPS).result() for n in SIZES
            )
            exponent = math.log(large / small, SIZES[1] / SIZES[0])
            print(
                f"| {kind} | {small:.2f} | {large:.2f} | {exponent:.2f} | {peak:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
