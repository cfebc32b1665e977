"""How often an effect's 95% interval covers the truth, and how many replicates pairing saves.

The first effect has a closed form. For the others, the truth is the mean of all their replicates.
Nothing is stored: the runs use the engine's own step, and the intervals its own estimator.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from socium.analysis.estimates import over_replicates
from socium.behaviors.rule import RuleBehavior
from socium.engine.measures import endpoints
from socium.engine.step import Course
from socium.home.folder import Home
from socium.scenarios import CLASSICS
from socium.stats.intervals import Floats, pairing_gain
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows.examples import example

TRIALS, REPLICATES, FOR_PAIRING = 2000, 10, 60
RING = {"kind": "sir", "network": {"degree": 4, "rewire": 0}, "spreaders": 30, "beta": 0.3}
_TELLERS = np.arange(5)
RING_EFFECT = 0.85 * hypergeom(199, 30, 4).pmf(_TELLERS) @ (0.7**_TELLERS - 0.4**_TELLERS)
# Its name, scenario, agents, steps, the intervention, and the effect if it is known.
COVERED = [
    ("sir on a ring, one step", RING, 200, 1, {"at": 0, "set": {"beta": 0.6}}, RING_EFFECT),
    ("schelling", {"kind": "schelling"}, 200, 6, {"at": 1, "set": {"threshold": 0.25}}, None),
    (
        "sir from one spreader",
        {"kind": "sir", "beta": 0.15},
        200,
        8,
        {"at": 2, "set": {"beta": 0.1}},
        None,
    ),
]


def arms(spec: dict[str, Any], change: dict[str, Any], replicates: int) -> tuple[str, Floats]:
    """The first endpoint's name, and its value in each replicate without and with the change."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        for name, changes in (("control", []), ("treated", [change])):
            editing.create(home, name, spec | {"interventions": changes}, "person")
            simulation = Tree(home).open(name)[1].run.simulation
            end = endpoints(simulation.scenario_at(0).measures())[0]
            for replicate in range(replicates):
                course, steps = Course.begin(simulation, replicate), range(simulation.steps)
                found.append(end.of([course.advance(RuleBehavior()).metrics for _ in steps]))
    return end.name, np.reshape(found, (2, replicates))


def coverage(case: tuple[Any, ...]) -> str:
    name, scenario, agents, steps, change, truth = case
    spec = {"population": {"size": agents}, "scenario": scenario, "run": {"steps": steps}}
    end, (a, b) = arms(spec, change, TRIALS * REPLICATES)
    truth = (b - a).mean() if truth is None else truth
    found = map(over_replicates, (b - a).reshape(TRIALS, REPLICATES))
    covered = np.mean([m.low is not None and m.low <= truth <= m.high for m in found])
    return f"| {name} | {end} | {truth:+.4f} | {covered:.1%} | {pairing_gain(a, b):.1f} |"


def pairing(kind: str) -> str:
    chosen = example(kind)
    change = {key: value for key, value in chosen.branch.items() if key != "reason"}
    end, (a, b) = arms(chosen.study, change, FOR_PAIRING)
    return f"| {kind} | {end} | {(b - a).mean():+.3g} | {pairing_gain(a, b):.1f} |"


def main() -> None:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        covered, paired = pool.map(coverage, COVERED), pool.map(pairing, CLASSICS)
        print("| Model | Endpoint | Effect | Covered | Pairing |\n|---|---|---|---|---|")
        print(*covered, "\nTarget: 93% to 97% covered.", sep="\n")
        print("\n| Example | Endpoint | Effect | Pairing |\n|---|---|---|---|")
        print(*paired, sep="\n")


if __name__ == "__main__":
    main()
