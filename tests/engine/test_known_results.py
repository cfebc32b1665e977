"""Each classic model against a result that was known before it was written."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import brentq

from support.engine import series, simulation, steps_of


@pytest.mark.parametrize("density", [0.1, 0.25, 0.6])
def test_nasch_without_dawdling_flows_at_the_lesser_of_free_and_jammed_flow(density):
    flow = series(simulation("nasch", 300, 400, density=density, dawdle=0), "flow")
    assert flow[-1] == pytest.approx(min(5 * density, 1 - density))


@pytest.mark.parametrize(("density", "dawdle"), [(0.2, 0.2), (0.5, 0.5), (0.8, 0.3)])
def test_nasch_at_top_speed_one_follows_the_exact_flow_formula(density, dawdle):
    road = simulation("nasch", 4000, 400, density=density, dawdle=dawdle, top_speed=1)
    exact = (1 - np.sqrt(1 - 4 * (1 - dawdle) * density * (1 - density))) / 2
    assert series(road, "flow")[200:].mean() == pytest.approx(exact, rel=0.01)


def test_boids_come_to_fly_one_way_but_not_without_alignment():
    flock = series(simulation("boids", 200, 400, area=1200), "polarisation")
    swarm = series(simulation("boids", 200, 400, area=1200, alignment=0), "polarisation")
    assert flock[0] < 3 / np.sqrt(200) and flock[-50:].mean() > 0.85
    assert swarm[-200:].mean() < 0.25


def test_a_lone_walker_gets_up_to_speed_exponentially():
    steps = steps_of(simulation("social_force", 1, 20, area=1e6, pace_spread=0))
    speeds = [np.hypot(step.state["vx"], step.state["vy"])[0] for step in steps]
    assert speeds == pytest.approx(1.34 * (1 - np.exp(-0.1 * np.arange(1, 21) / 0.5)), rel=1e-6)


def test_walkers_push_each_other_by_the_stated_force_and_a_narrow_exit_delays_them():
    hall = simulation("social_force", 30, 1, area=1, pace=1e-3, pace_spread=0, top_speed=10)
    start, [step] = hall.setup(0), steps_of(hall)
    at = start["x"] + 1j * start["y"]
    for agent, (vx, vy) in enumerate(zip(step.state["vx"], step.state["vy"], strict=True)):
        away = [at[agent] - other for other in at if 0 < abs(at[agent] - other) <= 2]
        push = sum(2 * np.exp((0.6 - abs(d)) / 0.4) * d / abs(d) for d in away)
        door = complex(np.sqrt(30), np.sqrt(30) / 2) - at[agent]
        goal = start["pace"][agent] * door / abs(door) + 0.5 * push
        assert complex(vx, vy) == pytest.approx(goal * (1 - np.exp(-0.2)))
    wide, narrow = (simulation("social_force", 60, 400, exit_width=w) for w in (4, 0.6))
    assert series(wide, "evacuated")[-1] == 1
    assert series(wide, "time")[-1] < series(narrow, "time")[-1]


def test_sugarscape_selects_for_low_metabolism_and_breeds_inequality():
    land = simulation("sugarscape", 800, 150)
    steps = steps_of(land)
    first, last = steps[0].metrics, steps[-1].metrics
    assert first["gini"] == pytest.approx(0.23, abs=0.03) and last["gini"] > 0.3
    assert first["metabolism"] == pytest.approx(2.5, abs=0.1) and last["metabolism"] < 2.1
    assert 200 < last["survivors"] < 650
    renewed = steps_of(simulation("sugarscape", 800, 300, replacement=True))
    assert {step.metrics["survivors"] for step in renewed} == {800}
    assert np.mean([step.metrics["gini"] for step in renewed[200:]]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("memory", "steps", "volatility"), [(2, 300, 4.8), (6, 1500, 0.28), (10, 3000, 0.83)]
)
@pytest.mark.slow
def test_the_minority_game_follows_its_volatility_curve(memory, steps, volatility):
    game = simulation("minority_game", 101, steps, memory=memory)
    runs = [series(game, "volatility", r)[steps // 2 :].mean() for r in range(9000 // steps)]
    assert np.mean(runs) == pytest.approx(volatility, rel=0.2)


@pytest.mark.parametrize(
    ("pair", "scores"),
    [
        (["tit_for_tat", "defector"], [99, 104]),
        (["tit_for_tat", "tit_for_tat"], [300, 300]),
        (["grudger", "defector"], [99, 104]),
        (["cooperator", "defector"], [0, 500]),
    ],
)
def test_axelrods_pairs_score_what_arithmetic_says(pair, scores):
    state = steps_of(simulation("axelrod", 2, 100, strategies=pair))[-1].state
    assert state["score"][np.argsort(state["strategy"])].tolist() == scores


@pytest.mark.parametrize("players", [7, 8])
def test_every_pair_of_players_meets_once_in_a_step(players):
    game = simulation("axelrod", players, 3, strategies=["tit_for_tat", "defector", "cooperator"])
    state = steps_of(game)[-1].state
    totals = {(0, 0): 9, (0, 3): 9, (3, 0): 9, (3, 3): 9, (0, 4): 2, (4, 0): 7, (3, 4): 0}
    totals |= {(4, 3): 15, (4, 4): 3}
    expected = np.zeros(players)
    for a, b in combinations(range(players), 2):
        expected[a] += totals[state["strategy"][a], state["strategy"][b]]
        expected[b] += totals[state["strategy"][b], state["strategy"][a]]
    assert state["score"].tolist() == expected.tolist()
    assert set(state["games"]) == {3 * (players - 1)}


def test_civil_violence_comes_in_bursts_and_never_under_a_legitimate_government():
    unrest = series(simulation("civil_violence", 1120, 300), "unrest")
    starts = np.flatnonzero((unrest[1:] > 0.08) & (unrest[:-1] <= 0.08))
    assert len(starts) >= 4 and np.median(unrest) < 0.02 and unrest.max() > 0.15
    assert not series(simulation("civil_violence", 1120, 50, legitimacy=0.9), "unrest").any()


def test_each_arrest_is_of_a_rebel_in_an_officers_sight():
    town = simulation("civil_violence", 300, 12, vision=2, legitimacy=0.5)
    before, side, arrests = town.setup(0), town.scenario_at(0).grid.side, 0
    for step in steps_of(town):
        y, x = np.divmod(before.world["police"], side)
        apart = [abs(before[n][:, None] - at) for n, at in (("x", x), ("y", y))]
        in_sight = np.maximum(*(np.minimum(d, side - d) for d in apart)) <= 2
        rebels, caught = step.last.actions["stance"] == 1, step.state["term"] > before["term"]
        assert not (caught & ~(rebels & in_sight.any(axis=1))).any()
        assert (in_sight[rebels].any(axis=0) == in_sight[caught].any(axis=0)).all()
        cells = np.append(step.state["y"] * side + step.state["x"], step.state.world["police"])
        assert len(set(cells)) == len(cells)
        before, arrests = step.state, arrests + caught.sum()
    assert arrests > 50


@pytest.mark.parametrize(("beta", "gamma", "degree"), [(0.2, 0.5, 6), (0.1, 0.25, 6), (0.54, 1, 4)])
def test_sir_reaches_the_final_size_of_a_poisson_graph(beta, gamma, degree):
    network = {"kind": "random", "degree": degree}
    town = simulation("sir", 50_000, 100, network=network, beta=beta, gamma=gamma, spreaders=25)
    transmission = beta / (beta + gamma - beta * gamma)
    final = brentq(lambda z: z - 1 + np.exp(-degree * transmission * z), 0.01, 1)
    assert series(town, "reach")[-1] == pytest.approx(final, abs=0.01)


@pytest.mark.parametrize(
    ("confidence", "least", "most"), [(0.05, 6, 10), (0.15, 2, 3), (0.3, 1, 1)]
)
def test_hegselmann_krause_ends_in_the_known_number_of_clusters(confidence, least, most):
    talk = simulation("hegselmann_krause", 100, 60, confidence=confidence)
    clusters = [series(talk, "clusters", replicate)[-1] for replicate in range(30)]
    assert np.mean([least <= count <= most for count in clusters]) >= 0.9


@pytest.mark.parametrize("network", [None, {"kind": "scale_free", "degree": 4}])
def test_hegselmann_krause_equals_averaging_over_every_pair(network):
    talk = simulation("hegselmann_krause", 150, 5, network=network)
    opinion, hears = talk.setup(0)["opinion"], np.eye(150, dtype=bool) | (network is None)
    if network:
        hears[talk.network(0).links] = True
    for step in steps_of(talk):
        close = hears & (abs(opinion[:, None] - opinion) <= 0.15)
        opinion = close @ opinion / close.sum(axis=1)
        assert step.state["opinion"] == pytest.approx(opinion)


def test_moving_cost_and_patience_slow_schellings_sorting():
    plain, patient, costly = (
        simulation("schelling", 2000, 80, **params)
        for params in ({}, {"patience": 2}, {"moving_cost": 0.15})
    )
    assert series(patient, "moved")[:3].astype(bool).tolist() == [False, False, True]
    quick, slow = series(plain, "like_share"), series(patient, "like_share")
    assert np.argmax(slow > 0.78) > 2 * np.argmax(quick > 0.78)
    assert slow[-1] == pytest.approx(quick[-1], abs=0.03)
    tolerant = simulation("schelling", 2000, 80, threshold=0.25)
    assert series(costly, "like_share").tolist() == series(tolerant, "like_share").tolist()
