"""Agent-steps per second against Mesa and SocioVerse2, and the bytes that a step takes.

Socium is timed over a whole approved run, with its set-up, and with every step synced to disk. A
peer is timed over its step loop alone, once, and Socium gives the median of seven. The peers need
Python 3.12 or later: SOCIUM_PEERS_PYTHON names an interpreter that has peers/requirements.txt.
"""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from rule_runs import stored_bytes, timed_run

from socium.home.folder import Home

RING = {"kind": "hegselmann_krause", "network": {"kind": "small_world", "degree": 2, "rewire": 0}}
# The model, its scenario, agents and steps, the peer with its script and options, and the target.
CASES = [
    ("Schelling", {"kind": "schelling"}, 100_000, 20, "Mesa", ["mesa_schelling.py"], 50),
    ("Boids", {"kind": "boids"}, 10_000, 10, "Mesa as shipped", ["mesa_boids.py", "--shipped"], 50),
    ("Boids", {"kind": "boids"}, 10_000, 10, "Mesa, tuned by us", ["mesa_boids.py"], 50),
    ("Opinions on a ring", RING, 10_000, 20, "SocioVerse2", ["socioverse_opinion.py"], 1000),
]
OUR_RUNS = 7


def peer_rate(script: str, *options: str, agents: int, steps: int) -> float:
    path = Path(__file__).parent / "peers" / script
    command = [os.environ["SOCIUM_PEERS_PYTHON"], str(path), str(agents), str(steps), *options]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return float(found["agents"] * found["steps"] / found["seconds"])


def main() -> None:
    print("| Model | Agents | Steps | Socium | Against | Its rate | Ratio | Target | Bytes |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name, scenario, agents, steps, peer, command, target in CASES:
        with tempfile.TemporaryDirectory() as folder:
            runs = [timed_run(Home(Path(folder)), scenario, agents, steps) for _ in range(OUR_RUNS)]
            size = stored_bytes(runs[0][1]) / agents / steps
        ours = agents * steps / statistics.median(seconds for seconds, _ in runs)
        theirs = peer_rate(*command, agents=agents, steps=steps)
        figures = f"{ours:,.0f} | {peer} | {theirs:,.0f} | {ours / theirs:,.0f} | {target:,}"
        print(f"| {name} | {agents:,} | {steps} | {figures} | {size:.1f} |", flush=True)


if __name__ == "__main__":
    main()
