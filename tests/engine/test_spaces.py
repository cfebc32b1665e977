"""Grids, planes and networks, against brute force and against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from socium.engine.draws import Draws
from socium.engine.grids import Grid, allot, claim
from socium.engine.networks import NetworkSpec, connect
from socium.engine.planes import Plane, bearing, towards

from support.engine import roster

SEEDS = st.integers(0, 10**6)


def graph(size, people=None, **spec):
    network = connect(NetworkSpec(**spec), people or roster(size), Draws(1, 0, -1), None)
    made = nx.empty_graph(size)
    made.add_edges_from(zip(*network.links, strict=True))
    assert 2 * made.number_of_edges() == len(network.links[0])  # No loop, and no link twice.
    return made


def degrees(made):
    return np.array([degree for _, degree in made.degree])


@given(SEEDS, st.integers(1, 3), st.integers(0, 4))
def test_sums_around_a_cell_wrap_at_the_edges(seed, reach, spare):
    grid = Grid(2 * reach + 1 + spare)
    values, cells = np.random.default_rng(seed).integers(0, 5, grid.cells), np.arange(grid.cells)
    span = range(-reach, reach + 1)
    by_hand = sum(values[grid.shifted(cells, x, y)] for x in span for y in span if x or y)
    assert grid.around(values, reach).tolist() == by_hand.tolist()


def test_cells_are_allotted_and_claimed_fairly():
    ids, wanted = np.arange(3), np.array([7, 7, 9])
    moments = [Draws(1, 0, step, ids=ids) for step in range(2000)]
    won = np.array([claim(wanted, draws) for draws in moments])
    assert (won.sum(axis=1) == 2).all() and won.mean(axis=0) == pytest.approx(
        [0.5, 0.5, 1], abs=0.04
    )
    given = np.array([allot(np.arange(4), draws) for draws in moments])
    assert all(len(set(row)) == 3 for row in given)
    assert np.bincount(given[:, 0]) / 2000 == pytest.approx([0.25] * 4, abs=0.04)


@given(SEEDS, st.booleans(), st.floats(0.1, 9))
def test_pairs_are_those_within_reach(seed, wraps, reach):
    plane, luck = Plane(10, 6, wraps), np.random.default_rng(seed)
    points = plane.inside(luck.uniform(-1, 11, 25) + 1j * luck.uniform(-1, 7, 25))
    shifts = [x + 1j * y for x in (-10, 0, 10) for y in (-6, 0, 6)] if wraps else [0]
    apart = np.abs(points[None] - points[:, None] + np.array(shifts)[:, None, None]).min(axis=0)
    pairs = plane.pairs(points, luck.permutation(25), reach)
    assert pairs.counts().tolist() == ((apart <= reach).sum(axis=1) - 1).tolist()
    assert np.abs(pairs.offset) == pytest.approx(apart[pairs.own, pairs.other])


def test_bearings_go_clockwise_from_north():
    assert bearing(np.array([1j, 1, -1j, -1])).tolist() == [0, 90, 180, 270]
    assert towards(np.array([90.0, 180])) == pytest.approx([1, -1j])


def test_a_small_world_is_like_networkxs():
    assert nx.utils.edges_equal(graph(50, rewire=0).edges, nx.watts_strogatz_graph(50, 6, 0).edges)
    ours, theirs = graph(3000), nx.watts_strogatz_graph(3000, 6, 0.1, seed=1)
    assert ours.number_of_edges() == pytest.approx(9000, rel=0.002)
    assert nx.average_clustering(ours) == pytest.approx(nx.average_clustering(theirs), abs=0.02)
    paths = [
        np.mean([[*nx.shortest_path_length(made, n).values()] for n in range(0, 3000, 100)])
        for made in (ours, theirs)
    ]
    assert paths[0] == pytest.approx(paths[1], rel=0.05)


def test_a_scale_free_network_has_barabasi_and_alberts_degrees():
    found, k = degrees(graph(50_000, kind="scale_free")), np.array([3, 4, 6, 10, 30])
    assert (found[:, None] >= k).mean(axis=0) == pytest.approx(3 * 4 / (k * (k + 1)), rel=0.08)


def test_a_random_network_has_poisson_degrees():
    found = degrees(graph(20_000, kind="random"))
    assert (found.mean(), found.var()) == pytest.approx((6, 6), rel=0.04)


@pytest.mark.parametrize("homophily", [0, 0.7, 1])
def test_homophily_is_newmans_assortativity(homophily):
    towns = np.random.default_rng(0).choice(["a", "b", "c"], 5000, p=[0.6, 0.3, 0.1])
    made = graph(5000, roster(5000, town=towns), kind="homophilous", by="town", homophily=homophily)
    nx.set_node_attributes(made, dict(enumerate(towns)), "town")
    assert nx.attribute_assortativity_coefficient(made, "town") == pytest.approx(
        homophily, abs=0.02
    )


def test_the_dead_and_newcomers_are_nobodys_neighbours():
    ring = connect(NetworkSpec(degree=2, rewire=0), roster(5), Draws(1, 0, -1), None)
    ids, values = np.array([3, 7, 0, 2, 1]), np.array([1000, 9, 1, 100, 10])
    assert ring.totals(values, ids).tolist() == [100, 0, 10, 1010, 101]
    assert {(*sorted(ids[[a, b]]),) for a, b in zip(*ring.among(ids), strict=True)} == {
        (0, 1),
        (1, 2),
        (2, 3),
    }
