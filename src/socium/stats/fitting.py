"""Fitting a simulation to figures, and finding which other values they cannot rule out.

Points lie in the unit cube. The simulation has common draws, so a point always gives the same.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from socium.stats.keyed import Floats

Codes = NDArray[np.int64]

CONFIDENCE = 0.95
_FAILED = 1e3
"""The residual of a point at which the simulation fails, or a figure is undefined."""
_FIRST_STEP, _HALVINGS, _CORRECTIONS, _LEAST_DIFFERENCE = 0.02, 3, 4, 0.015
_FAR, _TURNS, _REPLICAS, _MOST_LASTING = 4, 6, 400, 0.9


def means(rows: Floats) -> Floats:
    """Over the rows in which each figure is defined."""
    counts = (~np.isnan(rows)).sum(axis=0)
    return np.asarray(np.nansum(rows, axis=0) / np.where(counts, counts, np.nan))


@dataclass
class Search:
    simulate: Callable[[Floats], Floats]
    """Gives the figures at a point, with a row for each run."""
    snap: Callable[[Floats], Floats]
    """Gives the nearest point that the parameters can take."""
    grain: Floats
    """The least change in each parameter."""
    observed: Floats
    scale: Floats
    """What each difference is divided by."""
    tried: dict[tuple[float, ...], Floats] = field(default_factory=dict)
    """The mean figures at each point."""
    _noises: dict[tuple[float, ...], float] = field(default_factory=dict)
    _noise: float = 0
    _steady: float = 0
    """The part of a loss that comes of the data, wherever the point is."""
    _slack: float = 0
    """How much worse than the best a point may fit, and still be plausible."""

    def residuals(self, point: Floats) -> Floats:
        if (key := tuple(self.snap(point).tolist())) not in self.tried:
            runs = self.simulate(np.array(key))
            self.tried[key], self._noises[key] = means(runs), self.noise(runs)
        return self._scaled(self.tried[key], self.observed)

    def loss(self, point: Floats) -> float:
        return float(np.square(self.residuals(point)).sum())

    @property
    def points(self) -> Floats:
        return np.array(list(self.tried))

    def losses(self) -> Floats:
        """Of every point that was tried."""
        return next(self._losses_on(self.observed[None]))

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

    def plausible(self, runs: Floats, errors: Floats, series: Codes, seed: int) -> Floats:
        """The points that cannot be ruled out. `runs` are fresh ones at the best.

        Each figure has a standard error, which may be 0, and the number of its series.
        The slack is how much worse than its own best fit the truth does on such runs: a parametric
        bootstrap of the likelihood ratio. Each parameter is then pushed both ways, with the others
        refitted, until the slack is used up.
        """
        truth, replicas = int(self.losses().argmin()), self._replicas(runs, errors, series, seed)
        self._steady = self.losses().min() + np.square(errors / self.scale).sum()
        self._noise = self.noise(runs)
        for turn in range(_TURNS):
            ratios = [own[truth] - own.min() for own in self._losses_on(replicas)]
            before, wanted = self._slack, float(np.quantile(ratios, CONFIDENCE, method="higher"))
            self._slack = max(before, wanted)
            if turn and wanted <= 1.2 * before:
                break
            for axis in range(len(self.grain)):
                for way in (-1, 1):
                    self._push(axis, way)
        return self._inside()

    def noise(self, runs: Floats) -> float:
        """The loss that a run has against their mean, by chance alone. One run does not tell."""
        if len(runs) < 2 or np.isnan(runs).any():
            return np.inf
        return float((runs / self.scale).var(axis=0, ddof=1).sum())

    def is_idle(self, axis: int, place: float) -> bool:
        """Whether the figures are the very same at both its bounds, and at a place between."""
        ends = [
            np.where(np.arange(len(self.grain)) == axis, end, self.best) for end in (0, 1, place)
        ]
        return all(np.array_equal(self.residuals(end), self.residuals(self.best)) for end in ends)

    def needs(self, points: Floats, axis: int, place: float) -> bool:
        """Whether any of them fits far worse with one parameter put back in its place."""
        moved = np.where(np.arange(len(self.grain)) == axis, place, points)
        return not all(self._fits(point, self.losses().min(), _FAR) for point in moved)

    def _losses_on(self, rows: Floats) -> Iterator[Floats]:
        figures = np.array(list(self.tried.values()))
        return (np.square(self._scaled(figures, row)).sum(axis=1) for row in rows)

    def _replicas(self, runs: Floats, errors: Floats, series: Codes, seed: int) -> Floats:
        """What might have been observed if the best point were true.

        Where the data stray further from the fit than the runs do from theirs, the excess is taken
        for error in the data.
        """
        random, misfit = np.random.default_rng(seed % 2**32), self.residuals(self.best)
        runs = np.resize(runs, (_REPLICAS, len(misfit)))
        runs = runs + errors * random.standard_normal(runs.shape)
        usual = np.mean([own.min() for own in self._losses_on(runs)])
        excess = np.sqrt(max(0, 1 - usual / (np.square(misfit).sum() or np.inf)))
        for own in (series == number for number in np.unique(series)):
            noise = _errors_like(misfit[own], len(self.grain) * own.mean(), random)
            runs[:, own] += excess * noise * self.scale[own]
        return np.asarray(runs)

    def _fits(self, point: Floats, least: float, times: float = 1) -> bool:
        """Where runs are far steadier than at the best point, chance excuses that much less."""
        loss, noise = self.loss(point), self._noises[tuple(self.snap(point).tolist())]
        own, whole = _FAR * (noise + self._steady), self._noise + self._steady
        return loss <= least + times * self._slack * (own / whole if own < whole else 1) + 1e-12

    def _inside(self) -> Floats:
        least = self.losses().min()
        return np.array([point for point in self.points if self._fits(point, least)])

    def _push(self, axis: int, way: int) -> None:
        inside, fits = self._inside(), partial(self._fits, least=self.losses().min())
        last, free = inside[(way * inside[:, axis]).argmax()], np.arange(len(self.grain)) != axis
        slope, step, failures = 1.0 - free, max(_FIRST_STEP, self.grain[axis]), 0
        while failures <= _HALVINGS and step >= self.grain[axis]:
            point = self.snap(last + way * step * slope)
            if point[axis] == last[axis]:
                return
            if not fits(point) and free.any():
                point = self._corrected(point, free, _CORRECTIONS, fits)
            if fits(point):
                # A trade-off is a ridge, and the next step goes on along it.
                slope, last = (point - last) / (point[axis] - last[axis]), point
                step *= 1 if failures else 2
            else:
                step, failures = step / 2, failures + 1

    def _corrected(
        self,
        point: Floats,
        free: NDArray[np.bool_],
        tries: int,
        is_enough: Callable[[Floats], bool] = lambda point: False,
    ) -> Floats:
        from scipy.optimize import least_squares

        best = [point]

        def residuals(shifted: Floats) -> Floats:
            if is_enough(best[0]):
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


def _errors_like(misfit: Floats, fitted: float, random: np.random.Generator) -> Floats:
    """Rows of error that lasts from step to step as a misfit does, with Student's heavy tails.

    The `fitted` parameters have taken up some of the error, and most of what lasts in it.
    """
    count, size = len(misfit), np.square(misfit).sum()
    lasting = misfit[1:] @ misfit[:-1] / size + (1 + fitted) / count if size and count > 2 else 0
    lasting = min(max(lasting, 0), _MOST_LASTING)
    free = max(count - fitted, 1)
    noise = random.standard_normal((_REPLICAS, count))
    for step in range(1, count):
        noise[:, step] = lasting * noise[:, step - 1] + np.sqrt(1 - lasting**2) * noise[:, step]
    freedom = max(2, free * (1 - lasting**2) / (1 + lasting**2))
    return np.asarray(
        noise * np.sqrt(size / free * freedom / random.chisquare(freedom, (_REPLICAS, 1)))
    )
