"""The car market against German registrations: nowcasts of each drive type's share, and a branch.

The rule's four numbers were chosen on July 2019 to December 2022 alone, by `settle`. With
CARS_MODEL=0, the 270 calls to flan-t5-base are left out.
"""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from real_data import DATA, a_home, finish
from scipy.special import softmax

from socium.home.folder import Home
from socium.llm.checks import register
from socium.scenarios.cars import demand
from socium.scenarios.cars.record import Record
from socium.scenarios.cars.spec import CarsParams
from socium.signals.digesting import freeze
from socium.signals.imported.options import TableOptions
from socium.signals.importing import import_file, import_sample
from socium.signals.spec import DataSpec
from socium.stats.intervals import replicate_mean
from socium.study_state import editing
from socium.study_state.spec import assigned
from socium.study_state.tree import Tree
from socium.workflows.examples import example
from socium.workflows.validation.validating import validate

FILE = DATA / "germany_cars" / "germany_carsales_monthly.csv"
SETTLED = {"sensitivity": 0.2, "rush": 0.5, "smoothing": 0.85, "season": 0.25}
GRID = {
    "sensitivity": [0, 0.04, 0.08, 0.12, 0.16, 0.2, 0.24, 0.32],
    "rush": [0, 0.25, 0.5, 1, 2],
    "smoothing": [0.5, 0.7, 0.85, 1],
    "season": [0, 0.25, 0.5, 0.75, 1],
}
EARLIER_MONTHS = 42
SERIES = {
    "Battery electric": "Battery electric",
    "Plug-in hybrid": "Plugin hybrid",
    "Hybrid": "Non-plugin hybrid",
    "Petrol": "Petrol",
    "Diesel": "Diesel",
}
TARGETS = [
    {"measure": f"share: {option}", "source": "kba", "series": series, "scale": 100}
    for option, series in SERIES.items()
]


RULE = assigned(
    example("cars:germany").study,
    {
        **{f"scenario.{name}": value for name, value in SETTLED.items()},
        "validation.backtest": {"targets": TARGETS, "anchor": "none", "split": "2023-01"},
    },
)
# The model's shares are tied to nothing, so the backtest anchors them. 2022 trains that anchor.
MODEL = assigned(
    RULE,
    {
        "behavior": {"kind": "llm", "model": "base", "orders": 2},
        "data.start": "2022-01-10",
        "run": {"steps": 55, "replicates": 1},
        "validation.backtest.anchor": "fitted",
    },
)
KEEP = {"set": example("cars").branch["set"]}


def settle(home: Home) -> list[float]:
    """Prints the best of GRID on the earlier months. Gives the 95% range of its sensitivity."""
    bundle = freeze(home, DataSpec(**RULE["data"]), EARLIER_MONTHS + 1)
    given = CarsParams(**{key: own for key, own in RULE["scenario"].items() if key != "kind"})
    *origins, last = [Record(given, briefing) for briefing in bundle.steps]
    known = [own.shares() for own in (*origins, last)]
    real = np.array([later[own.month] for own, later in zip(origins, known[1:], strict=True)])
    part = np.array([1 - float(given.companies), float(given.companies)])
    buyers = demand.Buyers(np.array([False, True]), np.full(2, given.distance), part)

    def tried() -> Iterator[tuple[dict[str, Any], Any]]:
        for sensitivity, rush in itertools.product(GRID["sensitivity"], GRID["rush"]):
            params = given.model_copy(update={"sensitivity": sensitivity, "rush": rush})
            pasts = [
                {m: demand.implied(params, own.offer(m), buyers, sold) for m, sold in past.items()}
                for own, past in zip(origins, known, strict=False)
            ]
            money = [
                demand.worth(params, own.offer(own.month), buyers.company, buyers.distance)
                for own in origins
            ]
            for smoothing, season in itertools.product(GRID["smoothing"], GRID["season"]):
                params = params.model_copy(update={"smoothing": smoothing, "season": season})
                shares = [
                    part @ softmax(demand.expected(params, past, own.month) + worth, axis=1)
                    for own, past, worth in zip(origins, pasts, money, strict=True)
                ]
                yield params.model_dump(include={*GRID}), 100 * np.abs(shares - real).mean(axis=1)

    candidates, errors = zip(*tried(), strict=True)
    errors = np.array(errors)
    best = int(errors.mean(axis=1).argmin())
    print(f"Best on the earlier months: {candidates[best]}, MAE {errors[best].mean():.3f}")
    starts = np.random.default_rng(0).integers(EARLIER_MONTHS, size=(1000, EARLIER_MONTHS // 3))
    blocks = (starts[..., None] + np.arange(3)).reshape(1000, -1) % EARLIER_MONTHS
    chosen = [candidates[errors[:, own].mean(axis=1).argmin()]["sensitivity"] for own in blocks]
    bounds = np.quantile(chosen, [0.025, 0.975], method="nearest").tolist()
    print(f"Over resamples of those months, the best sensitivity runs from {bounds}.\n")
    return bounds


def backtest(home: Home, name: str, spec: dict[str, Any]) -> None:
    finish(home, name, spec)
    found = validate(home, f"{name}@v1", {}).backtest
    assert found
    for target in found.targets:
        for span in target.spans:
            print(f"{name}, {target.official}: {span.name}, {span.first} to {span.last}")
            for own in span.scores:
                cells = [own.rmse, own.direction, own.coverage]
                print(
                    f"| {own.method} | {own.periods} | {_interval(own.mae)} | "
                    + " | ".join("" if cell is None else f"{cell:.2f}" for cell in cells)
                    + f" | {_interval(own.lead)} | {'' if own.p is None else f'{own.p:.3f}'} |"
                )
        later = [own for own in target.nowcasts if own.period >= "2023" and own.real is not None]
        for own in sorted(later, key=lambda own: -abs(own.real - own.last))[:6]:
            ours = own.predicted["simulation"]
            print(f"{own.period}: real {own.real:.1f}, last {own.last:.1f}, ours {ours:.1f}")
        print()


def branch(home: Home, name: str, spec: dict[str, Any]) -> None:
    """Private buyers keep their subsidy through 2024."""
    spec = assigned(spec, {"data.start": "2022-01-10", "run.steps": 36, "validation": None})
    finish(home, name, spec)
    if len(Tree(home).nodes(name)) == 1:
        editing.branch(home, f"{name}@v1", 24, KEEP, "person")
        finish(home, name, spec)
    arms = [Tree(home).open(f"{name}@v{number}")[1] for number in (1, 2)]
    for option in SERIES:
        without, kept = (
            np.array(
                [
                    np.mean(
                        [100 * step[f"share: {option}"] for step in arm.panel.series(r, 36)[24:]]
                    )
                    for r in range(arm.spec.run.replicates)
                ]
            )
            for arm in arms
        )
        effect = _interval(replicate_mean(kept - without))
        print(f"{name}, {option} in 2024: {without.mean():.2f} without, effect {effect}")
    print()


def _interval(own: Any) -> str:
    if own is None or own.value is None:
        return ""
    return f"{own.value:.2f}" + ("" if own.low is None else f" ({own.low:.2f} to {own.high:.2f})")


def main() -> None:
    if not FILE.exists():
        print(f"Skipped: there is no {FILE}.")
        return
    with a_home() as home:
        import_file(home, FILE, "kba", TableOptions(delay=7, shares=True))
        import_sample(home, "germany-subsidies")
        low, high = settle(home)
        backtest(home, "rule", RULE)
        blind = {"scenario.sensitivity": 0, "validation.backtest.targets": TARGETS[:2]}
        backtest(home, "blind", assigned(RULE, blind))
        for name, change in {
            "kept": {},
            "kept-low": {"scenario.sensitivity": low},
            "kept-high": {"scenario.sensitivity": high},
            "kept-alone": {"scenario.peers": 0},
        }.items():
            branch(home, name, assigned(RULE, change))
        checked = {"backtest": {"targets": TARGETS[:1], "check": True}}
        found = validate(home, "rule@v1", checked).backtest
        print(f"Scrambling the future changes an origin: {found and found.leaks}.\n")
        if os.environ.get("CARS_MODEL") != "0":
            register(home, "base", None, {}, backend="embedded", model="google/flan-t5-base")
            backtest(home, "model", MODEL)
            branch(home, "kept-model", MODEL)
    print("\nTarget: a lower MAE than persistence in the later months.")


if __name__ == "__main__":
    main()
