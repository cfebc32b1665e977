"""A finished version's figures that take a pass over its agents. A large run's are kept."""

from contextlib import suppress

from socium.analysis.crosstabs import Cell, crosstab
from socium.analysis.effects import Effects, paired_effects, with_subgroups
from socium.analysis.estimates import Trajectories, trajectories
from socium.analysis.replies import Steadiness, steadiness
from socium.analysis.subgroups import Subgroups
from socium.errors import SociumError
from socium.schema import Record
from socium.study_state.accounts import deciders_in_words, design_in_words
from socium.study_state.tree import Node
from socium.study_state.versions import Version
from socium.workflows.keeping import is_large, kept, kept_if_large


class _Replies(Record):
    held: Steadiness | None


class _Toplines(Record):
    held: list[Cell]


class _Effects(Record):
    held: Effects
    units: list[int]
    """Of its effects and then its endpoints, which leave theirs out when written."""


class _Lines(Record):
    held: list[str]


def design_of(node: Node, version: Version) -> list[str]:
    """In words. To count whom an intervention reaches, it sets the agents up."""

    def make() -> _Lines:
        return _Lines(held=[*design_in_words(node, version), *deciders_in_words(version)])

    is_kept = is_large(version) and version.finished()
    return (kept(version, ["design", node.ref], _Lines, make) if is_kept else make()).held


def course_of(version: Version) -> Trajectories:
    return kept_if_large(version, "trajectories", Trajectories, lambda: trajectories(version.run))


def toplines_of(version: Version) -> list[Cell]:
    """At the last step."""

    def make() -> _Toplines:
        return _Toplines(held=crosstab(version.run, version.spec.run.steps - 1, None))

    return kept_if_large(version, "last step", _Toplines, make).held


def effects_of(a: Version, b: Version, by: str | None = None, each_step: bool = True) -> Effects:
    """Without `each_step`, a large run's levels of `by` may have only their endpoints."""
    each_step = each_step or not by or by in b.spec.plan.by
    is_exact = a.trunk.key == b.trunk.key
    if not (is_exact and is_large(b)):
        return paired_effects(a.run, b.run, is_exact, by)

    def make() -> _Effects:
        if by:
            found = with_subgroups(effects_of(a, b), Subgroups(a.run, b.run, True, by), each_step)
        else:
            found = paired_effects(a.run, b.run, is_exact)
        return _Effects(held=found, units=[e.units for e in found.effects + found.endpoints])

    found = kept(b, ["effects", a.key, a.stand_ins, by, each_step], _Effects, make)
    units = iter(found.units)
    restored = {
        name: [own.model_copy(update={"units": next(units)}) for own in getattr(found.held, name)]
        for name in ("effects", "endpoints")
    }
    return found.held.model_copy(update=restored)


def steadiness_of(version: Version) -> Steadiness | None:
    if not version.llm:
        return None
    return kept_if_large(
        version, "replies", _Replies, lambda: _Replies(held=steadiness(version.run))
    ).held


def sum_up(node: Node, version: Version) -> None:
    """Keep them all, so that whoever first asks does not wait."""
    design_of(node, version)
    course_of(version)
    steadiness_of(version)
    if not version.scenario.interacting:
        toplines_of(version)
    if version.branched_from:
        effects_of(version.branched_from, version)
        for by in version.spec.plan.by:
            with suppress(SociumError):  # Whoever asks for this one is told why.
                effects_of(version.branched_from, version, by)
