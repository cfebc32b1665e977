import numpy as np
import pytest

from socium.workflows.results import compare, results

from support.studies import run_branch, run_new, town, whole_panel


def test_mild_preferences_take_like_neighbours_from_a_half_to_about_82_percent(home):
    version = run_new(home, town(population={"size": 8100}, run={"steps": 40}))
    start = version.run.simulation.setup(0).agents
    assert start["alike"].sum() / start["neighbours"].sum() == pytest.approx(0.5, abs=0.01)
    last = version.panel.record(0, 39).metrics
    assert last["like_share"] == pytest.approx(0.82, abs=0.015)
    assert last["content"] > 0.999


@pytest.mark.parametrize(("size", "density"), [(1, 0.9), (50, 0.3), (81, 1), (200, 0.9)])
def test_the_panel_agrees_with_counting_neighbours_by_hand(home, size, density):
    scenario = {"kind": "schelling", "density": density, "threshold": 0.6}
    version = run_new(home, town(population={"size": size}, scenario=scenario))
    side, before = version.run.simulation.scenario_at(0).grid.side, None
    for step in range(6):
        rows = version.panel.rows(0, step).to_pylist()
        homes = {(row["x"], row["y"]): row["group"] for row in rows}
        assert len(homes) == size
        for row in rows:
            around = [
                homes.get(((row["x"] + dx) % side, (row["y"] + dy) % side))
                for dx in (-1, 0, 1)
                for dy in (-1, 0, 1)
                if dx or dy
            ]
            assert (row["alike"], row["neighbours"]) == (
                around.count(row["group"]),
                8 - around.count(None),
            )
            assert row["content"] == (5 * row["alike"] >= 3 * row["neighbours"])
            if before and (was := before[row["agent_id"]])["content"]:
                assert (row["decision"], row["x"], row["y"]) == ("Stay", was["x"], was["y"])
            elif before:
                assert row["decision"] == "Move"
        before = rows


@pytest.mark.parametrize("at", [0, 1, 5])
def test_a_branch_that_changes_nothing_equals_its_parent(home, at):
    parent = run_new(home, town(run={"steps": 6, "replicates": 2}))
    assert whole_panel(run_branch(home, "study@v1", at)) == whole_panel(parent)
    assert whole_panel(run_branch(home, "study@v2", 3, set={"threshold": 0.4})) == whole_panel(
        parent
    )
    assert parent.panel.record(0, 0).digest != parent.panel.record(1, 0).digest


def test_a_branch_equals_a_fresh_run_with_the_same_intervention(home):
    parent = run_new(home, town())
    branch = run_branch(home, "study", 2, set={"threshold": 0.7}, until=3)
    fresh = run_new(
        home, town(interventions=[{"at": 2, "until": 3, "set": {"threshold": 0.7}}]), "fresh"
    )
    assert whole_panel(branch) == whole_panel(fresh) != whole_panel(parent)
    assert len(list(home.run_folder(branch.key).glob("replicate-0/step-*"))) == 4


def test_a_setting_holds_from_step_0_until_its_last_step(home):
    version = run_new(home, town(interventions=[{"at": 0, "until": 1, "set": {"threshold": 0}}]))
    moved = [version.panel.record(0, step).metrics["moved"] for step in range(3)]
    assert moved[:2] == [0, 0] and moved[2] > 0.2


def test_interacting_agents_get_intervals_only_from_replicates(home):
    run_new(home, town(), "once")
    assert all(point.low is None for point in results(home, "once").points)
    assert "run.replicates" in results(home, "once").interval

    parent = run_new(home, town(run={"steps": 6, "replicates": 4}))
    branch = run_branch(home, "study", 1, set={"threshold": 0.1})
    effect = [
        e for e in compare(home, "study@v1", "study@v2").effects if e.measure == "like_share"
    ][-1]
    a, b = (
        [v.panel.record(r, 5).metrics["like_share"] for r in range(4)] for v in (parent, branch)
    )
    gaps = np.subtract(b, a)
    assert effect.value == pytest.approx(gaps.mean())
    assert effect.high == pytest.approx(gaps.mean() + 3.182446 * gaps.std(ddof=1) / 2)
    assert effect.high < 0


def test_a_language_model_fills_the_same_action_space(home, server):
    parent = run_new(home, town(behavior={"kind": "llm", "model": "fake"}))
    assert set(whole_panel(parent)["source"]) == {"llm"}
    assert set(whole_panel(parent)["decision"]) == {"Stay", "Move"}
    assert len(server.prompts) <= 45 * 2  # Every possible neighbourhood, in two orders.
    assert whole_panel(run_branch(home, "study", 2)) == whole_panel(parent)
