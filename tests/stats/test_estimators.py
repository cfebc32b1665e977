import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from socium.stats.intervals import Mean, clustered_mean, paired_gaps, replicate_mean, weighted_mean
from socium.stats.raking import fit_margins
from socium.stats.sampling import within_groups
from socium.stats.scores import brier, shares_among_others


def test_replicate_interval_is_students():
    values = np.array([0.3, 0.5, 0.45, 0.7, 0.2])
    assert replicate_mean(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert replicate_mean(values[:1]) == Mean(0.3, None, None)
    assert replicate_mean(np.array([np.nan])) == Mean(None, None, None)


def test_clones_of_one_person_do_not_narrow_the_interval():
    values = np.random.default_rng(0).random(40)
    cloned = clustered_mean(np.repeat(values, 25), np.ones(1000), np.repeat(np.arange(40), 25))
    assert cloned == pytest.approx(replicate_mean(values))


def _clones(random, people):
    source = np.repeat(np.arange(people), random.integers(1, 12, people))
    return (random.random(len(source)) < random.beta(1, 3, people)[source]).astype(float), source


def test_clustered_interval_equals_resampling_source_people():
    random = np.random.default_rng(1)
    values, source = _clones(random, 800)
    sums, sizes = np.bincount(source, values), np.bincount(source)
    resampled = stats.bootstrap(
        (sums, sizes),
        lambda s, n, axis: s.sum(axis) / n.sum(axis),
        paired=True,
        n_resamples=4000,
        method="percentile",
        rng=random,
    )
    found = clustered_mean(values, np.ones(len(values)), source)
    assert found[1:] == pytest.approx(resampled.confidence_interval, abs=0.002)


def test_clustered_interval_covers_the_truth_19_times_in_20():
    random, covered = np.random.default_rng(2), 0
    for _ in range(2000):
        values, source = _clones(random, 200)
        found = clustered_mean(values, np.ones(len(values)), source)
        covered += found.low <= 0.25 <= found.high
    assert 0.93 <= covered / 2000 <= 0.97


def test_raking_a_two_by_two_table_gives_the_closed_form():
    # Raking keeps the odds ratio, 9 here; even margins then need cells of 3, 1, 1 and 3.
    margins = [
        (np.array([0, 0, 1, 1]), np.array([4.0, 4])),
        (np.array([0, 1, 0, 1]), np.array([4.0, 4])),
    ]
    fitted = fit_margins(np.array([18.0, 1, 10, 5]), margins)
    assert fitted.converged
    assert fitted.weights == pytest.approx([3, 1, 1, 3])


def test_a_stalled_fit_is_not_called_converged():
    same = np.array([0, 1])
    assert not fit_margins(
        np.ones(2), [(same, np.array([8.0, 2])), (same, np.array([5.0, 5]))]
    ).converged


@given(
    st.lists(st.lists(st.integers(0, 50), min_size=1).filter(any), min_size=1, max_size=4),
    st.integers(1, 300),
    st.integers(0, 1000),
)
def test_systematic_counts_are_within_one_of_expectation(groups, size, seed):
    weights, sizes = np.concatenate(groups).astype(float), size + np.arange(len(groups))
    group = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    counts = np.bincount(within_groups(group, weights, sizes, True, [seed]), minlength=len(group))
    assert np.bincount(group, counts).tolist() == sizes.tolist()
    assert np.abs(counts - weights * (sizes / np.bincount(group, weights))[group]).max() <= 1
    assert not counts[weights == 0].any()


def test_brier_score():
    assert brier(np.array([[1.0, 0], [0.5, 0.5], [1, 0]]), np.array([0, 0, 1])).tolist() == [
        0,
        0.25,
        1,
    ]


def test_the_baseline_never_sees_a_persons_own_answer():
    people, cells = np.array([0, 0, 0, 1, 2, 3]), np.array([0, 0, 0, 0, 0, 1])
    one = shares_among_others(np.array([0, 0, 0, 1, 1, 0]), 2, np.ones(6), cells, people)
    other = shares_among_others(np.array([1, 1, 1, 1, 1, 0]), 2, np.ones(6), cells, people)
    assert one[0] == pytest.approx(other[0])
    assert one[0, 1] > 0.75
    assert one[5].tolist() == [0.5, 0.5]


def test_paired_gaps_give_the_difference_of_means_and_cover_it_when_answers_are_missing():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        weights, before = random.uniform(0.5, 2, 200), random.normal(size=200)
        after = before + 1 + random.normal(size=200) / 4
        before[random.random(200) < 0.3] = after[random.random(200) < 0.1] = np.nan
        mean = clustered_mean(paired_gaps(before, after, weights), weights, np.arange(200))
        gap = weighted_mean(after, weights) - weighted_mean(before, weights)
        assert mean.value == pytest.approx(gap)
        covered += mean.low < 1 < mean.high
    assert 0.92 < covered / 400 < 0.98
