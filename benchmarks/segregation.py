"""Chicago's recovery from a displacement, by each rule and by a small model.

Thresholds are calibrated on the south half of the city alone. No other setting is fitted.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from real_data import DATA, a_home, finish

from socium.analysis.validation.recovery import Method, recovery
from socium.behaviors.rule import RuleBehavior
from socium.engine.step import Course
from socium.home.folder import Home
from socium.llm.checks import register
from socium.reports.validation.recovery import table
from socium.scenarios.segregation.rules import RULES
from socium.study_state.tree import Tree
from socium.study_state.versions import Version
from socium.tables.reading import read_table

FILE = DATA / "chicago" / "tracts_2010.csv"
GROUPS = ["white", "black", "hispanic", "asian"]
HOUSEHOLDS, STEPS, REPLICATES = 19_235, 15, 10
# Households see shares in tenths, so finer thresholds would act alike.
THRESHOLDS, FITTING_RUNS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6), 3
CALIBRATED, MODEL = "Calibrated thresholds", "google/flan-t5-base"

Population = dict[str, Any]


def towns(folder: Path) -> dict[str, Population]:
    """Split at the median tract's latitude. A household stands for as many people in each."""
    sheet, (header, *lines) = read_table(FILE), FILE.read_text().splitlines()
    people = sum(map(sheet.numbers, GROUPS))
    is_south = sheet.numbers("lat") <= np.median(sheet.numbers("lat"))
    found = {}
    for name, chosen in {"south": is_south, "north": ~is_south, "whole": is_south | True}.items():
        (file := folder / f"{name}.csv").write_text("\n".join([header, *np.array(lines)[chosen]]))
        size = round(HOUSEHOLDS * people[chosen].sum() / people.sum())
        found[name] = {"size": size, "tracts": {"file": str(file), "groups": GROUPS}}
    return found


def ran(home: Home, name: str, town: Population, own: dict[str, Any], **more: Any) -> Version:
    spec = {
        "population": town,
        "scenario": {"kind": "segregation", "pair": ["black", "white"], **own},
        "run": {"steps": STEPS, "replicates": REPLICATES},
    }
    finish(home, name, spec | more)
    return Tree(home).open(name)[1]


def calibrated(south: Version) -> dict[str, float]:
    """One group at a time, for the least error in tracts' make-up, on draws that no table uses."""
    simulation, errors = south.run.simulation, dict[tuple[float, ...], float]()

    def error(thresholds: dict[str, float]) -> float:
        if (key := tuple(thresholds.values())) not in errors:
            tried = replace(simulation, params=simulation.params_with({"thresholds": thresholds}))
            courses = (Course.begin(tried, REPLICATES + n) for n in range(FITTING_RUNS))
            ends = [[own.advance(RuleBehavior()) for _ in range(STEPS)][-1] for own in courses]
            errors[key] = float(np.mean([own.metrics["makeup_error"] for own in ends]))
        return errors[key]

    best, before = dict.fromkeys(GROUPS, 0.4), None
    while best != before:
        before = best
        for group in GROUPS:
            best = min((best | {group: own} for own in THRESHOLDS), key=error)
    return best


def show(title: str, versions: dict[str, Version]) -> None:
    found = {name: recovery(version.run, []) for name, version in versions.items()}
    first = next(iter(found.values()))
    methods: list[Method] = [
        first.methods[1],
        *(own.methods[0].model_copy(update={"name": name}) for name, own in found.items()),
    ]
    listing = table(first.model_copy(update={"methods": methods}), title)
    print(f"\n{title}\n")
    for row in (listing.headings, ["---"] * len(listing.headings), *listing.rows):
        print(f"| {' | '.join(row)} |", flush=True)


def show_answers(name: str, version: Version) -> None:
    """How many requests a model's run took, and how far its ratings follow the share."""
    asked = {
        own.prompt: own
        for replicate in range(REPLICATES)
        for step in range(STEPS)
        for traces in version.panel.traced(replicate, step).values()
        for own in traces["rating"].situations
    }
    means = dict[int, list[float]]()
    for prompt, own in asked.items():
        percent = int(re.findall(r"About (\d+)%", prompt)[0])
        means.setdefault(percent, []).append(float(np.dot(own.chances or [], range(1, 6))))
    calls = sum(len(own.requests) for own in asked.values())
    ratings = ", ".join(f"{np.mean(means[percent]):.2f} at {percent}%" for percent in (0, 50, 100))
    print(f"{name}: {len(asked)} situations, {calls} calls. Mean rating from 1 to 5: {ratings}.")


def main() -> None:
    if not FILE.exists():
        print(f"Skipped: there is no {FILE}.")
        return
    with a_home() as home:
        town = towns(home.path)
        thresholds = calibrated(ran(home, "south-best", town["south"], {}))
        print(f"Thresholds, from the south half: {thresholds}", flush=True)
        rules = {RULES[rule]: (rule, {"rule": rule}) for rule in RULES}
        rules[CALIBRATED] = ("calibrated", {"thresholds": thresholds})

        def by_rules(part: str) -> dict[str, Version]:
            return {
                n: ran(home, f"{part}-{key}", town[part], own) for n, (key, own) in rules.items()
            }

        show("The south half, where thresholds were fitted", by_rules("south"))
        show("The north half", by_rules("north"))
        for share, title in ((0, "Nobody displaced"), (1, "Everybody displaced")):
            some = {name: rules[name] for name in (RULES["best"], CALIBRATED)}
            versions = {
                name: ran(home, f"{key}-{share}", town["whole"], own | {"displaced": share})
                for name, (key, own) in some.items()
            }
            show(title, versions)
        ruled, modelled = by_rules("whole"), {}
        register(home, "small", None, {}, backend="embedded", model=MODEL)
        for key, calls in {"unnamed": 100, "named": 900}.items():
            asking = {"behavior": {"kind": "llm", "model": "small"}, "budget": {"calls": calls}}
            own = {"named": key == "named"}
            modelled[f"flan-t5-base, {key}"] = ran(home, key, town["whole"], own, **asking)
        show("The whole city", ruled | modelled)
        for name, version in modelled.items():
            show_answers(name, version)
    print("\nA rule should come nearer to the counts than no moves does, in indices and tracts.")


if __name__ == "__main__":
    main()
