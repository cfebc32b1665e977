import numpy as np
import pandas as pd
import pytest
from scipy import stats

from socium.analysis.estimates import Point
from socium.reports import smoothing
from socium.reports.report import write_report

from support.papers import Page
from support.studies import run_branch, run_new, town


def interval(replicates):
    return stats.t.interval(0.95, len(replicates) - 1, replicates.mean(), stats.sem(replicates))


def course(runs):
    return [
        Point(measure="m", step=step, value=own.mean(), low=low, high=high)
        for step, own in enumerate(runs)
        for low, high in [interval(own)]
    ]


def test_a_moving_mean_is_that_of_pandas_and_its_band_holds_the_true_interval():
    runs = np.random.default_rng(0).exponential(size=(200, 5))
    wanted = pd.DataFrame(runs).rolling(smoothing.WINDOW, min_periods=1).mean().to_numpy()
    for point, own in zip(smoothing.smoothed(course(runs)), wanted, strict=True):
        low, high = interval(own)
        assert point.value == pytest.approx(own.mean())
        assert point.low <= low + 1e-9 and point.high >= high - 1e-9


def test_a_step_without_an_interval_leaves_no_hole_in_the_band():
    points = course(np.random.default_rng(0).normal(size=(60, 3)))
    bare = [point.model_copy(update={"low": None, "high": None}) for point in points]
    assert all(own.low < own.high for own in smoothing.smoothed(points[:59] + bare[59:]))
    assert all(own.low is None for own in smoothing.smoothed(bare))


def test_only_a_long_course_of_noise_is_smoothed():
    noise = np.random.default_rng(0).normal(size=(200, 3))
    assert smoothing.is_jagged(course(noise))
    assert not smoothing.is_jagged(course(noise[:100]))
    assert not smoothing.is_jagged(course(noise.cumsum(0)))


def test_a_smoothed_chart_says_so(home):
    game = {"scenario": {"kind": "minority_game"}, "population": {"size": 101}}
    run_new(home, town(**game, run={"steps": 200}))
    run_branch(home, "study", 190, do="forget")
    assert "v2 minus v1: mean of the last 25 steps" in Page.of(write_report(home, "study")).text
