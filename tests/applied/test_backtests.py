"""Backtests, on a made-up economy whose index follows a signal that comes out a month sooner."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.ar_model import AutoReg

from socium.analysis.backtest.anchoring import anchored, best_so_far, without_simulation
from socium.analysis.backtest.baselines import baselines
from socium.analysis.backtest.forecasts import Forecasts
from socium.analysis.backtest.scores import scores
from socium.errors import SociumError
from socium.home.folder import Home
from socium.llm.checks import register
from socium.llm.models import aliases
from socium.reports.reading import read
from socium.signals.actuals import LEAD
from socium.signals.gate import Figures
from socium.signals.imported.options import TableOptions
from socium.signals.importing import import_file
from socium.study_state import editing
from socium.study_state.spec import read_spec
from socium.workflows.archives.packing import pack
from socium.workflows.archives.unpacking import unpack
from socium.workflows.audit import verify
from socium.workflows.examples import create_from_example, example
from socium.workflows.validation.validating import validate

from support.assistant import converse_in_memory
from support.studies import finish, run_branch, run_new, socium

MONTHS = [f"{2010 + n // 12}-{n % 12 + 1:02}" for n in range(70)]
RANDOM = np.random.default_rng(5)
JOBS = 50 + np.cumsum(RANDOM.normal(0, 2, len(MONTHS)))
MOOD = 20 + 1.5 * JOBS + RANDOM.normal(0, 0.5, len(MONTHS))
FIRST = 36
"""The month of step 0."""
TARGET = {"measure": "mood", "source": "office", "series": "mood"}


def releases(home, write, months=range(66)):
    rows = ["series,period,published_at,value"]
    for n in months:
        rows.append(f"jobs,{MONTHS[n]},{MONTHS[n]}-10,{JOBS[n]}")
        rows.append(f"jobs,{MONTHS[n]},{MONTHS[n + 2]}-10,{JOBS[n] + 0.25}")
        rows.append(f"mood,{MONTHS[n]},{MONTHS[n + 1]}-05,{MOOD[n]}")
        rows.append(f"mood,{MONTHS[n]},{MONTHS[n + 2]}-05,{MOOD[n] + 1}")
    options = TableOptions(grade="vintage", origin="Made-up releases")
    import_file(home, write("releases.csv", "\n".join(rows)), "office", options)


def economy(steps=12, data=None, **backtest):
    return {
        "population": {"size": 20},
        "scenario": {
            "kind": "custom",
            "parameters": {"slope": 1.0},
            "agents": {"feeling": {"start": 0, "type": "number"}},
            "actions": {"glad": {"question": "Are you glad?", "rule": "signal.jobs > 50"}},
            "updates": [{"set": {"feeling": "slope * signal.jobs + normal(0, 0.5)"}}],
            "measures": {"mood": "feeling"},
        },
        "data": {"start": "2013-01-15", "signals": [{"source": "office", "series": "jobs"}]}
        | (data or {}),
        "validation": {"backtest": {"targets": [TARGET]} | backtest},
        "run": {"steps": steps, "replicates": 3},
    }


def scored(home, ref="study", **given):
    return validate(home, ref, {"backtest": given} if given else {})


def by_method(span):
    return {own.method: own for own in span.scores}


def known_a_month_late(values):
    return np.where(np.tri(len(values), k=-1, dtype=bool), values, np.nan)


def after_lead(values):
    return np.concatenate([np.full(LEAD, np.nan), values])


def test_a_simulation_that_knows_something_leads_and_plain_methods_are_as_by_hand(home, write):
    releases(home, write)
    run_new(home, economy(24, start="2013-09", split="2014-05"))
    for source in home.signals.glob("*.parquet"):
        source.unlink()  # A version reads only itself.

    found = scored(home).backtest.targets[0]
    whole, early, late = map(by_method, found.spans)
    months = np.arange(FIRST + 8, FIRST + 24)
    revised = MOOD + 1
    by_hand = {
        "persistence": MOOD[months - 1],
        "seasonal naive": revised[months - 12],
        "rolling mean": (MOOD[months - 1] + revised[months - 2] + revised[months - 3]) / 3,
    }
    for method, said in by_hand.items():
        assert whole[method].mae.value == pytest.approx(np.abs(said - MOOD[months]).mean())
        assert whole[method].rmse == pytest.approx(np.sqrt(np.mean((said - MOOD[months]) ** 2)))
    assert {own.periods for own in whole.values()} == {16}
    assert early["ETS"].periods == late["ARIMA"].periods == 8
    assert whole["persistence"].lead.low > 0 and whole["persistence"].p < 0.05
    assert whole["anchor alone"].lead.low > 0
    assert whole["ridge"].mae.value < whole["persistence"].mae.value / 2
    assert whole["simulation"].direction > 0.8 and whole["persistence"].direction is None
    low, high = found.spans[0].replicate_maes
    assert low < high

    later = scored(home, releases="latest")
    assert [n.real for n in later.backtest.targets[0].nowcasts] == pytest.approx(revised[months])
    assert any("not in the study's plan" in line for line in later.warnings)
    findings = read(home, "study", None, None).findings
    assert "16 made-up first releases of mood" in findings[0] and "ahead of pers" in findings[0]


@pytest.mark.slow
def test_scrambling_the_future_changes_nothing_and_planted_leaks_fail(home, write, monkeypatch):
    releases(home, write)
    run_new(home, economy(9, start="2013-09", fit={"slope": [0, 3]}, candidates=3))
    assert [own.changed for own in scored(home, check=True).backtest.checks] == [[]]

    run_new(home, economy(2, {"vintage": "2015-12-31"}, start="2013-02", anchor="none"), "late")
    leaked = socium(home, "backtest", "late", "--check", code=1)["backtest"]["checks"][0]
    assert "simulation for mood" in leaked["changed"]
    assert "persistence for mood" not in leaked["changed"]

    # A gate that opens ten days early shows one revision too many.
    at = Figures.at
    monkeypatch.setattr(Figures, "at", lambda s, moment, last=None: at(s, moment + 10**12, last))
    run_new(home, economy(1, {"start": "2013-01-01"}), "early")
    changed = scored(home, "early", check=True).backtest.checks[0].changed
    assert {"persistence for mood", "ETS for mood", "what agents are shown"} <= {*changed}


def test_a_model_is_checked_with_no_call_and_split_at_its_cutoff(home, write, server):
    releases(home, write)
    register(
        home,
        "dated",
        None,
        {},
        **aliases(home)["fake"].model_dump(exclude_defaults=True) | {"cutoff": "2013-02"},
    )
    spec = economy(4, start="2013-01") | {"behavior": {"kind": "llm", "model": "dated"}}
    run_new(home, spec)
    asked = len(server.prompts)
    found = scored(home, check=True).backtest
    assert len(found.checks) == 3 and not found.leaks and len(server.prompts) == asked > 0
    assert [(own.name, own.last) for own in found.targets[0].spans[1:]] == [
        ("up to the model's cutoff", "2013-02"),
        ("after the model's cutoff", "2013-04"),
    ]


def test_it_warns_of_assumed_dates_and_of_recall_in_all_that_is_scored(home, write, server):
    releases(home, write, range(FIRST + 2))
    rows = [f"prices,{month},{n}" for n, month in enumerate(MONTHS)]
    file = write("prices.csv", "\n".join(["series,period,value", *rows]))
    import_file(home, file, "shop", TableOptions(delay=10))
    settings = aliases(home)["fake"].model_dump(exclude_defaults=True) | {"cutoff": "2013-02"}
    register(home, "dated", None, {}, **settings)
    spec = economy(3) | {"behavior": {"kind": "llm", "model": "dated"}}
    spec["data"]["signals"].append({"source": "shop", "series": "prices"})
    run_new(home, spec)  # Only March comes after the cutoff, and its figure is not out.
    said = " ".join(scored(home).warnings)
    assert "reads shop under assumed dates" in said and "may be recalling" in said


def test_periods_in_which_the_measure_has_no_value_are_counted(home, write):
    releases(home, write)
    spec = economy(2, anchor="none")
    spec["scenario"]["measures"] = {"mood": {"of": "feeling", "where": "step > 0"}}
    run_new(home, spec)
    found = scored(home)
    assert {own.periods for own in found.backtest.targets[0].spans[0].scores} == {1}
    assert "scored on 1 of the 2 figures of mood" in " ".join(found.warnings)


def test_each_origin_takes_the_parameters_that_had_done_best(home, write):
    releases(home, write)
    run_new(
        home, economy(16, anchor="change", fit={"slope": [0, 3]}, candidates=4, start="2013-05")
    )
    slopes = [[*n.parameters.values()] for n in scored(home).backtest.targets[0].nowcasts]
    assert slopes[0] == [1] and slopes[-1] == [1.5]


@pytest.mark.slow
def test_one_more_month_runs_one_step_and_scores_the_open_nowcast(home, write, tmp_path):
    releases(home, write, range(FIRST + 2))
    first = run_new(home, economy(3, anchor="change"))
    before = scored(home).backtest.targets[0].nowcasts
    assert before[-1].real is None
    assert "March 2013 is not out" in " ".join(read(home, "study", None, None).findings)

    releases(home, write)  # Among them March's jobs figure, which the last origin lacked.
    longer = finish(home, editing.branch(home, "study", None, {}, "person", steps=4).ref)
    after = scored(home).backtest.targets[0].nowcasts
    assert longer.progress() == (3, 3) and longer.panel.fork == first.spec.run.steps
    assert [n.predicted for n in after[:3]] == [n.predicted for n in before]
    assert after[2].real == MOOD[FIRST + 2] and verify(home, "study").passed

    what_if = run_branch(home, "study", 1, set={"slope": 5})
    assert what_if.actuals == longer.actuals
    assert scored(home).backtest.targets[0].nowcasts == after
    unpack(other := Home(tmp_path / "other"), pack(home, "study").path, "person")
    assert scored(other).backtest.targets[0].nowcasts == after


@pytest.mark.slow
def test_a_consensus_counts_as_it_stood_at_each_origin(home, write):
    releases(home, write)
    run_new(home, economy(2))
    rows = "Month;Forecast;published_at\n2013-01;90,5;2013-01-02\n2013-01;91,5;2013-01-14\n"
    file = write("poll.csv", rows + "2013-02;70,5;2013-02-20\n")
    out = file.with_name("out.csv")
    found = socium(home, "backtest", "study", "--consensus", file, "--out", out)
    said = [n["predicted"]["consensus"] for n in found["backtest"]["targets"][0]["nowcasts"]]
    assert said == [91.5, None] and "came after their origin" in " ".join(found["warnings"])
    assert out.read_text().splitlines()[1].endswith("91.5")
    for text, problem in {
        "period,value\n2013-01,1\n2013-01,2": "second forecast for 2013-01",
        "period,value\n2013-Q1,1": "one forecast for each month",
        "period,guess\n2013-01,1": "Name the one with the forecasts",
        "period,value\n1999-01,1": "predicts 2013-01 to 2013-02",
    }.items():
        with pytest.raises(SociumError, match=problem):
            scored(home, targets=[TARGET | {"consensus": str(write("bad.csv", text))}])


@pytest.mark.parametrize(
    ("data", "backtest", "problem"),
    [
        ({"step": "week"}, {}, "figure for each month, and a step is a week"),
        ({"start": None, "signals": []}, {}, "needs a dated study"),
        ({"start": "2001-01-15"}, {}, "No figure of mood was public"),
        ({}, {"targets": [TARGET | {"series": "jobs"}]}, "nothing to predict"),
        ({}, {"targets": [TARGET | {"measure": "moode"}]}, "Did you mean 'mood'"),
        ({}, {"anchor": 2}, "a weight from 0 to 1"),
        ({}, {"split": "spring"}, "is not a period"),
        ({}, {"start": "2020-01"}, "after the study's last period"),
        ({}, {"fit": {"slop": [0, 1]}}, "slope"),
    ],
)
def test_a_backtest_that_cannot_work_is_refused_before_any_run(
    home, write, data, backtest, problem
):
    releases(home, write)
    with pytest.raises(SociumError, match=problem):
        editing.create(home, "study", economy(3, data, **backtest), "person")


@pytest.mark.slow
def test_an_assistant_gets_the_scores_briefly(home, write):
    releases(home, write)
    run_new(home, economy(3))

    async def conversation(ai):
        given = {"backtest": {"anchor": 0.6}}
        found = await ai.call("get_results", study="study", validation=given, charts=[])
        assert "own contribution" in found["findings"][1] and len(json.dumps(found)) < 12_000

    converse_in_memory(home, conversation)


def test_a_measure_in_another_unit_is_refused_or_flagged(home, write):
    releases(home, write)
    spec = economy(2, anchor="none", targets=[TARGET | {"measure": "cheer"}])
    spec["scenario"]["measures"]["cheer"] = {"of": "glad", "share": True}
    with pytest.raises(SociumError, match="import the file as shares"):
        editing.create(home, "study", spec, "person")
    run_new(home, economy(2, anchor="none", targets=[TARGET | {"scale": 0.01}]))
    assert "different units" in " ".join(scored(home).warnings)


def test_the_german_example_says_what_it_needs_and_branches_in_january_2024(home):
    with pytest.raises(SociumError, match="--shares"):
        create_from_example(home, "cars", "cars:germany", "person")
    for own in map(example, ("cars", "cars:germany")):
        assert str(read_spec(own.study).data.day(own.branch["at"])) == "2024-01-10"


def test_ets_and_arima_approach_the_known_best_forecast():
    random, values = np.random.default_rng(1), [0.0]
    for _ in range(LEAD + 1):
        values.append(0.5 * values[-1] + random.normal())
    values[LEAD - 1] = 3
    known = known_a_month_late(np.array(values))
    found = baselines(known, np.empty((len(values), 0)), 12, [LEAD])
    peer = AutoReg(np.array(values[:LEAD]), 1).fit().forecast(1)[0]
    assert found["ARIMA"].value[LEAD] == pytest.approx(peer, abs=0.25)
    assert found["ARIMA"].high[LEAD] - found["ARIMA"].value[LEAD] == pytest.approx(1.96, abs=0.3)

    wave = 100 + 10 * np.sin(np.arange(LEAD + 2) * np.pi / 6) + random.normal(0, 0.1, LEAD + 2)
    found = baselines(known_a_month_late(wave), np.empty((len(wave), 0)), 12, [LEAD])
    assert found["ETS"].value[LEAD] == pytest.approx(100, abs=0.3)


def test_intervals_cover_and_the_test_keeps_its_size():
    random, held, rejected = np.random.default_rng(2), [], []
    for _ in range(120):
        real = random.normal(size=60)
        known = known_a_month_late(real)
        methods = {
            name: Forecasts.by_record(real + random.normal(size=60), known)
            for name in ("simulation", "rival")
        }
        ours, rival = scores(methods, real, np.roll(real, 1), np.ones(60, bool))
        held.append((ours.coverage, ours.mae.low < np.sqrt(2 / np.pi) < ours.mae.high))
        rejected.append(rival.p < 0.05)
        assert rejected[-1] == (rival.lead.low * rival.lead.high > 0)
    coverage, of_mae = np.mean(held, axis=0)
    assert 0.94 < coverage < 0.96 and of_mae > 0.86 and np.mean(rejected) < 0.12


def test_a_simulation_of_noise_gets_no_credit_for_its_anchor():
    random = np.random.default_rng(3)
    real = np.cumsum(random.normal(size=LEAD + 150))
    known, noise = known_a_month_late(real), after_lead(random.normal(size=150))
    for anchor in (0.7, "change", "fitted"):
        ours, flat = (f(noise, known, anchor) for f in (anchored, without_simulation))
        assert np.nanmean(np.abs(flat - real) - np.abs(ours - real)) < 0.02
    assert anchored(noise, known, 0.7)[-1] == pytest.approx(0.7 * real[-2] + 0.3 * noise[-1])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 29), st.sampled_from(["none", 0.5, "change", "fitted"]), st.integers(0, 99))
def test_no_prediction_rests_on_a_later_origin(step, anchor, seed):
    random, origin = np.random.default_rng(seed), LEAD + step
    known = known_a_month_late(random.normal(size=LEAD + 30))
    known += random.normal(0, 0.1, known.shape)
    known[random.random(known.shape) < 0.2] = np.nan
    measures = np.array([after_lead(random.normal(size=30)) for _ in range(3)])

    def predicted():
        blends = np.array([anchored(own, known, anchor) for own in measures])
        chosen = best_so_far([blends], [known])[origin]
        return chosen, Forecasts.by_record(blends[chosen], known).high[origin], blends[:, origin]

    before = predicted()
    known[origin + 1 :] *= -3
    measures[:, origin + 1 :] += 7
    np.testing.assert_equal(predicted(), before)


def test_a_shares_interval_ends_at_its_bounds_unless_the_series_is_no_share():
    value = np.array([2.0, 99, 99, 50])
    found = Forecasts(value, value - 5, value + 5).within(100, np.array([3, 98, 120, np.nan]))
    assert [found.low.tolist(), found.high.tolist()] == [[0, 94, 94, 45], [7, 100, 104, 55]]
