"""Custom models in memory, and two whose results are known."""

from socium.engine.draws import Draws
from socium.engine.interventions import Intervention
from socium.engine.simulation import Simulation
from socium.scenarios.custom.scenario import scenario_of
from socium.scenarios.custom.spec import CustomParams
from socium.schema import parse
from socium.signals.bundle import Bundle

from support.engine import roster

SIR = {
    "parameters": {"beta": 0.3, "gamma": 0.25, "first": 25},
    "agents": {
        "health": {"options": ["well", "ill", "over"], "start": "ill if pick(first) else well"}
    },
    "network": {"kind": "random", "degree": 6},
    "updates": [
        {
            "set": {
                "health": "over if health == ill and chance(gamma) else ill if health == well and "
                "any(health == ill and chance(beta), among=neighbours) else health"
            }
        }
    ],
    "measures": {"reach": "health != well", "ill": {"of": "health == ill", "over": ["peak"]}},
}
ADOPTION = {
    "parameters": {"p": 0.02, "q": 0.4},
    "agents": {"adopted": False},
    "observes": {"others": "share(adopted)"},
    "acting": "not adopted",
    "actions": {"adopt": {"question": "Do you buy one?", "rule": "chance(p + q * others)"}},
    "updates": [{"when": "adopt", "set": {"adopted": True}}],
    "measures": {"adopted": "adopted"},
}
"""Bass's model of diffusion."""


def modelled(model, people, steps=1, interventions=(), seed=1):
    params = parse(CustomParams, {"measures": {"one": 1}} | model, "scenario")
    people = roster(people) if isinstance(people, int) else people
    changes = [Intervention(**change) for change in interventions]
    return Simulation(scenario_of(params), params, people, Bundle(), changes, seed, steps, 1)


def observed(text, people, **model):
    """An expression's values at step 0, and the state that it read."""
    simulation = modelled({"observes": {"it": text}} | model, people)
    state, scenario = simulation.setup(0), simulation.scenario_at(0)
    return scenario.observe(state, Draws(1, 0, 0, ids=state.ids))["it"], state


def study(model, size=300, steps=6, replicates=3, **sections):
    run = {"steps": steps, "replicates": replicates}
    return {
        "population": {"size": size},
        "scenario": {"kind": "custom", **model},
        "run": run,
    } | sections
