"""A purchasing managers' index: firms go through a month, and their managers report on it."""

import calendar
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from socium.engine.design import Account, Design
from socium.engine.draws import Draws
from socium.engine.items import Actions, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, Scenario, View, operation
from socium.engine.state import Mask, State
from socium.errors import SociumError, listed, suggest
from socium.scenarios.languages import shipped
from socium.scenarios.pmi import firms
from socium.scenarios.pmi.spec import QUESTIONS, TRAITS, PmiParams
from socium.scenarios.tendency import drivers
from socium.scenarios.tendency.answers import DOWN, SAME, UP, balance
from socium.stats.keyed import Floats
from socium.tables.columns import Codes

SURVEY_DAY = 21
Percent = Annotated[float, Field(ge=-95, le=1000)]
_TOPICS = {
    "orders": "new orders",
    "output": "output",
    "employment": "employment",
    "deliveries": "slower deliveries",
    "stocks": "stocks",
}
_LEVELS = ("orders", "output", "employment")
_CHANGES = ("far_down", "down", "flat", "up", "far_up")
_CHANGE_EDGES = (-5, -1, 1, 5)


class Pmi(Scenario[PmiParams]):
    """Each month, signals and a firm's own luck set its orders. Its output, employment and
    purchases adjust by parts, and suppliers slow down when all firms buy more. Part of the way
    through the month, its manager says whether orders, output, employment, delivery times and
    stocks are up, the same or down. The index is a weighted mean of five diffusion indices."""

    Params = PmiParams
    _members_are = "firms"
    changeable = ("drivers", "response", "hiring", "restocking", "congestion", "threshold")
    rule_only = ("threshold",)
    _rule_reads_inputs = True
    sentences = {
        "manager": "You are a manufacturer's purchasing manager, and are answering a monthly "
        "survey on day $day of the month.",
        "so_far": "As far as you can tell by now, this month compares with the last as follows.",
        "orders": "New orders: $change.",
        "output": "Output: $change.",
        "employment": "Employment: $change.",
        "deliveries": "The time that suppliers take to deliver: $change.",
        "stocks": "Stocks of materials: $change.",
        "far_down": "well down",
        "down": "a little down",
        "flat": "hardly changed",
        "up": "a little up",
        "far_up": "well up",
        "rule": "A change of up to $threshold per cent counts as the same, and any other as higher "
        "or lower. Deliveries that take longer are slower.",
    }

    @classmethod
    def translated(cls, language: str) -> Mapping[str, str]:
        return shipped(__package__, language)

    def items(self) -> list[Item]:
        return [*QUESTIONS.values()]

    def measures(self) -> list[Measure]:
        return [
            Measure("index", "Purchasing managers' index", over=("last", "mean")),
            *(
                Measure(f"{name}_index", f"Diffusion index of {topic}", headline=False)
                for name, topic in _TOPICS.items()
            ),
            *(Measure(name, f"Level of {name}", headline=False) for name in _LEVELS),
        ]

    def setup(self, draws: Draws) -> State:
        return firms.at_rest(self._traits_of(draws.ids))

    def observe(self, state: State, draws: Draws) -> View:
        after, day = self._month_later(state, draws), self._briefing.day
        passed, days = SURVEY_DAY, firms.MONTH
        if day:
            passed, days = day.day, calendar.monthrange(day.year, day.month)[1]
        # The error of taking the mean of the days so far for that of all days.
        error = self.params.misjudging * math.sqrt((days - passed) / passed)
        changes = {
            name: 100 * (after[name] / state[name] - 1) + error * draws.normal(f"judging {name}")
            for name in QUESTIONS
        }
        # Adding 0 turns a negative zero into a plain one.
        return {"day": passed} | {n: own.clip(-100).round(1) + 0 for n, own in changes.items()}

    def describe(self, view: View, say: Say) -> list[str]:
        return self._told(view, say, {name: f"{view[name]:+.1f}%" for name in QUESTIONS})

    def narrate(self, view: View, say: Say) -> list[str]:
        grades = {name: np.searchsorted(_CHANGE_EDGES, view[name]) for name in QUESTIONS}
        return self._told(view, say, {name: say(_CHANGES[own]) for name, own in grades.items()})

    def rule(self, view: View, draws: Draws) -> Actions:
        least = self.params.threshold
        return {
            question.name: np.select([view[name] > least, view[name] < -least], [UP, DOWN], SAME)
            for name, question in QUESTIONS.items()
        }

    def explain(self, view: View, say: Say) -> str:
        return say("rule", threshold=f"{self.params.threshold:g}")

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        """Answers describe the month, and do not change it."""
        return self._month_later(state, draws)

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        weights = self.roster.weights_of(state.ids)
        # The percentage up plus half the percentage the same.
        parts = {n: 50 + balance(actions[own.name], weights) / 2 for n, own in QUESTIONS.items()}
        return {
            "index": sum(own * parts[name] for name, own in self.params.weights.shares().items()),
            **{f"{name}_index": own for name, own in parts.items()},
            **{name: state[name] for name in _LEVELS},
        }

    @operation
    def order(self, state: State, chosen: Mask, draws: Draws, *, percent: Percent = 10) -> State:
        """Add to the chosen firms' orders for a month, as a public contract would."""
        return state.updated(extra_orders=state["extra_orders"] + percent * chosen)

    @operation
    def delay(self, state: State, chosen: Mask, draws: Draws, *, percent: Percent = 50) -> State:
        """Lengthen the chosen firms' delivery times for a month, as a closed port would."""
        return state.updated(extra_delay=state["extra_delay"] + percent * chosen)

    def _vet(self, design: Design) -> None:
        drivers.vet(self, self.params.drivers, design)

    def _account(self, design: Design) -> Account:
        params, start = self.params, design.data.start
        weights = listed(f"{name} {own:.0%}" for name, own in params.weights.shares().items())
        unsaid = {"weights", "drivers"}
        return Account(
            [
                f"Managers answer with what they know on day {start.day if start else SURVEY_DAY} "
                "of each month.",
                *(f"They answer: {own.question} ({own.in_words()})" for own in QUESTIONS.values()),
                "A question's index is the percentage higher or slower, plus half the percentage "
                f"the same. The weights are {weights}.",
                *(
                    f"The driver {name}, in per cent: {own.in_words('the growth of orders')}."
                    for name, own in params.drivers.items()
                ),
            ],
            ", ".join(f"{name} {value}" for name, value in params if name not in unsaid),
        )

    def _cautions(self, design: Design) -> list[str]:
        found, start = drivers.cautions(self.params.drivers, design), design.data.start
        if start and start.day != SURVEY_DAY:
            found.append(
                f"Managers know the month up to its day {start.day}, as data.start says. For the "
                f"usual survey, start on day {SURVEY_DAY}."
            )
        return found

    def _told(self, view: View, say: Say, changes: Mapping[str, str]) -> list[str]:
        lines = [say(name, change=change) for name, change in changes.items()]
        return [say("manager", day=view["day"]), say("so_far"), *lines]

    def _month_later(self, state: State, draws: Draws) -> State:
        ids, params = state.ids, self.params
        pushes = drivers.pushes(self, params.drivers, ids, ["orders"])
        weights = self.roster.weights[self.roster.places(ids)]
        return firms.month_later(state, params, self._traits_of(ids), pushes, weights, draws)

    def _traits_of(self, ids: Codes) -> dict[str, Floats]:
        return {name: values[ids] for name, values in self._traits.items()}

    @cached_property
    def _traits(self) -> dict[str, Floats]:
        """By id."""
        found = {}
        for name, (low, high) in TRAITS.items():
            if not isinstance(given := getattr(self.params, name), str):
                found[name] = np.full(self.size, given, float)
                continue
            self.roster.check_whole()
            if given not in (known := self.roster.fields):
                hint = suggest(given, known) if known else "Draw them from a pool."
                raise SociumError(f"scenario.{name}: firms have no field {given!r}. {hint}")
            values = self.persona(given, np.arange(self.size))
            if values.dtype.kind not in "iuf" or not ((low <= values) & (values <= high)).all():
                raise SociumError(
                    f"scenario.{name}: the field {given!r} must hold a number from {low:g} to "
                    f"{high:g} for every firm. Mend the pool, or give one number for all."
                )
            found[name] = values.astype(float)
        return found
