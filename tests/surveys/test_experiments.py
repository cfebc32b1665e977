"""Random assignment against effects that are known, and the games against their closed forms."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from socium.errors import SociumError
from socium.reports.report import write_report
from socium.study_state import checkpoints, editing, runs
from socium.workflows.audit import verify
from socium.workflows.examples import example
from socium.workflows.results import results

from support.custom import modelled
from support.engine import series
from support.mind import options_in
from support.studies import asking, run_branch, run_new, summary

YES_NO = ["Yes", "No"]
HIRE = {
    "id": "hire",
    "kind": "conjoint",
    "text": "Whom?",
    "attributes": {"degree": ["None", "College"], "eyes": ["Blue", "Brown", "Grey"]},
    "tasks": 3,
}
FRAMED = [
    {"id": "plan", "text": "{frame} Agree?", "options": YES_NO},
    {"id": "tea", "text": "Tea?", "options": YES_NO},
    {"id": "sure", "text": "Sure?", "options": YES_NO, "after": ["plan"]},
]
# The made-up model leans to Yes by 30 points more where it reads these words.
FRAMES = {"frame": ["Nothing is new.", "You have heard of it."]}


def experiment(*questions, size=3000, **scenario):
    spec = asking(*questions, size=size, persona=[])
    spec["scenario"] |= scenario
    return spec


def test_a_factor_is_contrasted_on_the_questions_that_it_reaches(home, people, server):
    server.jitter = 0
    run_new(home, experiment(*FRAMED, factors=FRAMES))
    plan, sure = results(home, "study").contrasts
    assert (plan.measure, sure.measure) == ("plan: Yes", "sure: Yes")
    assert plan.low < 0.3 < plan.high < plan.low + 0.08 and plan.value == pytest.approx(
        plan.b - plan.a
    )
    told = summary(home, "study", None)
    assert told.findings[0].startswith("With frame 'You have heard of it.' in place of 'Nothing")
    assert "The experiment" in Path(write_report(home, "study").path).read_text("utf-8")


def test_a_factor_that_acts_by_a_jump_is_contrasted(home, people, server):
    first = FRAMED[1] | {"jumps": [{"when": "arm == 'control'", "to": "sure"}]}
    treated = FRAMED[0] | {"text": "You have heard of it. Agree?"}
    run_new(home, experiment(first, treated, FRAMED[2], factors={"arm": ["control", "told"]}))
    [sure] = results(home, "study").contrasts
    assert sure.measure == "sure: Yes" and sure.low > 0.2


def test_a_conjoint_recovers_the_effects_that_the_model_has(home, people, server):
    server.jitter, server.weigh = 0, lambda profile: 4 if "Degree: College" in profile else 1
    run_new(home, experiment(HIRE))
    degree, *eyes = results(home, "study").contrasts
    exact = np.mean([4 / (4 + other) - 1 / (1 + other) for other in (1, 4)])
    assert degree.low < exact < degree.high and all(abs(own.value) < 0.03 for own in eyes)
    profiles = [
        f"Degree: {d}. Eyes: {e}." for d, e in itertools.product(*HIRE["attributes"].values())
    ]
    assert {tuple(options_in(p).values()) for p in server.prompts} == {
        *itertools.product(profiles, repeat=2)
    }
    assert checkpoints.request(home, "study").review.estimate.requests == len(server.prompts) == 36
    assert verify(home, "study").passed


def test_twin_profiles_are_chosen_evenly(home, people, server):
    server.jitter = 0
    rows = run_new(home, experiment(HIRE | {"tasks": None})).panel.rows(0, 0).to_pylist()
    twins = [
        r["hire"]
        for r in rows
        if all(r[f"hire_1_{n}"] == r[f"hire_2_{n}"] for n in HIRE["attributes"])
    ]
    assert twins.count("Profile 1") / len(twins) == pytest.approx(0.5, abs=0.07)


@pytest.mark.slow
def test_intervals_cover_a_vignettes_effect_though_people_are_cloned(home, people, server):
    server.jitter = server.first_letter_bonus = 0
    vignette = FRAMED[0] | {"attributes": FRAMES, "tasks": 2}
    covered = []
    for seed in range(40):
        spec = asking(vignette, size=1500, persona=["town"]) | {"run": {"steps": 1, "seed": seed}}
        run_new(home, spec, f"s{seed}")
        [found] = results(home, f"s{seed}").contrasts
        covered.append(found.low < 0.3 < found.high)
    assert found.measure == "plan: Yes" and sum(covered) >= 35


@pytest.mark.parametrize(
    ("question", "said"),
    [
        (HIRE | {"attributes": {}}, "give attributes"),
        (HIRE | {"text": "{degree}?"}, "Pipe in none"),
        (FRAMED[1] | {"attributes": FRAMES}, "write {frame} in its text"),
        (HIRE | {"attributes": {"a": ["x", "x"]}}, "a level is listed twice"),
    ],
)
def test_a_design_that_shows_nothing_is_refused(home, people, server, question, said):
    with pytest.raises(SociumError, match=re.escape(said)):
        editing.create(home, "study", experiment(question), "person")


def game(name, size=20_000, **parameters):
    study = example(name).study
    model = {key: own for key, own in study["scenario"].items() if key != "kind"}
    model["parameters"] = model["parameters"] | parameters
    return modelled(model, size, study["run"]["steps"])


def test_each_game_pays_out_what_its_rules_say():
    assert series(game("dictator", 200), "earned").tolist() == [5, 10, 15, 20, 25]
    trust = game("trust", 200)
    made = (10 + 2 * series(trust, "sent")[1::2]) / 2
    assert series(trust, "earned")[1::2] == pytest.approx(made.cumsum())
    goods = game("public_goods", 200)
    assert series(goods, "earned") == pytest.approx((20 + 0.6 * series(goods, "given")).cumsum())


def test_tit_for_tat_decays_as_its_slips_say():
    cooperating = (1 + (1 - 2 * 0.1) ** np.arange(1, 11)) / 2
    played = game("prisoners_dilemma", slips=0.1)
    assert series(played, "cooperating") == pytest.approx(cooperating, abs=0.012)
    pay = 3 * cooperating**2 + 5 * cooperating * (1 - cooperating) + (1 - cooperating) ** 2
    assert series(played, "earned")[-1] == pytest.approx(pay.sum(), rel=0.01)


@pytest.mark.parametrize("name", ["dictator", "trust", "public_goods", "prisoners_dilemma"])
def test_a_language_model_can_play_each_game_and_its_branch(home, server, name):
    chosen, run = example(name), {"steps": 4}
    behavior = {"kind": "llm", "model": "fake", "samples": 2}
    assert not editing.create(home, "plain", chosen.study | {"run": run}, "person").notes
    run_new(home, chosen.study | {"population": {"size": 9}, "run": run, "behavior": behavior})
    run_branch(home, "study", chosen.branch["at"], set=chosen.branch["set"])
    assert runs.status(home, "study").state == "done"
    assert server.prompts and not any(
        "{" in prompt or "unknown" in prompt for prompt in server.prompts
    )
