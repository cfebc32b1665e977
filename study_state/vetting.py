"""Refusing now whatever would fail, or silently do nothing, in the middle of a run."""

from collections import Counter
from typing import Any

import numpy as np

from socium.analysis.realism import real_answers
from socium.analysis.validation.checking import check
from socium.behaviors.kinds import MixSpec, path_of, singles
from socium.behaviors.llm import LlmSpec
from socium.behaviors.mixed import members
from socium.behaviors.python import PythonBehavior, PythonSpec
from socium.behaviors.rule import RuleBehavior, RuleSpec
from socium.engine.behavior import Decisions
from socium.engine.draws import Draws
from socium.engine.groups import fields, reads_state
from socium.engine.interventions import Intervention, audience
from socium.engine.items import column_names
from socium.engine.panel import RESERVED_COLUMNS
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.engine.state import ALIVE, State
from socium.engine.step import Course
from socium.errors import SociumError, suggest
from socium.scenarios.custom.scenario import Custom
from socium.schema import parse
from socium.study_state import restrictions
from socium.study_state.backtests import vet_backtest
from socium.study_state.held_out import check_individuals, check_untold
from socium.study_state.versions import Version
from socium.tables import filters


def vet(version: Version) -> None:
    vet_world(version)
    scenario = version.run.simulation.scenario_at(0)
    _vet_behavior(version, scenario)
    for choice in scenario.choices():
        if choice.actual:
            check_untold(version, choice.name, real_answers(version.roster, choice), choice.actual)
    if version.spec.validation:
        check(version.spec.validation, scenario)
        if version.spec.validation.individuals:
            check_individuals(version, version.spec.validation.individuals)
    vet_backtest(version)
    restrictions.vet(version)


def vet_world(version: Version) -> None:
    """The scenario and the interventions, whoever decides."""
    simulation = version.run.simulation
    scenario, start = simulation.scenario_at(0), simulation.setup(0)
    _vet_scenario(scenario, start)
    if version.spec.metrics:
        scenario.metrics(start, Decisions.joined(scenario.items(), len(start), []).actions)
    try:
        fields(scenario, start, version.spec.plan.by)
    except SociumError as error:
        raise SociumError(f"plan.by: {error}") from None
    for index, change in enumerate(simulation.interventions):
        _vet_change(simulation, change)
        if change.is_selective and reached(simulation, index, start) == 0:
            whose = f" whose {filters.in_words(change.to)}" if change.to else ""
            what = "operation" if change.do else "broadcast" if change.broadcast else "message"
            raise SociumError(f"The {what} reaches no agent{whose}. Widen its audience or share.")
    if isinstance(scenario, Custom):
        _vet_model(simulation, scenario, start)
    scenario._vet(version.design)


def reached(simulation: Simulation, index: int, start: State) -> int | None:
    """How many of the founders an intervention reaches, or None if only the run can tell."""
    change, scenario = simulation.interventions[index], simulation.scenario_at(0)
    draws = Draws(simulation.seed, 0, change.at)
    count = len(audience(simulation.interventions, index, scenario, start, draws))
    return None if change.at and reads_state(start.agents, change.to) else count


def _vet_scenario(scenario: Scenario[Any], start: State) -> None:
    actions = column_names(*scenario.items())
    for name, count in Counter([*RESERVED_COLUMNS, *start.agents, *actions]).items():
        if count > 1:
            raise SociumError(
                f"The panel would have two columns named {name!r}. State columns and actions need "
                "names of their own."
            )
    if isinstance(scenario, Custom):
        return
    if not (actions and scenario.measures() and scenario.rounds() >= 1):
        raise SociumError("A scenario needs at least one item, one measure and one round.")
    if not scenario.interacting and (ALIVE in start.agents or scenario.rounds() > 1):
        raise SociumError("A scenario with deaths or several rounds must set interacting = True.")
    if not scenario.interacting and any({*m.over} - {"last"} for m in scenario.measures()):
        raise SociumError("Where agents do not interact, a measure's only endpoint is `last`.")
    if isinstance(scenario.changeable, str):
        raise SociumError(f'changeable must be a tuple. Add a comma: ("{scenario.changeable}",)')
    for name in scenario.changeable:
        if name == "network" or name not in scenario.Params.model_fields:
            raise SociumError(f"changeable names {name!r}, which is no parameter that can change.")


def _vet_model(simulation: Simulation, scenario: Custom, start: State) -> None:
    """Its interventions are compiled, and its first step is tried by the rule."""
    for index, change in enumerate(simulation.interventions):
        if change.do:
            slots = scenario.outline.changes(change, f"interventions.{index}.args")
            scenario.program.check(slots.values())
    if scenario.has("rule"):
        Course(simulation, 0, start).advance(RuleBehavior())


def _vet_change(simulation: Simulation, change: Intervention) -> None:
    if change.at >= simulation.steps:
        raise SociumError(
            f"An intervention at step {change.at} would never happen: the run has steps 0 to "
            f"{simulation.steps - 1}. Move it, or add steps."
        )
    for name in change.set:
        if name not in (free := simulation.scenario.changeable):
            hint = suggest(name, free) if free else "This scenario has none: broadcast instead."
            if issubclass(scenario := simulation.scenario, Custom):
                hint = {
                    "parameters": "Nothing reads it after the start.",
                    "agents": (how := f"It is a variable: use do: change, args: {{{name}: ...}}."),
                    "world": how,
                }.get(scenario.outline.sections.get(name, ""), hint)
            raise SociumError(
                f"{name!r} is not a parameter that can be set mid-run. {hint} A branch shares its "
                "parent's history, so another seed, population or behaviour takes an edit."
            )
    simulation.params_with(change.set)
    if change.do:
        if change.do not in (offered := simulation.scenario.operations()):
            hint = suggest(change.do, offered) if offered else "It has none."
            raise SociumError(f"This scenario has no operation {change.do!r}. {hint}")
        parse(offered[change.do], change.args, "args")
    shown = {signal.name: signal for signal in simulation.bundle.at(change.at).signals}
    for name in change.signals:
        if name not in shown:
            hint = suggest(name, shown) if shown else "Add it to data.signals first."
            raise SociumError(f"The study has no signal {name!r} that all agents see. {hint}")
        if not shown[name].values:
            raise SociumError(f"{name!r} has no figure yet at step {change.at}. Replace it later.")


def _vet_behavior(version: Version, scenario: Scenario[Any]) -> None:
    spec = version.behavior_spec
    if not (scenario.items() or isinstance(spec, RuleSpec)):
        raise SociumError(
            "behavior: this model has no actions, so there is nothing to decide. Add one, or use "
            "{kind: rule}."
        )
    if isinstance(spec, MixSpec):
        sizes = np.bincount(members(spec, version.run.simulation, 0), minlength=len(spec.parts))
        for index, part in enumerate(spec.parts):
            if part.share and not sizes[index]:
                raise SociumError(
                    f"behavior.parts.{index} has no agent: it is for {part.in_words()}, less those "
                    "of earlier parts. Widen it."
                )
    if version.policy:
        start = version.run.simulation.setup(0)
        version.policy.check(scenario, scenario.observe(start, Draws(0, 0, 0, ids=start.ids)))
    for single in singles(spec):
        try:
            if isinstance(single, LlmSpec):
                single.check(scenario, version.manifest.models)
            elif isinstance(single, PythonSpec):
                PythonBehavior(single, version.code(single.file).decide())
            else:
                single.check(scenario)
        except SociumError as error:
            said = str(error)
            own = path_of(spec, single) + said.removeprefix("behavior")
            raise SociumError(own if said.startswith("behavior") else said) from None
