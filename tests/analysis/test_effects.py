from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from socium.analysis.estimates import over_replicates
from socium.engine.panel import Panel
from socium.errors import SociumError
from socium.population.restricting import restrict_pool
from socium.runner import running
from socium.stats.intervals import pairing_gain
from socium.stats.likeness import consistency, energy_test
from socium.stats.scores import gini
from socium.study_state import editing
from socium.study_state.tree import Tree
from socium.workflows import keeping
from socium.workflows.results import compare, results
from socium.workflows.summing import toplines_of

from support.engine import series, simulation
from support.studies import approve, finish, poll, run_branch, run_new, town


@pytest.mark.slow
def test_intervals_cover_a_known_effect_in_93_to_97_percent_of_2000_trials():
    # On a ring, a susceptible agent's number of spreading neighbours is hypergeometric.
    size, spreaders, replicates = 200, 30, 4
    ring = {"network": {"degree": 4, "rewire": 0}, "spreaders": spreaders, "beta": 0.3}
    control = simulation("sir", size, 1, **ring)
    treated = simulation("sir", size, 1, [{"at": 0, "set": {"beta": 0.6}}], **ring)
    tellers = np.arange(5)
    chances = stats.hypergeom(size - 1, spreaders, 4).pmf(tellers)
    truth = (1 - spreaders / size) * chances @ (0.7**tellers - 0.4**tellers)
    a, b = (
        np.array([series(arm, "reach", r)[0] for r in range(2000 * replicates)])
        for arm in (control, treated)
    )
    found = [over_replicates(gaps) for gaps in (b - a).reshape(2000, replicates)]
    covered = np.mean([m.low is not None and m.low <= truth <= m.high for m in found])
    assert 0.93 <= covered <= 0.97
    assert pairing_gain(a, b) == pytest.approx((b - np.roll(a, 1)).var() / (b - a).var(), rel=0.05)


def test_subgroup_effects_are_means_of_each_agents_own_difference(home, people):
    spec = town(population={"pool": "people", "size": 400}, run={"steps": 6, "replicates": 5})
    arms = run_new(home, spec), run_branch(home, "study", 2, set={"threshold": 0.6})
    for by, level in (("job", "Farmer"), ("content", "false")):
        gaps = []
        for r in range(5):
            before = arms[0].roster.table if by == "job" else arms[0].panel.rows(r, 1)
            among = np.char.lower(np.array(before[by].to_pylist(), str)) == level.lower()
            a, b = (arm.panel.rows(r, 4)["content"].to_numpy()[among].astype(float) for arm in arms)
            gaps.append((b - a).mean())
        found = compare(home, "study@v1", "study@v2", by)
        own = [e for e in found.effects if (e.group, e.measure) == (f"{by}: {level}", "content")]
        interval = stats.ttest_1samp(gaps, 0).confidence_interval()
        assert (own[4].value, own[4].low, own[4].high) == pytest.approx((np.mean(gaps), *interval))
        assert own[1].low == own[1].high == 0
        assert sum(group.agents for group in found.groups) == 2 * 400
    assert "not uncertainty about real people" in found.interval


def test_a_number_is_split_into_quartiles_and_a_survey_counts_people(home, people, server):
    server.jitter = 0
    run_new(home, poll())
    run_branch(home, "study", 1, broadcast="News.", to={"age": {"min": 75}})
    found = compare(home, "study@v1", "study@v2", "age")
    quarters = found.groups[3:]
    assert [g.agents for g in quarters] == pytest.approx([750] * 4, abs=80)
    assert [g.identical for g in quarters] == [True, True, True, False]
    oldest = next(e for e in found.endpoints if e.group == quarters[3].name)
    assert 0.15 < oldest.low < oldest.value < oldest.high < 0.35
    with pytest.raises(SociumError, match="600 levels"):
        compare(home, "study@v1", "study@v2", "source_id")


def test_endpoints_sum_up_each_replicate_before_they_are_averaged(home):
    spec = town(scenario={"kind": "sir", "spreaders": 3}, run={"steps": 25, "replicates": 4})
    arms = run_new(home, spec), run_branch(home, "study", 2, set={"beta": 0.2})
    a, b = (
        np.array([[m["spreading"] for m in v.panel.series(r, 25)] for r in range(4)]) for v in arms
    )
    levels = {point.measure: point.value for point in results(home, "study@v1").endpoints}
    assert levels["spreading (peak)"] == pytest.approx(a.max(axis=1).mean())
    effect = compare(home, "study@v1", "study@v2").endpoints[-1]
    assert (effect.measure, effect.share) == ("spreading (peak step)", False)
    assert effect.value == pytest.approx((b.argmax(axis=1) - a.argmax(axis=1)).mean())


def test_equal_replicates_claim_no_certainty():
    assert over_replicates(np.array([2.0, 2, 2])) == (2, None, None)
    assert over_replicates(np.zeros(3), exact=True) == (0, 0, 0)


def test_consistency_and_gini_follow_their_formulas():
    reference = np.array([[1.0, 10], [3, 30]])
    assert consistency(np.array([[2.0, 20], [1, 20], [8, 80]]), reference) == pytest.approx(
        [1, 1 - 0.125**0.5, -2]
    )
    wealth = np.random.default_rng(0).integers(1, 50, 40)
    assert gini(wealth) == pytest.approx(abs(wealth[:, None] - wealth).mean() / 2 / wealth.mean())


def test_the_distribution_test_is_exact_holds_its_level_and_sees_collapsed_variance():
    luck = np.random.default_rng(0)
    pooled = luck.normal(size=8) + np.repeat([0, 1], 4)
    gaps = [
        stats.energy_distance(pooled[[*own]], np.delete(pooled, own))
        for own in combinations(range(8), 4)
    ]
    assert energy_test(pooled[:4, None], pooled[4:, None]) == pytest.approx(
        np.mean(np.array(gaps) >= gaps[0] - 1e-12)
    )
    alike = [energy_test(*luck.normal(size=(2, 5, 3))) for _ in range(400)]
    assert np.mean(np.array(alike) < 0.05) == pytest.approx(0.05, abs=0.025)
    reference = luck.normal(10, 1, (30, 2))
    frozen = np.tile(reference.mean(axis=0), (30, 1))
    assert consistency(frozen, reference).min() == 1 and energy_test(frozen, reference) < 0.01


def test_relocating_one_household_uses_up_nobodys_patience_and_has_its_own_draws(home):
    control = run_new(home, town(scenario={"kind": "schelling", "patience": 3}))
    one = run_branch(home, "study", 1, do="relocate", count=1)
    waited = [version.panel.rows(0, 1)["waited"].to_numpy() for version in (control, one)]
    assert np.count_nonzero(waited[0] != waited[1]) <= 17
    settled = run_new(home, town(run={"steps": 31}), "settled").panel.rows(0, 29)
    stirred = run_branch(home, "settled", 30, do="relocate").panel.record(0, 30).metrics
    first = run_new(home, town(), "fresh").panel.record(0, 0).metrics
    assert np.mean(settled["content"]) > 0.99
    assert stirred["like_share"] == pytest.approx(first["like_share"], abs=0.05)


def test_newcomers_are_not_counted_among_those_left_alone(home):
    run_new(home, town(scenario={"kind": "sugarscape"}))
    run_branch(home, "study", 2, do="immigrate", count=50)
    found = {
        e.group: e.value
        for e in compare(home, "study@v1", "study@v2").endpoints
        if e.measure == "survivors"
    }
    assert found["everyone"] > 40 and abs(found["not reached"]) < 10


def test_arms_that_happen_to_agree_get_no_interval_and_unlike_starts_no_subgroup(home):
    run_new(home, town(scenario={"kind": "sir"}, run={"steps": 4, "replicates": 3}))
    run_branch(home, "study", 2, set={"beta": 0.540001})
    reach = [e for e in compare(home, "study@v1", "study@v2").effects if e.measure == "reach"]
    assert [(e.value, e.low) for e in reach] == [(0, 0), (0, 0), (0, None), (0, None)]
    finish(home, editing.edit(home, "study@v1", "person", changes={"run.seed": 2}).ref)
    with pytest.raises(SociumError, match="start with another status"):
        compare(home, "study@v1", "study@v3", "status")


def test_setting_the_rules_own_parameter_under_a_model_is_flagged(home, server):
    editing.create(home, "study", town(behavior={"kind": "llm", "model": "fake"}), "person")
    for name, flagged in (("threshold", True), ("moving_cost", False)):
        notes = editing.branch(home, "study@v1", 1, {"set": {name: 0.1}}, "person").notes
        assert ("belongs to the rule" in str(notes)) == flagged


def test_a_large_runs_kept_results_equal_fresh_ones_and_follow_a_restriction(
    home, people, server, monkeypatch
):
    run_new(home, poll(population={"pool": "people", "size": 300}, run={"steps": 2}))
    fresh = results(home, "study")
    monkeypatch.setattr(keeping, "WORTH_KEEPING", 600)
    assert results(home, "study") == fresh
    assert len(files := [*(home.path / "cache" / "figures").iterdir()]) == 2
    with monkeypatch.context() as patch:
        patch.setattr("socium.workflows.summing.trajectories", None)
        assert results(home, "study") == fresh
    restrict_pool(home, "people", 10)
    results(home, "study")
    assert len([*files[0].parent.iterdir()]) == 4


def test_a_large_run_leaves_its_figures_ready(home, people, server, monkeypatch):
    def figures():
        last = toplines_of(Tree(home).open("study@v2")[1])
        return last, compare(home, "study@v1", "v2"), results(home, "study@v2").points

    spec = poll(population={"pool": "people", "size": 300}, run={"steps": 2})
    del spec["scenario"]["questions"][0]["actual"]
    editing.create(home, "study", spec, "person")
    editing.branch(home, "study", 1, {"broadcast": "News.", "to": {"town": "North"}}, "person")
    with monkeypatch.context() as patch:
        patch.setattr(keeping, "WORTH_KEEPING", 600)
        for ref in ("study@v1", "study@v2"):
            approve(home, ref)
            running.run(home, ref)
        patch.setattr(Panel, "file", None)
        ready = figures()
    assert ready == figures() and ready[1].effects[-1].units > 30
