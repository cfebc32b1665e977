"""What is tracked at every step, and the figures that sum up a whole run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from socium.errors import SociumError, listed
from socium.stats.intervals import weighted_mean
from socium.stats.keyed import Floats

Over = Literal["last", "mean", "settled", "peak", "peak step", "burstiness"]
Metrics = dict[str, float | None]

_OVER: dict[Over, tuple[str, Callable[[Floats], Any]]] = {
    "last": ("{} at the last step", lambda series: series[-1]),
    "mean": ("{}, averaged over the run", np.nanmean),
    "settled": ("{}, averaged over the run's second half", lambda s: _mean(s[len(s) // 2 :])),
    "peak": ("peak {}", np.nanmax),
    "peak step": ("step of the peak {}", np.nanargmax),
    "burstiness": (
        "burstiness (deviation over mean) of the {}",
        lambda series: np.nanstd(series) / (_mean(series) or np.inf),
    ),
}


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    _: KW_ONLY
    share: bool = False
    """Whether it lies between 0 and 1, and is read as a percentage."""
    over: tuple[Over, ...] = ("last",)
    """Its endpoints: the ways in which its steps are summed up."""
    headline: bool = True
    topic: str = ""
    """Shared by measures that are read together, such as the options of one question."""
    item: str = ""
    """The item that it is computed from, if it is computed from just one."""

    def __post_init__(self) -> None:
        if isinstance(self.over, str) or not set(self.over) <= set(_OVER):
            raise SociumError(
                f"The measure {self.name!r} has over={self.over!r}. Give a tuple, as in "
                f'("peak",), from: {listed(_OVER)}.'
            )


@dataclass(frozen=True)
class Endpoint:
    measure: Measure
    over: Over

    @property
    def name(self) -> str:
        return self.measure.name + ("" if self.over == "last" else f" ({self.over})")

    @property
    def label(self) -> str:
        own = self.measure.label
        said = _OVER[self.over][0].format(own[:1].lower() + own[1:])
        return said[:1].upper() + said[1:]

    @property
    def share(self) -> bool:
        return self.measure.share and self.over not in ("peak step", "burstiness")

    def first_step(self, steps: int) -> int:
        """It reads none before this."""
        return {"last": steps - 1, "settled": steps // 2}.get(self.over, 0)

    def of(self, steps: Sequence[Metrics]) -> float:
        """NaN if it is undefined."""
        series = np.array([metrics[self.measure.name] for metrics in steps], float)
        return np.nan if np.isnan(series).all() else float(_OVER[self.over][1](series))


def endpoints(measures: Sequence[Measure]) -> list[Endpoint]:
    return [Endpoint(measure, over) for measure in measures for over in measure.over]


def metrics_of(
    measures: Sequence[Measure], outcomes: Any, agents: int, weights: Floats | None, each: bool
) -> Metrics:
    """Values for each agent are averaged. With `each`, a single value for all is refused."""
    names, found = [measure.name for measure in measures], Metrics()
    if not isinstance(outcomes, Mapping) or set(outcomes) != set(names):
        raise SociumError(f"The scenario's outcomes must be a dict with the keys {listed(names)}.")
    for name in names:
        values = np.asarray(np.nan if outcomes[name] is None else outcomes[name])
        if values.dtype.kind not in "biuf" or values.shape not in ((agents,), *[()] * (not each)):
            either = ", since interacting is false" if each else ", or one for them all"
            raise SociumError(f"The outcome {name!r} must be a number for each agent{either}.")
        mean = weighted_mean(values, weights) if values.ndim else float(values)
        found[name] = mean if mean is not None and np.isfinite(mean) else None
    for measure in (measure for measure in measures if measure.share):
        if not -1e-9 <= (share := found[measure.name] or 0) <= 1 + 1e-9:
            raise SociumError(
                f"The outcome {measure.name!r} is {share:.4g}, and a share lies from 0 to 1. Give "
                "a truth value for each agent, or leave out share=True."
            )
    return found


def _mean(series: Floats) -> float:
    found = weighted_mean(series, None)
    return np.nan if found is None else found
