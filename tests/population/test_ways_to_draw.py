from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from socium.analysis.realism import real_answers
from socium.engine.items import Choice
from socium.errors import SociumError
from socium.population.roster import Roster
from socium.reports.report import write_report
from socium.stats import sampling
from socium.stats.incomes import incomes
from socium.stats.rounding import apportioned, rounded
from socium.study_state import checkpoints, editing

from support.people import AGES, voters
from support.studies import run_new, town

MARGINS = {
    "state": {"Ohio": 450, "Iowa": 350, "Utah": 200},
    "sex": {"Male": 480, "Female": 520},
    "age_group": dict(zip(AGES, (210, 260, 330, 200), strict=True)),
    "party": {"Left": 370, "Right": 630},
}


@pytest.fixture
def targets(write):
    rows = (f"{field},{level},{n}\n" for field, own in MARGINS.items() for level, n in own.items())
    return write("t.csv", "variable,level,target\n" + "".join(rows))


@pytest.mark.parametrize("size", [1, 7, 10, 33, 100])
def test_a_small_draw_is_within_one_agent_of_every_margin(pools, targets, size):
    for seed in range(5):
        rows = pools.draw("voters", size, targets=targets, seed=seed)[1].fit.rows
        assert max(abs(row.achieved - row.target) for row in rows) * size < 1 - 1e-6


def test_rounding_leaves_each_cell_near_its_expected_count():
    shape, trials = (3, 4, 2), 1500
    expected = 20 * np.random.default_rng(0).dirichlet(np.ones(24))
    groupings = [(codes.ravel(), 1.0) for codes in np.indices(shape)]
    counts = np.array(
        [rounded(expected, groupings, np.zeros(24, int), [seed]) for seed in range(trials)]
    )
    assert (counts.sum(axis=1) == 20).all() and (np.abs(counts - expected) < 1).all()
    assert np.abs(counts.mean(axis=0) - expected).max() < 0.045


@pytest.mark.parametrize("replace", [True, False])
def test_people_are_picked_in_proportion_to_their_weights(replace):
    weights, group = np.array([1, 6.0, 0, 1, 2, 1, 3]), np.array([0, 0, 0, 0, 0, 1, 1])
    picks = [
        sampling.within_groups(group, weights, np.array([3, 1]), replace, [s]) for s in range(2000)
    ]
    chances = [0.3, 1.8, 0, 0.3, 0.6] if replace else [0.5, 1, 0, 0.5, 1]
    assert np.bincount(np.concatenate(picks)) / 2000 == pytest.approx(
        [*chances, 0.25, 0.75], abs=0.04
    )


@settings(max_examples=60)
@given(
    shares=st.lists(st.floats(0.001, 100), min_size=1, max_size=9),
    spare=st.integers(0, 50),
    least=st.integers(0, 4),
)
def test_an_apportionment_keeps_its_total_and_its_floor(shares, spare, least):
    counts = apportioned(np.array(shares), total := least * len(shares) + spare, least)
    assert counts.sum() == total and counts.min() >= least


def test_without_replacement_nobody_repeats_and_the_margins_hold(pools, targets):
    assert pools.draw("voters", 900, targets=targets)[1].reused_people > 0
    agents, report = pools.draw("voters", 900, targets=targets, replace=False)
    assert len(set(agents["source_id"].to_pylist())) == 900 and report.fit.worst_gap < 1 / 900
    with pytest.raises(SociumError, match=r"\(state Utah\) needs 300 agents"):
        pools.draw("voters", 1500, targets=targets, replace=False)
    with pytest.raises(SociumError, match="2,000 can be drawn"):
        pools.draw("voters", 2001, replace=False)
    assert pools.draw("voters", 2000, replace=False)[1].most_copies == 1


def test_independent_draws_follow_a_joint_table_and_vary_as_a_multinomial(pools, write):
    joint = write(
        "j.csv", "sex,party,count\nMale,Left,1\nMale,Right,2\nFemale,Left,3\nFemale,Right,4\n"
    )
    statistics = []
    for seed in range(40):
        agents = pools.draw("voters", 200, targets=joint, method="independent", seed=seed)[
            0
        ].to_pandas()
        counts = agents.groupby(["sex", "party"]).size()
        statistics.append(
            stats.chisquare([*counts["Male"], *counts["Female"]], [20, 40, 60, 80])[0]
        )
    assert stats.kstest(statistics, stats.chi2(3).cdf).pvalue > 0.01


def test_strata_have_fixed_sizes_and_weights_that_restore_the_population(pools, tmp_path):
    agents = pools.draw("voters", 90, strata={"by": ["state"], "allocation": "equal"})[
        0
    ].to_pandas()
    assert Counter(agents.state) == {"Ohio": 30, "Iowa": 30, "Utah": 30}
    people = pd.read_csv(tmp_path / "voters.csv")
    assert agents.groupby("state").weight.sum().to_dict() == pytest.approx(
        people.groupby("state").w.sum().to_dict()
    )
    assert (
        Counter(
            pools.draw("voters", 90, strata={"by": ["state"], "least": 20})[0]["state"].to_pylist()
        )["Utah"]
        == 20
    )
    with pytest.raises(SociumError, match="3 strata of at least 1 need 3 agents"):
        pools.draw("voters", 2, strata={"by": ["state"]})


def test_an_audience_is_drawn_from_or_lends_its_joint_distribution(pools):
    audience = {"where": {"party": "Left"}}
    own = pools.draw("voters", 500, audience=audience)[0].to_pandas()
    like, report = pools.draw("voters", 500, audience=audience | {"like": ["age_group", "sex"]})
    assert set(own.party) == {"Left"} and set(like["party"].to_pylist()) == {"Left", "Right"}
    cells = [t.groupby(["age_group", "sex"]).size() for t in (own, like.to_pandas())]
    assert (cells[0] - cells[1]).abs().max() < 8 and report.fit.joint.agents < 0.01


def test_with_no_pool_agents_are_made_from_the_margins_and_labelled(home, pools, targets):
    agents, report = pools.draw(None, 1000, targets=targets)
    assert {field: Counter(agents[field].to_pylist()) for field in MARGINS} == MARGINS
    assert report.synthetic == 1000 and agents["source_id"].null_count == 1000
    assert agents.to_pandas().groupby(["sex", "party"]).size()["Male", "Left"] == pytest.approx(
        177.6, abs=3
    )
    run_new(
        home, town(population={"size": 300, "targets": "us-adults", "where": {"state": "Ohio"}})
    )
    assert "every agent is synthetic" in " ".join(write_report(home, "study").warnings)


@pytest.fixture
def census(pools, write):
    """Another pool, with no party, and its own spelling."""
    rows = (line.rpartition(",")[0] for line in voters(1000, seed=1).upper().splitlines()[1:])
    pools.import_file(
        write("census.csv", "id,w,state,sex,age,age_group\n" + "\n".join(rows)),
        "census",
        id_column="id",
        licence="CC0",
    )


def test_several_pools_feed_one_draw_and_a_missing_field_is_matched(home, pools, census, targets):
    fill = [{"fields": ["party"], "by": ["age_group", "sex"]}]
    table, report = pools.draw(["voters", "census"], 3000, fill=fill)
    agents = table.to_pandas()
    assert (
        set(agents.sex) == {"Male", "Female"}
        and agents.source_id.str.match("voters:v|census:V").all()
    )
    assert (agents.party_filled == (agents.source_pool == "census")).all()
    assert report.filled[0].filled == agents.party_filled.sum() == pytest.approx(1000, abs=40)
    left = (agents.party == "Left")[agents.party_filled].groupby(agents.age < 45).mean()
    assert left.to_dict() == pytest.approx({True: 0.8, False: 0.3}, abs=0.06)
    scored = real_answers(Roster(table), Choice("party", "?", ("Left", "Right"), actual="party"))
    assert ((scored < 0) == agents.party_filled).all()
    population = {"pool": ["voters", "census"], "size": 99, "fill": fill, "targets": str(targets)}
    editing.create(home, "study", town(population=population), "person")
    assert (
        "party is a donor's: someone in voters + census"
        in checkpoints.request(home, "study").in_words()
    )


def test_donors_can_be_a_pool_that_is_not_drawn_from(pools, census):
    fill = {"fields": ["party"], "by": ["sex", "age", "state"], "donors": "voters"}
    agents, report = pools.draw("census", 1000, fill=[fill])
    assert agents["party"].null_count == 0 and 0 < report.filled[0].loosely < 200
    assert [pool.name for pool in report.pools] == [
        "census",
        "voters",
    ] and "CC0" in report.pool.licence
    pools.recode("census", "sex", levels={"M": ["MALE"], "F": ["FEMALE"]})
    with pytest.raises(SociumError, match="share no value of sex with any donor"):
        pools.draw("census", 10, fill=[fill])


def test_incomes_have_each_regions_mean(pools, write):
    means = write("m.csv", "Region,Mean income\nOH,50000\nIA,41000.5\nUT,70000\n")
    agents = pools.draw("voters", 500, income={"by": "state", "means": means})[0].to_pandas()
    assert agents.groupby("state").income.mean().to_dict() == pytest.approx(
        {"Ohio": 50_000, "Iowa": 41_000.5, "Utah": 70_000}, abs=0.01
    )
    with pytest.raises(SociumError, match="no mean above 0 for 'Iowa'"):
        pools.draw("voters", 500, income={"by": "state", "means": {"Ohio": 1}})


def test_incomes_are_log_normal_below_a_pareto_tail():
    found = incomes(np.ones(100_000), 1000, spread=0.7, top=0.1, alpha=2.5)
    body, places = stats.lognorm(np.sqrt(np.log(1.49))), (np.arange(100_000) + 0.5) / 100_000
    tail = stats.pareto(2.5, scale=body.ppf(0.9))
    shape = np.where(places < 0.9, body.ppf(places), tail.ppf((places - 0.9) / 0.1))
    assert (found / found[50_000])[100:-100] == pytest.approx(shape[100:-100], rel=1e-3)
    assert found.mean() == pytest.approx(1000)


def test_pools_join_on_states_and_nobody_is_matched_on_a_value_that_they_lack(pools, write):
    pools.import_file(write("few.csv", "state,age_group\nOH,65+\nIA,\n"), "few")
    fill = {"fields": ["party"], "by": ["state", "age_group"]}
    agents, report = pools.draw(["few", "voters"], 2, where={"source_pool": "few"}, fill=[fill])
    assert dict(
        zip(*agents.select(["state", "party_filled"]).to_pydict().values(), strict=True)
    ) == {"Ohio": True, "Iowa": False}
    assert (report.filled[0].unfilled, agents["party"].null_count) == (1, 1)
