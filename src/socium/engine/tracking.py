"""A study's own metrics, and its choice of primary measures, laid over a scenario's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pyarrow as pa
from pydantic import Field

from socium.engine.groups import fields, matching, reads_state
from socium.engine.items import Actions
from socium.engine.measures import Endpoint, Measure, Over
from socium.engine.scenario import Outcomes, Scenario
from socium.engine.state import Mask, State, subgroup
from socium.errors import SociumError, suggest
from socium.schema import Section
from socium.tables import filters


class Metric(Section):
    name: str = Field(min_length=1, max_length=100)
    of: str | filters.Filter = Field(
        description="A measure of the scenario; a numeric state column or persona field, for its "
        "mean; or a filter, for the share who match."
    )
    where: filters.Filter = Field({}, description="Only among those who match, after each step.")
    over: list[Over] = Field([], description="Its endpoints. Default: the measure's, or last.")

    def in_words(self) -> str:
        what = (
            self.of if isinstance(self.of, str) else f"the share whose {filters.in_words(self.of)}"
        )
        return what + f", among agents whose {filters.in_words(self.where)}" * bool(self.where)

    def measure(self, known: dict[str, Measure]) -> Measure:
        base = known.get(self.of) if isinstance(self.of, str) else Measure("", "", share=True)
        base = base or Measure("", "")
        over = tuple(dict.fromkeys(self.over)) or base.over
        return replace(base, name=self.name, label=self.name, over=over, headline=True, topic="")


def tracking(
    scenario: type[Scenario[Any]], metrics: Sequence[Metric], primary: Sequence[str]
) -> type[Scenario[Any]]:
    """`primary` names the measures that findings are about, in their order."""
    if not metrics and not primary:
        return scenario

    def measures(self: Scenario[Any]) -> list[Measure]:
        known = {measure.name: measure for measure in scenario.measures(self)}
        for metric in metrics:
            if metric.name in known or metric.name in ("replicate", "step"):
                raise SociumError(f"metrics: the name {metric.name!r} is taken. Choose another.")
            known[metric.name] = metric.measure(known)
        every = (Endpoint(measure, over) for measure in known.values() for over in get_args(Over))
        ends, leading = {end.name: end for end in every}, dict[str, list[Over]]()
        for name in primary:
            if name in known:
                leading.setdefault(name, [])
            elif name in ends:
                leading.setdefault(ends[name].measure.name, []).append(ends[name].over)
            else:
                hint = suggest(name, ends if "(" in name else known)
                raise SociumError(f"plan.measures: there is no {name!r}. {hint}")
        first = [
            replace(
                own := known.pop(name),
                headline=True,
                over=(*dict.fromkeys((*over, *own.over)),) or ("last",),
            )
            for name, over in leading.items()
        ]
        return first + [replace(m, headline=m.headline and not first) for m in known.values()]

    def outcomes(self: Scenario[Any], state: State, actions: Actions) -> Outcomes:
        found = scenario.outcomes(self, state, actions)
        return {
            **found,
            **{m.name: _values(m, scenario, self, state, actions, found) for m in metrics},
        }

    def picked(self: Scenario[Any], state: State) -> list[tuple[str, Mask]]:
        found = []
        for metric in metrics:
            among = matching(self, state, metric.where)
            found += [(metric.name, among), (metric.name, ~among)]
            if not isinstance(metric.of, str):  # A share of some real people is a count of them.
                traits = {
                    n: own for n, own in metric.of.items() if not reads_state(state.agents, [n])
                }
                have = matching(self, state, traits)
                found += [(metric.name, among & have), (metric.name, among & ~have)]
        return found

    methods = {"measures": measures, "outcomes": outcomes, "_picked": picked}
    return type(scenario.__name__, (scenario,), methods)


def _values(
    metric: Metric,
    plain: type[Scenario[Any]],
    scenario: Scenario[Any],
    state: State,
    actions: Actions,
    found: Outcomes,
) -> Any:
    try:
        among = matching(scenario, state, metric.where)
        if not isinstance(metric.of, str):
            return np.where(among, matching(scenario, state, metric.of), np.nan)
        values = (
            found[metric.of] if metric.of in found else _column(scenario, state, metric.of, found)
        )
    except SociumError as error:
        raise type(error)(f"In the metric {metric.name!r}: {error}") from None
    if np.ndim(values):
        return np.where(among, values, np.nan)
    if not among.any():
        return np.nan
    # A figure for a whole population, such as a Gini coefficient, is worked out within the group.
    return plain.outcomes(scenario, *subgroup(state, actions, among))[metric.of]


def _column(scenario: Scenario[Any], state: State, name: str, measures: Outcomes) -> Any:
    values = fields(scenario, state, [name], others=measures)[name]
    if not pa.types.is_primitive(values.type):
        raise SociumError(f"{name!r} is no number. For a share, write of: {{{name}: LEVEL}}.")
    return values.cast(pa.float64(), safe=False).to_numpy()
