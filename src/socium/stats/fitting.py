"""Fitting a simulation to figures, and finding which other values would fit about as well.

Points lie in the unit cube. The simulation has common draws, so a point always gives the same.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from socium.stats.keyed import Floats

CONFIDENCE = 0.95
_FAILED = 1e3
"""The residual of a point at which the simulation fails, or a figure is undefined."""
_FIRST_STEP, _HALVINGS, _CORRECTIONS, _LEAST_DIFFERENCE = 0.02, 3, 4, 0.015
_FAR = 4


@dataclass
class Search:
    simulate: Callable[[Floats], Floats]
    """Gives the mean figures at a point."""
    snap: Callable[[Floats], Floats]
    """Gives the nearest point that the parameters can take."""
    grain: Floats
    """The least change in each parameter."""
    observed: Floats
    scale: Floats
    """What each difference is divided by."""
    tried: dict[tuple[float, ...], Floats] = field(default_factory=dict)
    slack: float = 0
    """How much worse than the best a point may fit, and still be plausible."""

    def residuals(self, point: Floats) -> Floats:
        if (key := tuple(self.snap(point).tolist())) not in self.tried:
            self.tried[key] = self.simulate(np.array(key))
        return self._scaled(self.tried[key], self.observed)

    def loss(self, point: Floats) -> float:
        return float(np.square(self.residuals(point)).sum())

    @property
    def points(self) -> Floats:
        return np.array(list(self.tried))

    def losses(self, observed: Floats | None = None) -> Floats:
        """Of every point that was tried."""
        figures = np.array(list(self.tried.values()))
        gaps = self._scaled(figures, self.observed if observed is None else observed)
        return np.asarray(np.square(gaps).sum(axis=1))

    @property
    def best(self) -> Floats:
        """Of equals, the first that was tried."""
        return np.asarray(self.points[self.losses().argmin()])

    def minimise(self, start: Floats, evaluations: int, seed: int) -> None:
        """Differential evolution, then least squares from its best."""
        from scipy.optimize import differential_evolution

        each = max(6, 12 // len(start))
        differential_evolution(
            self.loss,
            [(0, 1)] * len(start),
            x0=start,
            popsize=each,
            maxiter=max(1, evaluations // (each * len(start)) - 1),
            polish=False,
            seed=seed % 2**32,
        )
        self._corrected(self.best, np.ones(len(start), bool), 3 * _CORRECTIONS)

    def replicas(self, runs: Floats, errors: Floats, block: int, seed: int) -> Floats:
        """What might have been observed if the best point were true: one for each fresh run.

        Where the data stray further from the fit than the runs do from theirs, the excess is added
        with random signs, by blocks since it may last from step to step.
        """
        random, misfit = np.random.default_rng(seed % 2**32), self.residuals(self.best)
        runs = runs + errors * random.standard_normal(runs.shape)
        usual = np.mean([self.losses(run).min() for run in runs])
        excess = np.sqrt(max(0, 1 - usual / (np.square(misfit).sum() or np.inf)))
        signs = random.choice([-1, 1], runs.shape)[:, np.arange(runs.shape[1]) // block]
        return np.asarray(runs + excess * signs * misfit * self.scale)

    def plausible(self, replicas: Floats) -> Floats:
        """The points that fit about as well as the best.

        The slack is how much worse than its own best fit the truth does on the replicas: a
        parametric bootstrap of the likelihood ratio. Each parameter is then pushed both ways, with
        the others refitted, until the slack is used up.
        """
        truth, slack = int(self.losses().argmin()), -1.0
        for _ in range(3):
            ratios = [(own := self.losses(one))[truth] - own.min() for one in replicas]
            if (wanted := float(np.quantile(ratios, CONFIDENCE, method="higher"))) <= 1.2 * slack:
                break
            slack = wanted
            for axis in range(len(self.grain)):
                for way in (-1, 1):
                    self._push(axis, way, self._limit(slack))
        self.slack = max(slack, wanted)
        return np.asarray(self.points[self.losses() <= self._limit(self.slack)])

    def is_idle(self, axis: int) -> bool:
        """Whether the figures are the very same at both its bounds."""
        ends = [np.where(np.arange(len(self.grain)) == axis, end, self.best) for end in (0, 1)]
        return all(np.array_equal(self.residuals(end), self.residuals(self.best)) for end in ends)

    def needs(self, points: Floats, axis: int, place: float) -> bool:
        """Whether any of them fits far worse with one parameter put back in its place."""
        moved = np.where(np.arange(len(self.grain)) == axis, place, points)
        return any(self.loss(point) > self._limit(_FAR * self.slack) for point in moved)

    def _limit(self, slack: float) -> float:
        return float(self.losses().min() + slack + 1e-12)

    def _push(self, axis: int, way: int, limit: float) -> None:
        inside = self.points[self.losses() <= limit]
        last, free = inside[(way * inside[:, axis]).argmax()], np.arange(len(self.grain)) != axis
        slope, step, failures = 1.0 - free, max(_FIRST_STEP, self.grain[axis]), 0
        while failures <= _HALVINGS and step >= self.grain[axis]:
            point = self.snap(last + way * step * slope)
            if point[axis] == last[axis]:
                return
            if self.loss(point) > limit and free.any():
                point = self._corrected(point, free, _CORRECTIONS, limit)
            if self.loss(point) <= limit:
                # A trade-off is a ridge, and the next step goes on along it.
                slope, last = (point - last) / (point[axis] - last[axis]), point
                step *= 1 if failures else 2
            else:
                step, failures = step / 2, failures + 1

    def _corrected(self, point: Floats, free: np.ndarray, tries: int, enough: float = -1) -> Floats:
        from scipy.optimize import least_squares

        best = [point]

        def residuals(shifted: Floats) -> Floats:
            if self.loss(best[0]) <= enough:
                raise StopIteration
            (moved := point.copy())[free] = shifted - 1
            best[0] = min(best[0], self.snap(moved), key=self.loss)
            return self.residuals(moved)

        # Its differences are relative, so the cube is moved away from 0. They must be wide, since
        # a simulation moves by whole agents.
        wide = np.maximum(_LEAST_DIFFERENCE, self.grain[free])
        with suppress(StopIteration), np.errstate(all="ignore"):
            least_squares(residuals, point[free] + 1, bounds=(1, 2), diff_step=wide, max_nfev=tries)
        return best[0]

    def _scaled(self, figures: Floats, observed: Floats) -> Floats:
        gaps = (figures - observed) / self.scale
        return np.asarray(np.where(np.isnan(gaps), _FAILED, gaps).clip(-1e100, 1e100))
