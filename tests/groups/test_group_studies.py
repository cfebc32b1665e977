"""Group agents as whole studies: branches, models, scores and examples."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from socium.analysis.validation.election import LAST_TIME
from socium.analysis.validation.traffic import curve
from socium.errors import SociumError
from socium.reports.report import write_report
from socium.signals.imported.options import TableOptions
from socium.signals.importing import import_file as import_signals
from socium.study_state import checkpoints, editing
from socium.study_state.spec import assigned
from socium.workflows.examples import create_from_example, example
from socium.workflows.validation.validating import validate

from support.assistant import converse_in_memory
from support.groups import CAMPUS, study
from support.studies import (
    digests,
    finish,
    run_branch,
    run_new,
    run_with_stops,
    socium,
    whole_panel,
)

VIEWS = [41_237, 18_911, 9_473, 6_151]
MODEL = {"kind": "llm", "model": "fake", "ask": "generate"}


@pytest.fixture
def campus(write):
    return study({"file": str(write("campus.csv", CAMPUS)), "layer": 1})


def scored(spec, views=VIEWS):
    return spec | {"validation": {"traffic": {"real": {"views": views}}}}


def a_form(prompt, seed):
    luck = random.Random(prompt + str(seed))
    return json.dumps({n: luck.randint(1, 9) for n in re.findall(r'^"(\w+)":', prompt, re.M)})


@pytest.mark.parametrize(
    "asks", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["rule", "llm"]
)
def test_a_no_op_branch_and_a_resume_are_exact_and_a_push_is_not(home, server, campus, asks):
    server.says = a_form
    spec = assigned(campus, {"behavior": MODEL, "scenario.answers": "form"}) if asks else campus
    parent = run_new(home, spec)
    assert len(server.prompts) == 12 * asks
    assert whole_panel(run_branch(home, "study@v1", 2)) == whole_panel(parent)
    assert whole_panel(run_with_stops(home, spec, "stopped")) == whole_panel(parent)
    pushed = run_branch(home, "study@v1", 2, do="promote", to={"group": "Staff"})
    assert digests(pushed)[:2] == digests(parent)[:2]
    changed = pushed.panel.rows(0, 2)["views"].to_numpy() != parent.panel.rows(0, 2)["views"]
    assert changed.tolist() == [False, True, False]


@pytest.mark.parametrize("answers", ["numbers", "scales"])
def test_a_models_answers_become_totals_that_it_reads_the_next_day(home, server, campus, answers):
    server.says = lambda prompt, seed: "50" if "attention today" in prompt else "10"
    server.weigh = lambda option: {"50": 1e-4, "10": 1, "0": 1e-8}.get(option, 1e-12)
    server.jitter = server.first_letter_bonus = 0
    model = MODEL if answers == "numbers" else {"kind": "llm", "model": "fake", "orders": 1}
    version = run_new(
        home, assigned(campus, {"behavior": model, "scenario.answers": answers, "run.steps": 2})
    )
    assert version.panel.record(0, 0).metrics["likes"] == pytest.approx(2500)
    told = "Yesterday it had 25,000 views, 2,500 likes, 2,500 comments and 2,500 shares"
    assert sum(told in prompt for prompt in server.prompts) == 30
    assert 'a group of 9,000 people, "Students".\nThey are easily stirred.' in "".join(
        server.prompts
    )


def test_scrambling_the_days_to_be_predicted_changes_no_prompt_or_step(home, server, campus):
    server.says = a_form
    asking = assigned(campus, {"scenario.answers": "form"})
    for kind, spec in {"rule": campus, "llm": asking | {"behavior": MODEL}}.items():
        found = []
        for name, views in {"real": VIEWS, "scrambled": [7_001, 90_210, 3, 55_555]}.items():
            version = run_new(home, scored(spec, views), f"{kind}-{name}")
            prompts = [
                situation.prompt
                for step in range(4)
                for trace in version.panel.traces(0, step).values()
                for situation in trace.situations
            ]
            scores = validate(home, f"{kind}-{name}", {}).traffic.curves[0].scores
            found.append((digests(version), prompts, [own.values for own in scores], scores[0]))
        assert found[0][:3] == found[1][:3]
        assert len(found[0][1]) == 12 * (kind == "llm")
        assert found[0][3].mape != found[1][3].mape


def test_scores_agree_with_scipy_and_baselines_with_their_formulas():
    runs = np.random.default_rng(0).uniform(50, 150, (5, 4))
    found = curve("views", {0: 100, 1: 80, 3: 40}, runs, opening=210, usual=10)
    real, ours, totals = np.array([100, 80, 40]), found.scores[0], runs[:, [0, 1, 3]].sum(axis=1)
    mean = runs.mean(axis=0)[[0, 1, 3]]
    assert (ours.t, ours.p) == pytest.approx(tuple(stats.ttest_ind(mean, real, equal_var=False)))
    assert ours.mape == pytest.approx(np.mean(abs(mean - real) / real))
    assert found.repeats.z == pytest.approx(abs(stats.zscore(totals)).mean())
    assert found.repeats.spread == pytest.approx(stats.variation(totals, ddof=1))
    assert [own.values for own in found.scores[1:]] == [
        [210, 210, 210],
        [110, 60, 22.5],
        pytest.approx([110, 10 + 200 / 3, 50]),
    ]
    assert found.scores[2].dtw == 10 + 20 + 17.5
    lone = curve("views", {0: 0}, runs[:1], 210, 10)
    assert (lone.scores[0].mape, lone.scores[0].t, lone.repeats) == (None, None, None)


def test_a_file_of_traffic_is_scored_by_date_for_each_of_its_actions(home, write, campus):
    run_new(home, scored(campus) | {"data": {"start": "2024-03-02", "step": "day"}})
    table = "date,views,likes\n2024-03-01,50000,900\n2024-03-02,30000,700\n2024-03-04,8000,0\n"
    found = validate(home, "study", {"traffic": {"file": str(write("seen.csv", table))}})
    assert [(c.action, c.steps, c.real) for c in found.traffic.curves] == [
        ("views", [0, 2], [30000, 8000]),
        ("likes", [0, 2], [700, 0]),
    ]
    assert "MAPE leaves out the days with no likes." in found.warnings
    with pytest.raises(SociumError, match="start the observed traffic a day later"):
        validate(home, "study", {"traffic": {"real": {"views": [50_000, 30_000]}}})


def test_a_signal_of_the_traffic_itself_is_refused(home, write, campus):
    table = "series,period,published_at,value\nseen,2024-03-02,2024-03-03,41237\n"
    import_signals(home, write("seen.csv", table), "own", TableOptions())
    data = {"start": "2024-03-02", "step": "day", "signals": [{"source": "own", "series": "seen"}]}
    run_new(home, scored(campus) | {"data": data})
    with pytest.raises(SociumError, match="shows groups the traffic"):
        validate(home, "study", {})


@pytest.mark.slow
def test_days_that_a_calibration_saw_are_not_scored(home, write, campus):
    editing.create(home, "study", scored(campus), "person")
    table = write("seen.csv", "step,views\n" + "".join(f"{n},{v}\n" for n, v in enumerate(VIEWS)))
    fit = ["--vary", "follow_up=0:2", "--observed", table, "--hold-out", 2, "--evaluations", 20]
    socium(home, "calibrate", "study", *fit)
    finish(home, "study")
    found = validate(home, "study", {})
    assert found.traffic.curves[0].steps == [2, 3]
    assert "Steps 0, 1 are not scored" in "".join(found.warnings)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"validation.election.year": 2020}, "'democrat_2020' holds the result of 2020"),
        ({"population.groups.layer": 2}, "Run a layer that has a group for every state"),
        ({"validation.election.vote.democrat": "Harris"}, "its options are 'The Democrat'"),
        ({"validation.election.swing": 0.5}, "no previous or swing"),
        ({"validation.against": "other"}, "scored against `traffic`"),
        ({"validation.traffic.real.veiws": [1]}, "Did you mean 'views'"),
        ({"scenario.prediction.start": "population"}, "a share between 0 and 1"),
        ({"scenario.usual_views": 5}, "usual_views needs opening_views"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_it_runs(home, changes, error):
    with pytest.raises(SociumError, match=re.escape(error)):
        editing.create(home, "study", assigned(example("group_election").study, changes), "person")


@pytest.mark.parametrize("options", [(0, 1), (1, 0)])
def test_states_that_nothing_sways_vote_as_last_time(home, options):
    sides = [("The Democrat", "The Republican")[n] for n in options]
    still = {"scenario.prediction.sway": 0, "scenario.prediction.options": sides}
    spec = assigned(example("group_election").study, still | {"run": {"steps": 1}})
    assert len(run_new(home, spec).roster) == 51
    found = validate(home, "study", {}).election
    ours, last = found.forecasts
    assert (last.method, last.electors, last.all.right) == (LAST_TIME, 303, 45)
    states = [own for own in found.places if len(own.name) == 2]
    expected = [1 - own.previous if options[0] else own.previous for own in states]
    assert [own.simulated for own in states] == pytest.approx(expected)
    assert (ours.electors == last.electors) == (options[0] == 0)


@pytest.mark.slow
def test_an_election_by_a_model_warns_that_it_may_be_recalled(home, server):
    server.says = a_form
    changes = {"behavior": MODEL, "scenario.answers": "form", "run": {"steps": 1}}
    run_new(home, assigned(example("group_election").study, changes))
    assert "is recalling it, not forecasting it" in "".join(validate(home, "study", {}).warnings)


def test_the_checkpoint_says_what_was_detected_and_from_which_words(home, campus):
    editing.create(home, "study", campus, "person")
    design = checkpoints.request(home, "study").review.page("design").parts[0].lines
    assert any("taken to be China, from 'Beijing'. If not, set" in line for line in design)
    assert any("taken to be education, from 'school', 'students'" in line for line in design)


def test_late_news_and_steps_that_are_no_days_are_warned_of(home, campus):
    changes = {"scenario.developments": [{"at": 4, "text": "Late."}], "data.start": "2024-03-02"}
    notes = "".join(editing.create(home, "study", assigned(campus, changes), "person").notes)
    assert "ends before the developments at steps 4" in notes
    assert "data.step is a month" in notes


@pytest.mark.slow
def test_an_assistant_gets_a_proposed_tree_only_through_an_approval(home, server):
    async def conversation(ai):
        spec = study({"propose": {"model": "fake"}})
        said = await ai.refused("create_study", name="study", spec=spec)
        assert "Call request_approval for china-education/tree" in said
        asked = await ai.call("request_approval", study="china-education/tree", via="nobody")
        assert "A model proposes the groups" in json.dumps(asked)

    converse_in_memory(home, conversation)
    assert not server.prompts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "said"),
    [("groups", "Against made-up traffic"), ("group_election", "Same as last time")],
)
def test_an_example_runs_branches_reports_and_travels(home, tmp_path, name, said):
    finish(home, create_from_example(home, "study", name, "person").ref)
    change = dict(example(name).branch)
    change.pop("reason")
    run_branch(home, "study@v1", change.pop("at"), **change)
    assert said in Path(write_report(home, "study@v1").path).read_text("utf-8")
    assert any(own["value"] for own in socium(home, "compare", "study@v1", "study@v2")["effects"])
    socium(home, "study", "pack", "study", "--out", tmp_path / "study.zip")
    socium(other := type(home)(tmp_path / "other"), "study", "unpack", tmp_path / "study.zip")
    socium(other, "verify", "study@v2")
    assert validate(other, "study@v1", {}) == validate(home, "study@v1", {})
