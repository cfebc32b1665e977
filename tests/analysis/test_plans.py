"""What a plan can fix, and the comparisons that it allows."""

import numpy as np
import pytest
from scipy.stats import binomtest

from socium.reports.documents.writing import write_or_list
from socium.stats.intervals import change_in_share_of_runs, share_of_runs
from socium.study_state import checkpoints, runs
from socium.study_state.tree import Tree
from socium.workflows.results import compare
from socium.workflows.series_results import series_results
from socium.workflows.sweeps import plan_sweep

from support.studies import approve, run_branch, run_new, summary, town


def arms(home, **plan):
    spec = {"population": {"size": 60}, "scenario": {"kind": "sir", "spreaders": 5}}
    run_new(home, town(**spec, run={"steps": 3, "replicates": 2}, plan=plan))
    for beta in (0.1, 0.9):
        run_branch(home, "study@v1", 1, set={"beta": beta})


def flags(home, text):
    return " ".join(flag.message for flag in write_or_list(home, text, "n", "study@v3").flags)


def test_a_plan_can_single_out_an_endpoint_and_allow_steps_and_rivals(home):
    arms(home, measures=["reach (mean)"], each_step=True, rival_arms=True)
    Tree(home).name("study@v2", "quiet", "person")
    found = summary(home, "study@v3", "v2")
    assert "averaged over the run" in found.findings[0] and "in quiet (v2)" in found.findings[0]
    assert "exploratory" not in str(found.warnings)
    assert "against one another" in checkpoints.request(home, "study").review.in_words()
    assert flags(home, "{{effect reach (mean) against=v2}} {{value reach step=1}}") == ""
    assert "planned result" in flags(home, "{{effect spreading (peak)}}")


def test_a_sweep_can_set_rivals_against_each_other_and_is_flagged_if_unplanned(home):
    arms(home, measures=["reach"])
    assert "exploratory" in str(summary(home, "study@v3", "v2").warnings)
    series = plan_sweep(home, "study@v3", {"scenario.gamma": [0.25, 0.5]}, "person", "v2")
    assert "set beta to 0.1" in checkpoints.request(home, series.ref).in_words()
    approve(home, series.ref)
    runs.run(home, series.ref)
    for cell in series_results(home, series).cells:
        rival = Tree(home).open(cell.control)[1].spec
        assert (rival.scenario["gamma"], rival.interventions[0].set) == (
            cell.labels["scenario.gamma"],
            {"beta": 0.1},
        )
        [direct] = compare(home, cell.control, cell.ref).endpoints[:1]
        assert (cell.value, cell.a) == (direct.value, direct.a)
    said = flags(home, "{{cell reach in=s1 gamma=0.5 show=control}}")
    assert "sweep over scenario.gamma is not in the plan" in said and "not against" in said


@pytest.mark.parametrize("count", [1, 4, 39])
def test_a_share_of_runs_has_wilsons_interval(count):
    found = share_of_runs((np.arange(40) < count).astype(float))
    assert found[1:] == pytest.approx(binomtest(count, 40).proportion_ci(method="wilson"))


def test_an_effect_on_a_rare_event_is_covered():
    random, covered = np.random.default_rng(0), 0
    for luck in random.random((2000, 40)):
        found = change_in_share_of_runs((luck < 0.02) * 1.0, (luck < 0.1) * 1.0)
        covered += found.low <= 0.08 <= found.high
    assert covered > 0.93 * 2000
