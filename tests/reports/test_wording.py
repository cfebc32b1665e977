"""Figures and findings as a reader meets them."""

import pytest

from socium.analysis.effects import Effect
from socium.reports import wording
from socium.reports.reading import read
from socium.reports.report import write_report
from socium.study_state import editing
from socium.workflows.examples import create_from_example

from support.papers import Page
from support.studies import asking, finish, run_branch, run_new, town


@pytest.mark.parametrize(
    ("share", "level", "bounds", "said"),
    [
        (
            False,
            106.7479343,
            (4e-8, 6e-8),
            ["106.748", "+4.0e\u22128 to +6.0e\u22128"],
        ),
        (False, 5.8, (0.04, 1.3), ["5.8", "+0.04 to +1.30"]),
        (True, 0.000213, (0.00002, 0.00011), ["0.021%", "+0.002 to +0.011"]),
        (True, 0.005, (0.0004, 0.0012), ["0.5%", "+0.04 to +0.12"]),
        (False, -0.5, (-0.21, 0.034), ["\N{MINUS SIGN}0.50", "\N{MINUS SIGN}0.21 to +0.03"]),
        (True, 0.526, (0.0138, 0.0144), ["52.6%", "+1.38 to +1.44"]),
        (True, 0.526, (0.012, 0.016), ["52.6%", "+1.2 to +1.6"]),
    ],
)
def test_a_figure_has_the_digits_that_its_interval_calls_for(share, level, bounds, said):
    low, high = bounds
    place = {"measure": "m", "step": 0, "group": "everyone", "share": share}
    effect = Effect(**place, a=level, b=level, value=(low + high) / 2, low=low, high=high)
    assert [wording.level(effect, effect.a), wording.difference_interval(effect)] == said


def test_findings_are_about_the_planned_endpoint_alone(home):
    run_new(home, town(plan={"measures": ["like_share (mean)"]}))
    [finding] = read(home, "study", None, None).findings
    assert ", averaged over the run, was" in finding


def test_an_effect_with_no_spread_is_said_to_hold_in_every_replicate(home):
    scenario = {
        "kind": "custom",
        "parameters": {"gift": 1},
        "agents": {"got": 0},
        "updates": [{"set": {"got": "gift"}}],
        "measures": {"mean_got": "got"},
    }
    run_new(home, town(scenario=scenario, run={"steps": 2, "replicates": 3}))
    run_branch(home, "study", 1, set={"gift": 3})
    assert read(home, "study", None, None).findings[0].endswith("+2 in each of 3 replicates.")


def test_a_report_warns_of_made_up_people_and_signals(home):
    create_from_example(home, "firms", "pmi", "person")
    small = {"run.steps": 2, "run.replicates": 1, "validation": None}
    editing.edit(home, "firms", "person", changes=small)
    finish(home, "firms")
    text = Page.of(write_report(home, "firms")).text
    assert "about the world: the pool made-up-factories, the source made-up-industry" in text
    assert text.count("is drawn twice") == 1 and "300 distinct firms" in text


def test_a_matrix_and_repeated_options_are_given_once(home, people, server):
    scale = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
    rows = {"a": "Fairs are fun.", "b": "Fairs are dear."}
    matrix = {"id": "view", "kind": "matrix", "text": "Do you agree?", "rows": rows}
    single = {"id": "last", "text": "Hold one?"}
    run_new(home, asking(*(own | {"options": scale} for own in (matrix, single)), size=40))
    text = Page.of(write_report(home, "study")).text
    assert text.count(" / ".join(scale)) == 1 and "Hold one? (the same options)" in text
    assert "None " not in text.replace("None is drawn", "").replace("None can", "")
    assert "Row view_b: Fairs are dear." in text and "At the last step, the" not in text


def test_a_missing_reference_gives_away_no_other_study(home, people, server):
    editing.create(home, "private-plans", town(), "person")
    run_new(home, asking(size=40) | {"validation": {"against": "elsewhere"}})
    text = Page.of(write_report(home, "study")).text
    assert "its reference, elsewhere. Run that first." in text and "private-plans" not in text
