"""Group agents on real page-view curves: fitted on half of the events, and scored on the rest."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from real_data import DATA, a_home, scored
from scipy.optimize import differential_evolution

from socium.analysis.validation.traffic import HALVING, CurveScore, score
from socium.behaviors.rule import RuleBehavior
from socium.engine.simulation import Simulation
from socium.engine.step import Course
from socium.home.folder import Home
from socium.llm.checks import register
from socium.scenarios.groups.spec import Factor
from socium.stats.scores import Floats
from socium.study_state import editing
from socium.study_state.spec import assigned
from socium.study_state.tree import Tree
from socium.tables.reading import read_table

FILE = DATA / "event_traffic" / "wikipedia_views_around_deaths.csv.gz"
SEED, DAYS, REPLICATES, MODEL_EVENTS = 12, 7, 3, 6
BOUNDS = {
    "follow_up": (0, 1.5),
    "contagion": (0, 1),
    "arousal": (0, 1),
    "recall": (0, 1),
    "fading": (0, 1),
    "forgetting": (0, 1),
}
AFTER = np.arange(1, DAYS + 1)
DECAYS: dict[str, Callable[[Floats], Floats]] = {
    "Exponential decay, fitted": lambda p: p[0] * np.exp(-p[1] * (AFTER - 1)),
    "Power-law decay, fitted": lambda p: p[0] * AFTER ** -p[1],
}


@dataclass(frozen=True)
class Event:
    name: str
    usual: float
    opening: float
    later: Floats
    """Only scores, and the fit on the other half, read these."""

    def along(self, shape: Floats) -> Floats:
        return self.usual + (self.opening - self.usual) * shape


def halves(opening_day: int) -> tuple[list[Event], list[Event]]:
    """Days count from the death. The usual views are the median of the fortnight before it."""
    sheet = read_table(FILE)
    names, days, views = np.array(sheet.text("article")), *map(sheet.numbers, ("day", "views"))
    events = []
    for name in np.random.default_rng(SEED).permutation(np.unique(names)):
        of_day = dict(zip(days[names == name], views[names == name], strict=True))
        opening, usual = of_day[opening_day], np.median([of_day[-n] for n in range(1, 15)])
        later = np.array([of_day[opening_day + n] for n in AFTER])
        events.append(Event(name.replace("_", " "), float(min(usual, opening)), opening, later))
    return events[: len(events) // 2], events[len(events) // 2 :]


def study(event: Event, **scenario: Any) -> dict[str, Any]:
    groups = {
        "by": ["education", "age_group"],
        "characters": {"18-29": "susceptible", "65+": "calm"},
    }
    told = {
        "event": f"{event.name} has died.",
        "opening_views": event.opening,
        "usual_views": event.usual,
        "tone": {"sadness": 0.7, "pessimism": 0.3},
        "memory": DAYS,
    }
    return {
        "population": {"targets": "us-adults", "groups": groups},
        "scenario": {"kind": "groups", **told, **scenario},
        "validation": {"traffic": {"real": {"views": event.later.tolist()}}},
        "run": {"steps": DAYS, "replicates": REPLICATES},
    }


def shape(simulation: Simulation, **settings: Any) -> Floats:
    """The rule reads no text, so its attention takes one course for every event."""
    params = simulation.params_with(settings | {"opening_views": 1, "usual_views": 0})
    courses = [Course.begin(replace(simulation, params=params), n) for n in range(REPLICATES)]
    views = [[own.advance(RuleBehavior()).metrics["views"] for _ in AFTER] for own in courses]
    return np.mean(views, axis=0)


def fitted(
    events: Sequence[Event], shape_at: Callable[[Floats], Floats], bounds: Sequence[Any]
) -> Floats:
    def error(point: Floats) -> float:
        own = shape_at(point)
        return float(np.mean([np.abs(e.along(own) / e.later - 1) for e in events]))

    found = differential_evolution(error, bounds, rng=SEED, popsize=6, maxiter=40, polish=False)
    print(f"Fitted {found.x.round(3).tolist()}, with a MAPE of {found.fun:.1%} there.", flush=True)
    return np.asarray(found.x)


def of_shape(events: Sequence[Event], own: Floats) -> list[CurveScore]:
    return [score("", event.along(own), event.later) for event in events]


def of_studies(home: Home, prefix: str, specs: Sequence[Any]) -> dict[str, list[CurveScore]]:
    """Each method's scores, as `socium validate` gives them."""
    found: dict[str, list[CurveScore]] = {}
    for number, spec in enumerate(specs):
        traffic = scored(home, f"{prefix}-{number}", spec).traffic
        assert traffic
        for own in traffic.curves[0].scores:
            found.setdefault(own.method, []).append(own)
    return found


def show(title: str, methods: dict[str, list[CurveScore]], rival: str) -> None:
    print(f"\n{title}\n\n| Method | MAPE | Less the power law's (95%) | Median | DTW | Of shapes |")
    print("|---" * 6 + "|")
    theirs = np.array([own.mape for own in methods[rival]])
    picks = np.random.default_rng(SEED).integers(len(theirs), size=(10_000, len(theirs)))
    for name, scores in methods.items():
        mapes = np.array([own.mape for own in scores])
        low, high = 100 * np.quantile((mapes - theirs)[picks].mean(axis=1), [0.025, 0.975])
        dtw, of_shapes = np.mean([(own.dtw, own.dtw_of_shape) for own in scores], axis=0)
        gap = f"{low:+.1f} to {high:+.1f}" * (name != rival)
        print(
            f"| {name} | {mapes.mean():.1%} | {gap} | {np.median(mapes):.1%} | {dtw:,.0f} | "
            f"{of_shapes:.2f} |",
            flush=True,
        )


def measure(home: Home, opening_day: int, with_model: bool) -> None:
    known, unseen = halves(opening_day)
    name = editing.create(home, f"fit-{opening_day}", study(known[0]), "person").ref
    simulation = Tree(home).open(name)[1].run.simulation

    def settings(point: Floats) -> dict[str, float]:
        return dict(zip(BOUNDS, point.tolist(), strict=True))

    best = settings(fitted(known, lambda p: shape(simulation, **settings(p)), [*BOUNDS.values()]))
    ruled = of_studies(home, f"rule-{opening_day}", [study(event, **best) for event in unseen])
    methods = {"Group agents, by rule, fitted": ruled["simulation"]}
    for label, decay in DECAYS.items():
        methods[label] = of_shape(unseen, decay(fitted(known, decay, [(0, 3), (0, 3)])))
    methods["Halving each day"], rival = ruled[HALVING], list(DECAYS)[-1]
    ablated = {
        f"Without {factor}": of_shape(unseen, shape(simulation, **best, without=[factor]))
        for factor in get_args(Factor)
    }
    days = f"Days {opening_day + 1} to {opening_day + DAYS}"
    show(f"{days}, {len(unseen)} events", methods | ablated, rival)
    if not with_model:
        return
    register(home, "base", None, {}, backend="embedded", model="google/flan-t5-base")
    # A request takes over a second, so one group sees one order of the options, for a few events.
    (everyone := home.path / "everyone.csv").write_text("group,population\nAdults,250000000\n")
    asking = {
        "behavior": {"kind": "llm", "model": "base", "orders": 1},
        "scenario.answers": "scales",
        "population": {"groups": {"file": str(everyone)}},
        "run.replicates": 1,
    }
    started, few = time.process_time(), unseen[:MODEL_EVENTS]
    asked = of_studies(home, "model", [assigned(study(event, **best), asking) for event in few])
    methods = {name: scores[: len(few)] for name, scores in methods.items()}
    methods["Group agents, by flan-t5-base"] = asked["simulation"]
    show(f"{days}, {len(few)} events ({time.process_time() - started:.0f} s)", methods, rival)


def main() -> None:
    if not FILE.exists():
        print(f"Skipped: there is no {FILE}.")
        return
    with a_home() as home:
        # Some deaths became known only a day later, so each day is tried as the opening one.
        measure(home, 0, with_model=False)
        measure(home, 1, with_model=True)
    print("\nTarget: a lower MAPE than the power law's. As published, on other events: 16.48%.")


if __name__ == "__main__":
    main()
