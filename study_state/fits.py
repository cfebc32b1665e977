"""What a calibration found. It is stored by its hash, which the ledger gives as its source."""

import re
from typing import Any, Literal

from pydantic import Field, ValidationError

from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.schema import Record
from socium.study_state.entries import FIT

Verdict = Literal["pinned down", "not pinned down", "at a bound", "without effect"]
BASELINES = {
    "unfitted": "the model before the fit",
    "last": "repeating the last fitted figure",
    "mean": "the mean of the fitted figures",
}


def short(path: str) -> str:
    return path.removeprefix("scenario.").removeprefix("parameters.")


class Parameter(Record):
    path: str
    before: float
    value: int | float
    bounds: list[float]
    low: float = Field(description="With high: the values that cannot be ruled out, at 95%.")
    high: float
    places: list[float] = Field(description="Of value, low and high, from 0 to 1 of the bounds.")
    verdict: Verdict
    trades_with: list[str] = Field([], description="Others that can make up for a change in it.")
    ends: list[dict[str, float]] = Field(
        [], description="If there are such, every value at its low and at its high."
    )

    def in_words(self) -> str:
        span = f"from {self.low:.4g} to {self.high:.4g}"
        bounds = f"{self.bounds[0]:g} to {self.bounds[1]:g}"
        others = listed(map(short, self.trades_with))
        return {
            "pinned down": f"Values {span} cannot be ruled out.",
            "not pinned down": f"The data do not pin it down: within the bounds {bounds}, values "
            f"{span} cannot be ruled out"
            + f", with a change in {others} to make up for it" * bool(others)
            + ".",
            "at a bound": f"It lies at a bound ({bounds}), so the best value may lie beyond, or "
            f"the model cannot match the data. Values {span} cannot be ruled out.",
            "without effect": f"From {bounds} it has no effect here, so it is not fitted.",
        }[self.verdict]


class Figure(Record):
    """One observed figure, beside fresh runs at the fitted values."""

    name: str
    step: int | None = Field(description="None for a target.")
    observed: float
    is_held_out: bool
    mean: float | None
    low: float | None = Field(description="With high: nine in ten single runs.")
    high: float | None
    unfitted: float | None


class Score(Record):
    """Root mean square errors, in the measure's own unit."""

    measure: str
    label: str
    share: bool
    fitted_steps: float | None
    held_out: float | None = None
    baselines: dict[str, float | None] = Field({}, description="On the same held-out steps.")

    def in_words(self) -> str:
        said = f"{self.label}: the typical error is {self.sized(self.fitted_steps)} where fitted"
        if not self.baselines:
            return f"{said}."
        rivals = (f"{self.sized(own)} for {BASELINES[n]}" for n, own in self.baselines.items())
        return f"{said}, and {self.sized(self.held_out)} where held out, against {listed(rivals)}."

    def sized(self, error: float | None) -> str:
        if error is None:
            return "undefined"
        return f"{100 * error:.2g} points" if self.share and error < 0.995 else f"{error:,.3g}"


class Fit(Record):
    data: str
    """What was observed, in words."""
    parameters: list[Parameter]
    figures: list[Figure]
    scores: list[Score]
    method: list[str]
    warnings: list[str]
    settings: dict[str, Any]
    """Whatever else shaped the runs, by path."""

    def parameter(self, path: str | None) -> Parameter | None:
        return next((own for own in self.parameters if own.path == path), None)

    def findings(self) -> list[str]:
        targets = [own for own in self.figures if own.step is None and own.mean is not None]
        return [
            *(f"{short(p.path)} is {p.value:g}. {p.in_words()}" for p in self.parameters),
            *(score.in_words() for score in self.scores),
            *(
                f"{t.name} comes to {t.mean:.4g}, for a target of {t.observed:.4g}."
                for t in targets
            ),
        ]


def store(home: Home, fit: Fit) -> str:
    """Gives it as a ledger's source."""
    return FIT + home.blobs.put(fit.model_dump_json().encode())


def stored(home: Home, source: str) -> Fit:
    key = source.removeprefix(FIT)
    if re.fullmatch("[0-9a-f]{64}", key) and home.blobs.path(key).exists():
        try:
            return Fit.model_validate_json(home.blobs.get(key))
        except ValidationError:
            pass
    raise SociumError(
        "this home has no such fit. Only `socium calibrate` or calibrate_study marks a parameter "
        "as fitted. Make the entry assumed, and say in its note where the value came from."
    )
