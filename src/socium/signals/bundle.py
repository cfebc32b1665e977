"""The signals frozen for a version: exactly what each step may see."""

from datetime import date
from typing import Literal, Self

from dateutil.relativedelta import relativedelta
from pydantic import Field, model_validator

from socium.errors import SociumError
from socium.home.folder import Home
from socium.schema import Record, Section
from socium.signals import moments
from socium.signals.store import Reading, SignalStore, Source

_CURRENCIES = ("$", "£", "€", "¥")
_STEPS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}


class SignalSpec(Section):
    source: str
    series: str
    label: str | None = Field(None, description="How agents hear it named; else the series name.")
    unit: str = Field("", description="Follows each value, as '%'; a currency sign leads.")
    periods: int = Field(1, ge=1, le=120, description="How many of the latest periods to show.")


class DataSpec(Section):
    start: date | None = Field(None, description="The date of step 0.")
    step: Literal["day", "week", "month", "quarter", "year"] = "month"
    signals: list[SignalSpec] = Field([], max_length=100)

    @model_validator(mode="after")
    def _signals_need_dates(self) -> Self:
        if self.signals and not self.start:
            raise ValueError("signals need a start date, to tell what was public at each step.")
        return self


class Signal(Record):
    source: str
    series: str
    label: str
    unit: str
    values: list[Reading]

    def amount(self, reading: Reading) -> str:
        before, after = (self.unit, "") if self.unit in _CURRENCIES else ("", self.unit)
        return f"{before}{reading.value:.12g}{after}"

    def in_words(self) -> str:
        figures = [f"{self.amount(r)} ({moments.period_in_words(r.period)})" for r in self.values]
        return f"{self.label}: {', '.join(figures) or 'not yet published'}."


class Briefing(Record):
    """What one step may see."""

    day: date | None = None
    signals: list[Signal] = []

    def in_words(self) -> list[str]:
        today = [f"Today is {moments.day_in_words(self.day)}."] if self.day else []
        return today + [signal.in_words() for signal in self.signals]


class Bundle(Record):
    sources: list[Source] = []
    steps: list[Briefing] = []
    """Empty for a study without dates."""

    def at(self, step: int) -> Briefing:
        return self.steps[step] if self.steps else Briefing()

    def warnings(self) -> list[str]:
        late = {s.label for briefing in self.steps for s in briefing.signals if not s.values}
        return [f"{label} was not yet published at the first steps." for label in sorted(late)] + [
            f"The source {source.name} is graded lagged: its values may include later revisions."
            for source in self.sources
            if source.grade == "lagged"
        ]


def freeze(home: Home, spec: DataSpec, steps: int) -> Bundle:
    if spec.start is None:
        return Bundle()
    store = SignalStore(home)
    try:
        # Counted from the start each time, so that the 31st does not drift to the 28th.
        days = [spec.start + _STEPS[spec.step] * step for step in range(steps)]
    except (ValueError, OverflowError):
        raise SociumError("The last step would fall after the year 9999. Use fewer.") from None
    names = dict.fromkeys(signal.source for signal in spec.signals)
    return Bundle(
        sources=[store.source(name) for name in names],
        steps=[
            Briefing(day=day, signals=[_signal(store, signal, day) for signal in spec.signals])
            for day in days
        ],
    )


def _signal(store: SignalStore, spec: SignalSpec, day: date) -> Signal:
    known = store.known(spec.source, spec.series, moments.as_of(day))
    return Signal(
        source=spec.source,
        series=spec.series,
        label=spec.label or spec.series,
        unit=spec.unit,
        values=known.values[-spec.periods :],
    )
