"""A study's `validation.backtest`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from socium.errors import SociumError, listed
from socium.schema import Section
from socium.signals import periods
from socium.signals.actuals import Official


def _period(text: str) -> str:
    try:
        periods.span(text)
    except SociumError as error:
        raise ValueError(str(error)) from None
    return text


def _anchor(value: Any, check: Any) -> Any:
    try:
        if not isinstance(value, bool):
            return check(value)
    except ValidationError:
        pass
    raise ValueError(
        f"write none, change, fitted, or a weight from 0 to 1, got {repr(value)[:60]}."
    )


Period = Annotated[str, BeforeValidator(str), AfterValidator(_period)]
Anchor = Literal["none", "change", "fitted"] | Annotated[float, Field(ge=0, le=1)]
Bounds = Annotated[list[float], Field(min_length=2, max_length=2)]
_ANCHORS: dict[Anchor, str] = {
    "none": "",
    "change": ", as changes from the last official value",
    "fitted": ", anchored on the last official value with fitted weights",
}


class Target(Official):
    """An official series, and the measure that predicts it."""

    measure: str = Field(description="The study's measure that predicts it.")
    scale: float = Field(1, gt=0, description="Multiplies the measure, as 100 for per cent.")
    consensus: str | None = Field(None, description="A table of others' forecasts, by period.")

    @property
    def official(self) -> Official:
        return Official(**self.model_dump(include={*Official.model_fields}))


class Backtest(Section):
    """Each step predicts the period that holds its date."""

    targets: list[Target] = Field(min_length=1, max_length=20)
    releases: Literal["first", "latest"] = Field("first", description="Which to score on.")
    anchor: Annotated[Anchor, WrapValidator(_anchor)] = Field(
        "fitted", description="How the last official value is used; a number is its fixed weight."
    )
    start: Period | None = Field(None, description="The first period scored. Earlier ones train.")
    split: Period | None = Field(None, description="Scores are also given before it, and from it.")
    fit: dict[str, Bounds] = Field(
        {}, max_length=6, description="Bounds of a rule's parameters, chosen anew at each origin."
    )
    candidates: int = Field(16, ge=2, le=512, description="The sets of values that `fit` tries.")
    check: bool = Field(False, description="Whether to test for leaks, by scrambling the future.")

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({target.measure for target in self.targets}) < len(self.targets):
            raise ValueError("give each measure one target.")
        return self

    @property
    def officials(self) -> list[Official]:
        return [target.official for target in self.targets]

    def check_reached(self, last: str) -> None:
        if self.start and periods.span(self.start).start >= periods.span(last).end:
            raise SociumError(
                f"validation.backtest.start is after the study's last period, {last}. Start "
                "earlier, or add steps."
            )

    def in_words(self) -> str:
        releases = {"first": "first releases", "latest": "latest values"}[self.releases]
        named = listed(f"{own.called} in {own.source}" for own in self.targets)
        return (
            f"the {releases} of {named}, by mean absolute error beside persistence"
            + f", from {self.start}" * bool(self.start)
            + f", split at {self.split}" * bool(self.split)
            + _ANCHORS.get(
                self.anchor, f", with a weight of {self.anchor} on the last official value"
            )
            + f", fitting {listed(self.fit)} at each origin" * bool(self.fit)
        )
