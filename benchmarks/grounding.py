"""The default embedded model with and without a prior, on held-out CES and ANES respondents.

Then how often corrected intervals hold the CES's own figure, when the model is biased on purpose.
"""

import numpy as np
from ppi_py import ppi_mean_ci
from real_data import a_home, imported, scored

from socium.analysis.validation.chances import (
    MODEL,
    OVERALL,
    PRIOR,
    REGRESSION,
    SIMULATION,
    UNIFORM,
)
from socium.home.folder import Home
from socium.population.pools import Pools
from socium.reports.validation.answers import mean_errors
from socium.stats.powered import powered_mean
from socium.tables.columns import column, encode

FIELDS = ["party", "education", "sex"]
SPENDING = "Should the federal government's spending on {} go up, go down or stay as it is?"
ANES = {
    "V201343": "What is your view of executing people who are convicted of murder?",
    "V201412": "What is your view of laws against refusing someone a job for being gay?",
    "V201415": "May same-sex couples adopt children, in your opinion?",
    "V201409": "Which rule should hold for transgender people in public bathrooms?",
    "V201406": "A wedding business objects to same-sex marriage on religious grounds. Your view?",
    "V201300": SPENDING.format("Social Security"),
    "V201303": SPENDING.format("state schools"),
    "V201306": SPENDING.format("guarding the border"),
    "V201312": SPENDING.format("welfare"),
    "V201321": SPENDING.format("the environment"),
}
SAMPLES, ANSWERS, OTHERS = 1000, 300, 5000


def compare(home: Home, pool: str, texts: dict[str, str], size: int) -> None:
    fields = Pools(home).open(pool).fields
    questions = [
        {"id": name, "text": text, "options": fields[name].levels, "actual": name}
        for name, text in texts.items()
    ]
    found = {}
    for use in ("blend", "context"):
        prior = {"pool": pool, "by": FIELDS, "use": use}
        spec = {
            "population": {"pool": pool, "size": size},
            "scenario": {"kind": "survey", "questions": questions},
            "behavior": {"kind": "llm", "persona": FIELDS, "prior": prior},
            "run": {"steps": 1},
        }
        found[use] = scored(home, f"{pool}-{use}", spec).questions
    errors, told = (mean_errors(own) for own in found.values())
    blend = found["blend"]
    figures = [
        *(errors[name] for name in (MODEL, SIMULATION)),
        told[SIMULATION],
        *(errors[name] for name in (PRIOR, REGRESSION, OVERALL, UNIFORM)),
        np.mean([own.noise for own in blend]),
    ]
    weights, helped = [own.weight for own in blend], sum(own.adds.low > 0 for own in blend)
    shown = " | ".join(f"{figure:.4f}" for figure in figures)
    print(
        f"| {pool} | {max(own.people for own in blend):,} | {shown}"
        f" | {min(weights):.2f} to {max(weights):.2f} | {helped} of {len(blend)} |",
        flush=True,
    )


def coverage(home: Home) -> None:
    """The made-up model knows the party, and overstates support by about 20 points."""
    people = Pools(home).open("ces").read(["party", "CC16_330d"])
    party, answer = (encode(column(people, name))[0] for name in people.column_names)
    real, said = (answer[answer >= 0] == 0) * 1.0, 0.99 - 0.05 * party[answer >= 0].clip(0)
    random, held, raw, apart = np.random.default_rng(1), 0, 0, 0.0
    for _ in range(SAMPLES):
        asked, rest = (random.integers(len(real), size=count) for count in (ANSWERS, OTHERS))
        sides = real[asked], said[asked], np.ones(ANSWERS), said[rest], np.ones(OTHERS)
        _, low, high = powered_mean(*sides).mean
        theirs = np.ravel(ppi_mean_ci(real[asked], said[asked], said[rest], alpha=0.05))
        held, apart = held + (low <= real.mean() <= high), max(apart, *abs(theirs - (low, high)))
        raw += abs(said[rest].mean() - real.mean()) <= 1.96 * said[rest].std() / OTHERS**0.5
    print("\n| Truth | Model | Its intervals hold | Corrected ones | Furthest from ppi-python |")
    print("|---" * 5 + "|")
    shares = real.mean(), said.mean(), raw / SAMPLES, held / SAMPLES
    print(f"| {' | '.join(f'{own:.1%}' for own in shares)} | {apart:.4f} |")


def main() -> None:
    with a_home() as home:
        print(
            "| Survey | Held out | Model | Blend | Context | Prior | Regression | Overall | Even "
            "| Noise | Model's weight | It adds on |\n" + "|---" * 12 + "|"
        )
        if has_ces := imported(home, "ces", "ces/ces2016", preset="ces"):
            fields = Pools(home).open("ces").fields.values()
            compare(
                home, "ces", {f.name: f.description for f in fields if "CC16" in f.name}, 20_000
            )
        if imported(home, "anes", "anes/anes2020", preset="anes", weight_column="weight_pre"):
            compare(home, "anes", ANES, 3000)
        print("\nTarget: at most half the model's error, and within 0.005 of the regression's.")
        if has_ces:
            coverage(home)
            print("\nTarget: corrected intervals that hold 93% to 97% of the time.")


if __name__ == "__main__":
    main()
