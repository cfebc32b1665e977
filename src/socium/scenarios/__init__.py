"""The built-in scenarios, by the kind that a spec names."""

from typing import Any

from socium.engine.scenario import Scenario
from socium.scenarios.abm.axelrod import Axelrod
from socium.scenarios.abm.boids import Boids
from socium.scenarios.abm.civil_violence import CivilViolence
from socium.scenarios.abm.hegselmann_krause import HegselmannKrause
from socium.scenarios.abm.minority_game import MinorityGame
from socium.scenarios.abm.nasch import Nasch
from socium.scenarios.abm.schelling import Schelling
from socium.scenarios.abm.sir import Sir
from socium.scenarios.abm.social_force import SocialForce
from socium.scenarios.abm.sugarscape import Sugarscape
from socium.scenarios.survey import Survey

CLASSICS: dict[str, type[Scenario[Any]]] = {
    "nasch": Nasch,
    "boids": Boids,
    "social_force": SocialForce,
    "sugarscape": Sugarscape,
    "minority_game": MinorityGame,
    "axelrod": Axelrod,
    "schelling": Schelling,
    "civil_violence": CivilViolence,
    "sir": Sir,
    "hegselmann_krause": HegselmannKrause,
}
SCENARIOS: dict[str, type[Scenario[Any]]] = {**CLASSICS, "survey": Survey}
