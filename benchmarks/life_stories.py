"""Agents built from the GSS panel's answers of 2018, scored on held-out answers of 2020.

The people, items, wording and fields were fixed before any score was seen.
"""

import csv
import gzip
import json
import tempfile
from pathlib import Path
from typing import Any

from real_data import DATA, a_home, finish

from socium.analysis.estimates import Estimate
from socium.analysis.validation.individuals.answers import Persons, of_people
from socium.analysis.validation.individuals.baselines import design, with_baselines
from socium.analysis.validation.individuals.scoring import (
    COMMONEST,
    Answered,
    Scored,
    ScoredSet,
    Scorer,
)
from socium.analysis.validation.individuals.variables import variables
from socium.analysis.validation.spec import Individuals
from socium.home.folder import Home
from socium.llm.checks import register
from socium.population.importing import import_file
from socium.population.pools import Pools
from socium.reports.validation.sections import sections
from socium.schema import parse
from socium.study_state import editing
from socium.study_state.spec import assigned
from socium.study_state.tree import Tree
from socium.workflows.validation.validating import validate

PANEL = DATA / "gss" / "gss_panel_2016_2020"
MODEL, PEOPLE, ORDERS = "google/flan-t5-base", 150, 1
SPENDING = "Does the country spend too little, about right or too much on {}?"
# Each has its question, whether it is a scale, and its options by the GSS's codes.
HELD_OUT = {
    "cappun": ("Do you favor or oppose the death penalty for murder?", False, 1, "Favor|Oppose"),
    "reborn": ("Have you had a born-again experience as a Christian?", False, 1, "Yes|No"),
    "bible": (
        "What is the Bible, in your view?",
        True,
        1,
        "The literal word of God|Inspired by God, but not literal|An ancient book of fables",
    ),
    "natsoc": (SPENDING.format("Social Security"), True, 1, "Too little|About right|Too much"),
    "polviews": (
        "What are your political views?",
        True,
        1,
        "Extremely liberal|Liberal|Slightly liberal|Moderate|Slightly conservative|Conservative|"
        "Extremely conservative",
    ),
    "partyid": (
        "Which party do you identify with?",
        True,
        0,
        "Strong Democrat|Weak Democrat|Leans Democrat|Independent|Leans Republican|"
        "Weak Republican|Strong Republican",
    ),
}
DEMOGRAPHIC = {"age": "age", "sex": "sex", "race": "race", "education": "degree"}
PERSONA = {"marital_status": "marital", "work": "wrkstat", "class": "class", "religion": "relig"}
# Left out as near-duplicates of a held-out item: the vote, belief in God, fundamentalism, having
# tried to convert someone, and spending on welfare or health.
HISTORY = {
    "attend": "How often do you go to religious services?",
    "pray": "How often do you pray?",
    "abmoral": "Are you morally opposed to abortion?",
    "homosex": "Is gay sex wrong?",
    "gunlaw": "Permits for buying guns?",
    "grass": "Should marijuana be legal?",
    "natenrgy": "Spending on alternative energy?",
    "finrela": "Your family's income?",
    "vetyears": "Years in the armed forces?",
    "born": "Born in the US?",
}
# The codebook mislabels the first, and the rest are too long for a small model.
LABELS = {
    ("attend", "5"): "2-3 times a month",
    ("wrkstat", "3"): "on leave",
    ("wrkstat", "4"): "unemployed",
}
KINDS: dict[str, dict[str, Any]] = {
    "demographic": {"persona": [*DEMOGRAPHIC]},
    "persona": {"persona": [*DEMOGRAPHIC, *PERSONA]},
    "history": {
        "persona": [*DEMOGRAPHIC, *PERSONA],
        "life_story": {"fields": HISTORY, "mode": "words"},
    },
}
ITEMS = {name: {"real": f"{name}_2020", "retest": f"{name}_2018"} for name in HELD_OUT}


def import_panel(home: Home) -> None:
    """Those of 2018 who were interviewed again. Any other answer than an option is missing."""
    codebook = json.loads(Path(f"{PANEL}.codebook.json").read_text("utf-8"))

    def person(row: dict[str, str]) -> dict[str, str]:
        found = {"id": row["id_1b"]}
        for field, name in (DEMOGRAPHIC | PERSONA | {own: own for own in HISTORY}).items():
            code, labels = row[f"{name}_1b"], codebook[f"{name}_1b"].get("values", {})
            found[field] = code if name == "age" else LABELS.get((name, code), labels.get(code, ""))
        for name, (_, _, first, options) in HELD_OUT.items():
            labels = {str(code): own for code, own in enumerate(options.split("|"), first)}
            found[f"{name}_2018"] = labels.get(row[f"{name}_1b"], "")
            found[f"{name}_2020"] = labels.get(row[f"{name}_2"], "")
        return found

    with gzip.open(f"{PANEL}.csv.gz", "rt", encoding="utf-8") as stream:
        rows = csv.DictReader(stream)
        people = [person(row) for row in rows if (row["samptype"], row["panstat"]) == ("2018", "1")]
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "gss.csv")).open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(people[0]))
            writer.writeheader()
            writer.writerows(people)
        import_file(home, path, "gss", id_column="id", origin="General Social Survey (NORC)")


def study(kind: str, size: int) -> dict[str, Any]:
    questions = [
        {"id": name, "text": text, "options": options.split("|"), "ordered": ordered}
        for name, (text, ordered, _, options) in HELD_OUT.items()
    ]
    return {
        "population": {"pool": "gss", "size": size},
        "scenario": {"kind": "survey", "questions": questions},
        "behavior": {"kind": "llm", "model": "base", "orders": ORDERS} | KINDS[kind],
        "run": {"steps": 1},
    }


def regressions(home: Home, size: int) -> ScoredSet:
    """On everyone. That needs no model, so these studies are drawn and never run."""
    designs = {}
    for kind in reversed(KINDS):
        spec = assigned(study(kind, size), {"population.replace": False})
        name = editing.create(home, f"{kind}-everyone", spec, "person").ref
        version = Tree(home).open(name)[1]
        roster, persons = version.roster, Persons(version.roster)
        fields = [roster.field(field).take(persons.rows) for field in version.known_fields]
        designs[f"regression for {kind}"] = design(fields, size)
    designs[COMMONEST], items = design([], size), []
    for own in variables(parse(Individuals, {"items": ITEMS}), version.run.simulation):
        real, retest = (of_people(roster, own, again)[persons.rows] for again in (False, True))
        items.append(with_baselines(Answered(own, real, {}, retest), designs, persons.weights))
    return Scorer(persons.weights, {}, 0).set("everyone", items)


def show(scored: Scored) -> None:
    def ranged(own: Estimate | None) -> str:
        return f"{own.value:z.3f} ({own.low:z.3f} to {own.high:z.3f})" if own else ""

    print(f"\n{scored.name}: {scored.people} people, {scored.retested} with a retest\n")
    print("| Score | Method | Raw | Normalised | The first one's lead |\n|---|---|---|---|---|")
    for own in scored.scores:
        cells = own.score, own.method, *map(ranged, (own.raw, own.normalised, own.lead))
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    if not Path(f"{PANEL}.csv.gz").exists():
        print(f"Skipped: there is no {PANEL}.csv.gz.")
        return
    with a_home() as home:
        register(home, "base", None, {}, backend="embedded", model=MODEL)
        import_panel(home)
        show(regressions(home, Pools(home).open("gss").info.rows))
        for kind in KINDS:
            finish(home, kind, study(kind, PEOPLE))
        individuals = {"items": ITEMS, "beside": ["persona", "demographic"]}
        found = validate(home, "history", {"by": ["sex", "age"], "individuals": individuals})
        [scored] = found.individuals.sets
        for own in (scored, *scored.items):
            show(own)
        [section] = sections(found)
        print("", *map(" | ".join, section.tables[1].rows), "", *section.findings, sep="\n")
        print("As published, from interviews of other people: a normalised accuracy of 0.85.")


if __name__ == "__main__":
    main()
