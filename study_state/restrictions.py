"""Refusing a study of a restricted pool whose own figures would be about too few people."""

from collections.abc import Iterator

import numpy as np

from socium.behaviors.failures import without_reply
from socium.behaviors.kinds import MixSpec
from socium.behaviors.mixed import members
from socium.engine.draws import Draws
from socium.engine.groups import matching, reads_state
from socium.engine.interventions import audience
from socium.engine.state import Mask
from socium.errors import Withheld, listed
from socium.population.privacy import check_group, privacy_of
from socium.population.restricting import discreet
from socium.scenarios.custom.scenario import Custom
from socium.study_state.versions import Version


def vet(version: Version) -> None:
    """Before a version is made, so that no model is paid for a metric that nobody may see."""
    if not version.min_cell:
        return
    check_shown(version)
    simulation = version.run.simulation
    scenario, start = simulation.scenario_at(0), simulation.setup(0)
    fixed = {
        own.name
        for own in version.spec.metrics
        if not reads_state(start.agents, [*own.where, *(() if isinstance(own.of, str) else own.of)])
    }
    for name, mask in scenario._picked(start):
        if name in fixed and (count := version.roster.count(start.ids[mask])):
            check_group(count, version.min_cell, f"the metric {name!r}, or the rest beside it,")


def check_shown(version: Version) -> None:
    """Before any result is given, since the pool may have been restricted after the run."""
    if not (min_cell := version.min_cell):
        return
    roster = version.roster
    check_group(roster.count(roster.ids), min_cell, "the population")
    for what, chosen in () if roster.withheld else _treated(version):
        for who, mask in ((what, chosen), (f"the rest beside {what}", ~chosen)):
            if mask.any():
                check_group(roster.count(np.flatnonzero(mask)), min_cell, who)
    if not version.prior or (name := version.prior.account.pool.name) in version.draw.drawn_from:
        return
    # Agents from elsewhere could all be in one small cell of it.
    if version.prior.account.min_cell < privacy_of(version.home, name).min_cell:
        raise Withheld(
            f"The pool {name} was restricted after this prior was learned from it, so its results "
            "may rest on a few people's answers. Edit the study, even with no change, and run that."
        )


def _treated(version: Version) -> Iterator[tuple[str, Mask]]:
    """Founders who are treated apart, by id. An effect on all agents could be theirs alone."""
    simulation, spec = version.run.simulation, version.behavior_spec
    scenario, start = simulation.scenario_at(0), simulation.setup(0)
    everyone = np.arange(len(start))
    for index, change in enumerate(changes := simulation.interventions):
        what = f"the audience at step {change.at}"
        if of_people := {
            n: own for n, own in change.to.items() if not reads_state(start.agents, [n])
        }:
            yield what, np.isin(everyone, start.ids[matching(scenario, start, of_people)])
        if change.is_selective and not scenario.interacting and of_people == change.to:
            draws = Draws(simulation.seed, 0, change.at)
            yield what, np.isin(everyone, audience(changes, index, scenario, start, draws))
    if isinstance(spec, MixSpec):
        part_of = members(spec, simulation, 0)
        for index in (n for n, part in enumerate(spec.parts) if part.where):
            yield f"behavior.parts.{index}", part_of == index


def unchecked_rules(version: Version) -> list[str]:
    """Warnings on what could single a person out, in ways that no check can find."""
    if not version.min_cell:
        return []
    if version.spec.code_files():
        return [
            "The pool is restricted, and the study's code can read every persona. Check that it "
            "sends none anywhere, and that each of its measures is about a group."
        ]
    if issubclass(version.scenario, Custom) and (
        read := version.scenario.outline.fields("persona")
    ):
        return [
            f"The pool is restricted, and the model's rules read {listed(read)}. Check that no "
            "rule or measure singles out a few people, as a maximum or a rare level would."
        ]
    return []


def shown_failure(version: Version, message: str) -> str:
    """Why a run stopped. A model's bad reply may repeat its prompt."""
    if not (message and version.min_cell):
        return message
    return discreet(version.home, without_reply(message))
