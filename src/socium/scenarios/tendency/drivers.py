"""How figures, words and personas move a scenario's numbers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from socium.engine.design import Design
from socium.engine.groups import matching
from socium.engine.scenario import Scenario
from socium.engine.state import State
from socium.errors import SociumError, listed, suggest
from socium.expressions.hearsay import mentions
from socium.expressions.wording import signed
from socium.schema import Section
from socium.signals.bundle import Briefing
from socium.stats.keyed import Floats
from socium.tables import filters
from socium.tables.columns import Codes, distinct_rows, encode

MOST_DRIVERS = 50
Phrase = Annotated[str, Field(pattern=r"\S", max_length=100)]


class Driver(Section):
    """Adds `effect` for each unit of a signal's gap, for each text with some words, or outright."""

    effect: float = Field(ge=-1e6, le=1e6, description="What it adds for each unit.")
    signal: str | None = Field(None, description="The name of one of data.signals.")
    over: int = Field(1, ge=1, le=120, description="How many of its latest periods are averaged.")
    usual: float | None = Field(
        None, description="The value with no effect. Default: the mean of its earlier periods."
    )
    words: list[Phrase] = Field(
        [], max_length=100, description="Counts the step's headlines and messages with any of them."
    )
    most: float | None = Field(None, gt=0, description="The largest gap or count that is felt.")
    moves: list[str] = Field([], description="What it adds to.")
    where: filters.Filter = Field({}, description="Whom it moves, by persona. Default: all.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.signal and self.words:
            raise ValueError("give either a signal or words. For both, write two drivers.")
        if not self.signal and (self.over > 1 or self.usual is not None):
            raise ValueError("over and usual are about a signal. Name it, as in signal: inflation.")
        if self.most and not (self.signal or self.words):
            raise ValueError("most limits a signal or words. Give one, or leave it out.")
        return self

    def units(self, briefing: Briefing) -> float:
        """Before `most`. A figure that is not out yet has no gap."""
        if self.words:
            return sum(self.is_in(headline.text) for headline in briefing.news)
        if not self.signal:
            return 1
        shown = (own for own in briefing.signals if own.name == self.signal)
        values = [reading.value for own in shown for reading in own.values]
        figures = [value for value in values if not isinstance(value, str)]
        if len(figures) < len(values):
            raise SociumError(
                f"scenario.drivers: the signal {self.signal!r} holds words. Name one with numbers."
            )
        latest = figures[-self.over :]
        usual = figures[: -self.over] if self.usual is None else [self.usual]
        return float(np.mean(latest) - np.mean(usual)) if latest and usual else 0

    def is_in(self, text: str) -> bool:
        return any(mentions(text, phrase) for phrase in self.words)

    def in_words(self, by_default: str) -> str:
        said = signed(f"{self.effect:+g}") + f" on {listed(self.moves) or by_default}"
        if self.signal:
            what = f"the mean of the last {self.over} periods of " * (self.over > 1) + self.signal
            usual = "the mean of its earlier periods" if self.usual is None else f"{self.usual:g}"
            said += f" for each unit that {what} is above {usual}"
        elif self.words:
            said += f" for each headline or message with {' or '.join(map(repr, self.words))}"
        said += f", counting at most {self.most:g}" if self.most else ""
        return said + (f", for those whose {filters.in_words(self.where)}" if self.where else "")


Drivers = Mapping[str, Driver]


def moving_only(drivers: dict[str, Driver], known: Sequence[str]) -> dict[str, Driver]:
    for name, driver in drivers.items():
        for own in (own for own in driver.moves if own not in known):
            raise ValueError(f"{name}.moves has {own!r}. {suggest(own, known)}")
    return drivers


def pushes(
    scenario: Scenario[Any], drivers: Drivers, ids: Codes, by_default: Sequence[str]
) -> dict[str, Floats]:
    """What all drivers add for each agent, to `by_default` and to whatever else they move."""
    briefings, briefed = _briefings(scenario, ids)
    found = {name: np.zeros(len(ids)) for name in by_default}
    # By name, so that the order in which they are written cannot change a last digit.
    for _, driver in sorted(drivers.items()):
        units = np.array([driver.units(own) for own in briefings], float)[briefed]
        for message in scenario._messages:
            if not message.age and driver.is_in(message.text):
                units += message.to is None or np.isin(ids, message.to)
        units = units.clip(-driver.most, driver.most) if driver.most else units
        if driver.where:
            units *= matching(scenario, State(ids=ids), driver.where)
        for name in dict.fromkeys(driver.moves or by_default):
            found[name] = found.get(name, 0) + driver.effect * units
    return found


def scheduled(drivers: Drivers, design: Design) -> Iterator[tuple[str, Driver]]:
    """The study's own, and those that its interventions set, each with its place in the spec."""
    yield from ((f"scenario.drivers.{name}", driver) for name, driver in drivers.items())
    for index, change in enumerate(design.interventions):
        for name, given in change.set.get("drivers", {}).items():
            yield f"interventions.{index}.set.drivers.{name}", Driver.model_validate(given)


def vet(scenario: Scenario[Any], drivers: Drivers, design: Design) -> None:
    signals, ids = {own.called: own for own in design.data.signals}, scenario.roster.ids
    for place, driver in scheduled(drivers, design):
        if (name := driver.signal) and name not in signals:
            hint = suggest(name, signals) if signals else "Add it to data.signals."
            raise SociumError(f"{place}.signal: the study has no signal {name!r}. {hint}")
        if name and signals[name].periods < (needed := driver.over + (driver.usual is None)):
            instead = ", or give the driver a usual value" * (signals[name].periods == driver.over)
            raise SociumError(
                f"{place} needs {needed} periods of {name!r}, and is shown "
                f"{signals[name].periods}. Raise its periods in data.signals{instead}."
            )
        try:
            is_for_some = matching(scenario, State(ids=ids), driver.where).any()
        except SociumError as error:
            raise SociumError(f"{place}.where: {error}") from None
        if not is_for_some:
            raise SociumError(
                f"{place}.where: there is no agent whose {filters.in_words(driver.where)}."
            )
        for briefing in _briefings(scenario, ids)[0]:
            driver.units(briefing)


def cautions(drivers: Drivers, design: Design) -> list[str]:
    data, every = design.data, [driver for _, driver in scheduled(drivers, design)]
    found = [f"This survey is monthly, and data.step is a {data.step}. Set it to month."] * bool(
        data.start and data.step != "month"
    )
    if design.asks_model:
        return found
    read = {driver.signal for driver in every}
    if unread := [own.called for own in (*data.signals, *data.facts) if own.called not in read]:
        found.append(f"No driver reads {listed(unread)}, so it changes nothing without a model.")
    if data.news and not any(driver.words for driver in every):
        found.append("No driver has words, so headlines change nothing without a model.")
    return found + [
        f"No driver's words are in the message at step {change.at}, so it changes nothing without "
        "a model."
        for change in design.interventions
        for text in change.texts
        if not any(driver.is_in(text) for driver in every)
    ]


def _briefings(scenario: Scenario[Any], ids: Codes) -> tuple[list[Briefing], Codes]:
    """Each distinct one, and which each agent has."""
    whole, roster = scenario._briefing, scenario.roster
    if not whole.personal:
        return [whole], np.zeros(len(ids), np.int64)
    places, fields = roster.places(ids), {n: encode(roster.field(n)) for n in whole.personal}
    first, briefed = distinct_rows([codes[places] for codes, _ in fields.values()], len(ids))
    personas = (
        {name: [*levels, None][codes[place]] for name, (codes, levels) in fields.items()}
        for place in places[first]
    )
    return [*map(whole.for_agent, personas)], briefed
