"""Picking agents by their persona or by their state."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import pyarrow as pa

from socium.engine.scenario import Scenario
from socium.engine.state import Mask, State
from socium.errors import SociumError, suggest
from socium.tables import filters
from socium.tables.columns import categorical


def state_columns(scenario: Scenario[Any], state: State) -> dict[str, pa.Array]:
    """As the panel shows them."""
    return {name: _shown(scenario, state, name) for name in state.agents}


def _shown(scenario: Scenario[Any], state: State, name: str) -> pa.Array:
    labels = scenario.labels
    return categorical(state[name], labels[name]) if name in labels else pa.array(state[name])


def fields(
    scenario: Scenario[Any], state: State, names: Iterable[str], others: Iterable[str] = ()
) -> pa.Table:
    """Persona fields and state columns. `persona.x` and `state.x` tell namesakes apart.

    `others` are further names that a misspelt one may have meant.
    """
    roster, own = scenario.roster, state.agents
    found = {"agent_id": pa.array(state.ids)}
    for name in (name for name in names if name != "agent_id"):
        trait, column = name.removeprefix("persona."), name.removeprefix("state.")
        if trait in roster.columns and column in own:
            raise SociumError(
                f"{name!r} is both a persona field and a part of the state. Write persona.{name} "
                f"or state.{name}."
            )
        if column in own:
            found[name] = _shown(scenario, state, column)
        elif trait in roster.columns:
            found[name] = roster.column(trait).take(roster.places(state.ids))
        else:
            roster.check_whole()
            hint = suggest(name, [*others, *own, *roster.columns])
            raise SociumError(f"Agents have no field {name!r}. {hint}")
    return pa.table(found)


def matching(scenario: Scenario[Any], state: State, conditions: Mapping[str, Any]) -> Mask:
    return filters.matches(fields(scenario, state, conditions), conditions)


def reads_state(columns: Container[str], conditions: Iterable[str]) -> bool:
    return any(name.removeprefix("state.") in columns for name in conditions)
