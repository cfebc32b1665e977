"""Rule replicates on one Dask worker and on two, each a process with one thread, on loopback."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from distributed import LocalCluster

from socium.home.folder import Home
from socium.study_state import checkpoints, decisions, editing, runs

REPLICATES, ROUNDS, TARGET = 8, 5, 1.6
STUDIES = {"boids": (5_000, 100), "schelling": (500_000, 30)}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def timed(kind: str, agents: int, steps: int, cluster: str | None) -> float:
    spec = {
        "population": {"size": agents},
        "scenario": {"kind": kind},
        "run": {"steps": steps, "replicates": REPLICATES},
    }
    with tempfile.TemporaryDirectory() as folder:
        ref = editing.create(home := Home(Path(folder)), "bench", spec, "person").ref
        decisions.decide(home, checkpoints.request(home, ref), True, "--yes")
        started = time.perf_counter()
        runs.run(home, ref, cluster=cluster)
        return time.perf_counter() - started


def each_study(cluster: str | None) -> list[float]:
    for kind in STUDIES:  # So that imports are not timed.
        timed(kind, 100, 2, cluster)
    return [timed(kind, *size, cluster) for kind, size in STUDIES.items()]


def on_workers(count: int) -> list[float]:
    options = {"threads_per_worker": 1, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=count, **LOOPBACK, **options) as cluster:
        return each_study(cluster.scheduler_address)


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    # The sides take turns, since a shared computer's speed drifts.
    rounds = np.array([[each_study(None), on_workers(1), on_workers(2)] for _ in range(ROUNDS)])
    print("| Scenario | Agents | Steps | No cluster | One worker | Two | Ratio | Range | Target |")
    print("|---" * 9 + "|")
    for (kind, (agents, steps)), times in zip(STUDIES.items(), rounds.T, strict=True):
        seconds, ratios = (
            " | ".join(f"{own:.1f}" for own in np.median(times, 1)),
            times[1] / times[2],
        )
        ratio = f"{np.median(ratios):.2f} | {ratios.min():.2f} to {ratios.max():.2f}"
        print(f"| {kind} | {agents:,} | {steps} | {seconds} | {ratio} | {TARGET} |")


if __name__ == "__main__":
    main()
