"""The built-in `sir` against the same model written as a spec, over whole approved runs.

Both have the same states, decisions, observations and measures, and store every step.
"""

import statistics
import tempfile
from pathlib import Path

from rule_runs import timed_run

from socium.home.folder import Home

AGENTS, STEPS, RUNS, TARGET = 1_000_000, 30, 3, 2
SETTINGS = {"beta": 0.54, "gamma": 0.25, "spreaders": 1000}
WRITTEN = {
    "kind": "custom",
    "parameters": SETTINGS,
    "agents": {
        "spread": "pick(spreaders)",
        "status": {
            "options": ["susceptible", "spreading", "recovered"],
            "start": "spreading if spread else susceptible",
        },
    },
    "network": {"kind": "small_world"},
    "observes": {
        "status": None,
        "tellers": "count(status == spreading, among=neighbours)",
        "stopped": "count(status == recovered, among=neighbours)",
        "contacts": "count(among=neighbours)",
    },
    "acting": "status == spreading or (status == susceptible and tellers > 0)",
    "actions": {
        "talk": {
            "question": "Do you pass the rumour on?",
            "rule": "chance(1 - gamma if status == spreading else 1 - (1 - beta) ** tellers)",
        }
    },
    "updates": [
        {"when": "status == spreading and not talk", "set": {"status": "recovered"}},
        {"when": "talk", "set": {"status": "spreading", "spread": True}},
    ],
    "measures": {"reach": "spread", "spreading": {"of": "status == spreading", "over": ["peak"]}},
}


def main() -> None:
    seconds, reach = {"sir": [], "custom": []}, {}
    for _ in range(RUNS):
        for scenario in ({"kind": "sir", **SETTINGS}, WRITTEN):
            with tempfile.TemporaryDirectory() as folder:
                taken, version = timed_run(Home(Path(folder)), scenario, AGENTS, STEPS)
                reach[scenario["kind"]] = version.panel.record(0, STEPS - 1).metrics["reach"]
            seconds[scenario["kind"]].append(taken)
    built_in, written = (statistics.median(own) for own in seconds.values())
    print("| Agents | Steps | Built in, s | As a spec, s | Ratio | Target | Reach of each |")
    print("|---|---|---|---|---|---|---|")
    figures = f"{built_in:.2f} | {written:.2f} | {written / built_in:.2f} | {TARGET}"
    print(f"| {AGENTS:,} | {STEPS} | {figures} | {reach['sir']:.4f}, {reach['custom']:.4f} |")


if __name__ == "__main__":
    main()
