"""One method's predictions at every origin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from socium.stats.intervals import Floats

FEWEST_ERRORS, MOST_ERRORS = 6, 60


@dataclass(frozen=True)
class Forecasts:
    """NaN where it has none. The interval is 95%."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def by_record(cls, value: Floats, known: Floats) -> "Forecasts":
        """With intervals from its own earlier errors, as far as they were known at each origin."""
        reach = np.full(len(value), np.nan)
        for origin in np.flatnonzero(~np.isnan(value)):
            errors = value - known[origin]
            if len(errors := errors[~np.isnan(errors)][-MOST_ERRORS:]) >= FEWEST_ERRORS:
                reach[origin] = stdtrit(len(errors), 0.975) * np.sqrt(np.mean(errors**2))
        return cls(value, value - reach, value + reach)

    def within(self, whole: float, last: Floats) -> "Forecasts":
        """A share's intervals end at none and at all, wherever the series is such a share too."""
        fits = (np.minimum(self.value, last) >= 0) & (np.maximum(self.value, last) <= whole)
        low, high = (np.where(fits, own.clip(0, whole), own) for own in (self.low, self.high))
        return Forecasts(self.value, low, high)


def last_published(known: Floats) -> tuple[NDArray[np.intp], Floats]:
    """At each origin, the latest period that had a value, or -1, and that value."""
    places = np.where(np.isnan(known), -1, np.arange(known.shape[1])).max(axis=1)
    return places, known[np.arange(len(known)), places]
