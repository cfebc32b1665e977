import hashlib
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from socium.engine.draws import Draws
from socium.stats import keyed

IDS = np.arange(100_000)


def test_a_draw_is_the_same_among_few_ids_or_many():
    few = [keyed.uniform([1], part) for part in np.array_split(IDS, 100)]
    assert np.array_equal(keyed.uniform([1], IDS), np.concatenate(few))


def test_golden_vectors():
    ids = np.array([0, 1, 2, 10**12])
    assert Draws(1, 0, 3).uniform("turn", ids).tolist() == [
        0.8690911615575149,
        0.7868315961685018,
        0.9218088977404851,
        0.33312386909059744,
    ]
    nominal = [0, 0, 1, 0, 0, 1, 0, 2, 0, 0, 2, 1]
    ordinal = [2, 0, 0, 1, 2, 2, 0, 0, 1, 1, 1, 0]
    even = np.full((12, 3), 1 / 3)
    assert Draws(7, 1, 2).choose("q", IDS[:12], "xyz", even, ordered=False).tolist() == nominal
    assert Draws(7, 1, 2).choose("q", IDS[:12], "xyz", even, ordered=True).tolist() == ordinal


@given(st.integers(0, 2**63 - 1), st.integers(), st.text())
def test_arrays_agree_with_exact_integer_arithmetic(agent, seed, purpose):
    def mix(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    assert mix(0x9E3779B97F4A7C15) == 0xE220A8397B1DCDAF  # SplitMix64's published first output.
    key = hashlib.blake2b(json.dumps([seed, purpose]).encode(), digest_size=16).digest()
    first, second = int.from_bytes(key[:8], "little"), int.from_bytes(key[8:], "little")
    bits = mix(mix((agent * 0x9E3779B97F4A7C15 + first) % 2**64) ^ second)
    assert keyed.uniform([seed, purpose], np.array([agent]))[0] == ((bits >> 12) + 0.5) / 2**52


def test_draws_are_uniform_and_every_part_of_the_key_gives_unrelated_ones():
    moments = [Draws(1, 0, 0), Draws(2, 0, 0), Draws(1, 1, 0), Draws(1, 0, 1), Draws(1, 0, 0, 1)]
    rows = [moment.uniform("a", IDS) for moment in moments]
    rows += [moments[0].uniform("b", IDS), moments[0].uniform("a", IDS, item="q")]
    assert all(stats.kstest(row, "uniform").pvalue > 0.001 for row in rows)
    rows.append(moments[0].uniform("a", IDS + 1))
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 0.012


def test_choices_follow_their_chances_and_never_take_an_impossible_option():
    chances = np.tile([0.1, 0.0, 0.6, 0.3], (len(IDS), 1))
    for picks in (keyed.choose([1], IDS, "abcd", chances), keyed.choose_ordered([1], IDS, chances)):
        counts = np.bincount(picks)
        assert counts[1] == 0
        assert stats.chisquare(counts[[0, 2, 3]], [10_000, 60_000, 30_000]).pvalue > 0.001


def test_listing_options_in_another_order_changes_no_pick():
    chances = np.tile([0.2, 0.5, 0.3], (len(IDS), 1))
    forward = keyed.choose([1], IDS, "abc", chances)
    assert (keyed.choose([1], IDS, "cba", chances[:, ::-1]) == 2 - forward).all()


def test_a_shift_moves_agents_only_in_its_direction():
    before, after = (np.tile(row, (len(IDS), 1)) for row in ([0.4, 0.4, 0.2], [0.3, 0.3, 0.4]))
    old, new = (keyed.choose([1], IDS, "abc", chances) for chances in (before, after))
    assert set(new[old != new]) == {2}
    old, new = (keyed.choose_ordered([1], IDS, chances) for chances in (before, after))
    assert (new >= old).all() and (new > old).any()
