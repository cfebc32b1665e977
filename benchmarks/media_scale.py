"""A step of a vast crowd, against a bare sparse product and a Parquet write of the same panel."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from socium.home.folder import Home
from socium.study_state import checkpoints, decisions, editing, runs
from socium.study_state.tree import Tree

STEPS, DEGREE, CORE = 11, 20, 300
CLAIM = {"claims": [{"id": "rumour", "text": "A made-up claim."}]}
CASES = [
    (250_000, {}),
    (500_000, {}),
    (1_000_000, {}),
    (1_000_000, CLAIM | {"mirror": "two_way", "ranker": "popular"}),
    *(
        (1_000_000, {"opinions": rule})
        for rule in ("hegselmann_krause", "relative_agreement", "social_judgement", "lorenz")
    ),
]


def measure(size: int, settings: dict[str, object]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        home, stored = Home(Path(folder)), list[float]()
        network = {"kind": "followers", "degree": DEGREE}
        scenario = {"kind": "media", "network": network, "core": {"count": CORE}} | settings
        spec = {"population": {"size": size + CORE}, "scenario": scenario, "run": {"steps": STEPS}}
        editing.create(home, "crowd", spec, "person")
        decisions.decide(home, checkpoints.request(home, "crowd"), True, "--yes")
        runs.run(home, "crowd", runs.Listener(on_step=lambda: stored.append(time.perf_counter())))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        # Steps are stored a little behind, so the last two are heard of together.
        ours = (stored[-3] - stored[0]) / (STEPS - 3)
        version = Tree(home).open("crowd")[1]
        rows, links = version.panel.rows(0, STEPS - 1), version.run.simulation.network(0).links
        matrix, bare = csr_array((np.ones(len(links[0])), links[::-1])), []
        for _ in range(7):
            began = time.perf_counter()
            matrix @ rows["attitude"].to_numpy()
            pq.write_table(rows, Path(folder, "bare.parquet"))
            bare.append(time.perf_counter() - began)
    what = ", ".join(str(own) if key != "claims" else "a claim" for key, own in settings.items())
    edges, floor = matrix.nnz, np.median(bare)
    figures = (
        f"{ours:.3f} | {1e9 * ours / edges:.1f} | {floor:.3f} | {ours / floor:.1f} | {peak:.1f}"
    )
    return f"| {size:,} | {edges:,} | {what or 'bounded_confidence'} | {figures} |"


def main() -> None:
    if sys.argv[1:]:
        print(measure(*json.loads(sys.argv[1])), flush=True)
        return
    print(
        "| Crowd | Follows | Settings | Seconds a step | Nanoseconds a follow | Bare | Ratio | GB |"
    )
    print("|---" * 8 + "|", flush=True)
    for case in CASES:  # Each in a process of its own, for its peak of memory.
        subprocess.run([sys.executable, __file__, json.dumps(case)], check=True)
    print("\nTargets: a ratio of 5 at most, 4 GB, and time that is linear in follows.")


if __name__ == "__main__":
    main()
