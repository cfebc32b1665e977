"""Running a scenario in memory, with nothing stored."""

import numpy as np
import pyarrow as pa

from socium.behaviors.rule import RuleBehavior
from socium.engine.interventions import Intervention
from socium.engine.simulation import Simulation
from socium.engine.step import Course
from socium.population.roster import Roster
from socium.scenarios import SCENARIOS
from socium.signals.bundle import Bundle


def roster(size, **fields):
    return Roster(pa.table({"agent_id": np.arange(size), "weight": np.ones(size), **fields}))


def simulation(kind, size, steps, interventions=(), **params):
    scenario, changes = SCENARIOS[kind], [Intervention(**change) for change in interventions]
    return Simulation(
        scenario, scenario.Params(**params), roster(size), Bundle(), changes, 1, steps, 1
    )


def steps_of(simulated, replicate=0, behavior=None):
    course = Course.begin(simulated, replicate)
    return [course.advance(behavior or RuleBehavior()) for _ in range(simulated.steps)]


def series(simulated, measure, replicate=0):
    return np.array([step.metrics[measure] for step in steps_of(simulated, replicate)], float)
