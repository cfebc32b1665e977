"""The built-in scenarios, by the kind that a spec names."""

from typing import Any

from socium.engine.scenario import Scenario
from socium.scenarios.abm.schelling import Schelling
from socium.scenarios.survey import Survey

SCENARIOS: dict[str, type[Scenario[Any]]] = {"schelling": Schelling, "survey": Survey}
