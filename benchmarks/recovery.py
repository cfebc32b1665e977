"""How well calibration recovers known parameters, and how often its ranges hold them.

Each trial simulates one series on a seed of its own, and fits it with the default settings from
the middle of the bounds.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from socium.behaviors.rule import RuleBehavior
from socium.engine.step import Course
from socium.home.folder import Home
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows.calibration.calibrating import Calibration, calibrate

TRIALS, AGENTS, STEPS = 20, 2000, 16
BASS = {
    "kind": "custom",
    "agents": {"adopted": False},
    "updates": [{"when": "chance(p + q * share(adopted))", "set": {"adopted": True}}],
    "measures": {"adopted": "adopted"},
}
SIR = {"kind": "sir", "spreaders": 40, "network": {"kind": "random"}}
# The observed measures, each parameter's truth and bounds, and the noise in the data.
CASES = {
    "Bass": ("adopted", {"p": (0.02, 0, 0.2), "q": (0.3, 0, 1)}, 0),
    "Bass, with noise of 2 points": ("adopted", {"p": (0.02, 0, 0.2), "q": (0.3, 0, 1)}, 0.02),
    "`sir`": ("reach spreading", {"beta": (0.12, 0.01, 0.6), "gamma": (0.25, 0.02, 0.9)}, 0),
}


def trial(case: str, seed: int) -> list[tuple[float, bool]]:
    measures, known, noise = CASES[case]

    def spec(values: dict[str, float], seed: int) -> dict[str, object]:
        scenario = BASS | {"parameters": values} if "p" in values else SIR | values
        run = {"steps": STEPS, "seed": seed}
        return {"population": {"size": AGENTS}, "scenario": scenario, "run": run}

    with tempfile.TemporaryDirectory() as folder:
        home, random = Home(Path(folder)), np.random.default_rng(seed)
        editing.create(
            home, "truth", spec({n: own[0] for n, own in known.items()}, -seed), "person"
        )
        course = Course.begin(Tree(home).open("truth")[1].run.simulation, 0)
        steps = [course.advance(RuleBehavior()).metrics for _ in range(STEPS)]
        series = {
            name: random.normal([step[name] for step in steps], noise).clip(0, 1).tolist()
            for name in measures.split()
        }
        bounds = {name: own[1:] for name, own in known.items()}
        editing.create(
            home, "fit", spec({n: sum(b) / 2 for n, b in bounds.items()}, seed), "person"
        )
        fit = calibrate(home, "fit", Calibration(parameters=bounds, series=series), "person").fit
    pairs = zip(fit.parameters, (own[0] for own in known.values()), strict=True)
    return [(own.value, own.low <= truth <= own.high) for own, truth in pairs]


def main() -> None:
    print("| Model | Parameter | Truth | Mean fit | Its deviation | Ranges that hold the truth |")
    print("|---|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for case, (_, known, _) in CASES.items():
            found = np.array([*pool.map(trial, [case] * TRIALS, range(1, TRIALS + 1))])
            for (name, own), (values, held) in zip(
                known.items(), found.transpose(1, 2, 0), strict=True
            ):
                figures = (
                    f"{values.mean():.3g} | {values.std(ddof=1):.2g} | {held.sum():.0f} of {TRIALS}"
                )
                print(f"| {case} | {name} | {own[0]} | {figures} |", flush=True)
    print("\nTarget: ranges that hold the truth 95 times in 100.")


if __name__ == "__main__":
    main()
