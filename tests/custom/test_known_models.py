"""Models written as specs, against their known results."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from support.custom import ADOPTION, SIR, modelled
from support.engine import roster, series


@pytest.mark.parametrize(("beta", "gamma", "degree"), [(0.3, 0.25, 4), (0.15, 0.6, 8), (0.5, 1, 4)])
def test_sir_reaches_the_final_size_of_a_poisson_graph(beta, gamma, degree):
    own = {"beta": beta, "gamma": gamma, "first": 25}
    model = SIR | {"parameters": own, "network": {"kind": "random", "degree": degree}}
    transmission = beta / (beta + gamma - beta * gamma)
    final = brentq(lambda z: z - 1 + np.exp(-degree * transmission * z), 0.01, 1)
    assert series(modelled(model, 50_000, 70), "reach")[-1] == pytest.approx(final, abs=0.015)


def threshold_model(threshold, seen, start=False, **more):
    return {
        "agents": {"threshold": threshold, "joined": start},
        "acting": "not joined",
        "actions": {"join": {"question": "Do you join?", "rule": f"{seen} >= threshold"}},
        "updates": [{"when": "join", "set": {"joined": True}}],
        "measures": {"joined": "joined"},
    } | more


def test_granovetters_riot_needs_every_link_in_its_chain():
    model = threshold_model("persona.threshold", "count(joined)")
    riot = series(modelled(model, roster(100, threshold=[*range(100)]), 100), "joined")
    assert (100 * riot).round().tolist() == [*range(1, 101)]
    quiet = modelled(model, roster(100, threshold=[0, 2, *range(2, 100)]), 100)
    assert series(quiet, "joined")[-1] == 0.01


@pytest.mark.parametrize("spread", [11, 13.5, 25, 60])
def test_normal_thresholds_end_at_the_first_fixed_point(spread):
    """With a mean of 25%, it leaps from a few to nearly all at a deviation of about 12.2."""
    expected = 0
    for _ in range(200):
        expected = stats.norm.cdf(100 * expected, 25, spread)
    model = threshold_model(f"normal(25, {spread})", "100 * share(joined)")
    assert series(modelled(model, 50_000, 40), "joined")[-1] == pytest.approx(expected, abs=0.01)
    assert (expected < 0.05) == (spread < 12.2)


@pytest.mark.parametrize("degree", [2, 4, 12])
def test_cascades_on_a_random_graph_have_the_size_that_a_tree_gives(degree):
    """Watts's model, whose window closes as the graph gets dense, by Gleeson and Cahalane's map."""
    seeds, threshold, links = 0.005, 0.18, np.arange(1, 60)
    needed, chances, active = np.ceil(threshold * links), stats.poisson.pmf(links, degree), seeds
    for _ in range(300):
        tipped = stats.binom.sf(needed - 1, links - 1, active)
        active = seeds + (1 - seeds) * (links * chances / degree) @ tipped
    expected = seeds + (1 - seeds) * chances @ stats.binom.sf(needed - 1, links, active)
    network = {"kind": "random", "degree": degree}
    model = threshold_model(
        threshold, "share(joined, among=neighbours)", f"chance({seeds})", network=network
    )
    assert series(modelled(model, 50_000, 40), "joined")[-1] == pytest.approx(expected, abs=0.01)
    assert (expected > 0.5) == (degree < 12)


def test_adoption_follows_the_bass_curve():
    expected = [0]
    for _ in range(20):
        expected.append(expected[-1] + (1 - expected[-1]) * (0.02 + 0.4 * expected[-1]))
    assert series(modelled(ADOPTION, 100_000, 20), "adopted") == pytest.approx(
        expected[1:], abs=0.01
    )
