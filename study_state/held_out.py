"""Whose real answers a version is scored on, and that those answers never reached its agents."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.analysis.estimates import FEWEST_PEOPLE
from socium.analysis.validation.individuals.answers import in_field
from socium.analysis.validation.individuals.experiments import among_people, design_of
from socium.analysis.validation.individuals.variables import Variable, variables
from socium.analysis.validation.spec import Individuals
from socium.engine.state import Mask
from socium.errors import SociumError, listed
from socium.grounding.leaks import gives_away
from socium.population.fields import ID
from socium.population.roster import Roster
from socium.stats.intervals import Floats, correlation
from socium.study_state.erasures import ERASED
from socium.study_state.versions import Version
from socium.tables.columns import Codes, decoded, encode

_SAME = 0.995
"""A correlation that only another unit of the same number has."""


def withdrawn(version: Version) -> Mask:
    """The agents of those who withdrew."""
    if not version.erasure:
        return np.zeros(len(version.roster), bool)
    begins = pc.starts_with(decoded(version.roster.column(ID)), ERASED)
    return np.asarray(begins.fill_null(False).to_numpy(zero_copy_only=False))


def is_made_up(version: Version) -> bool:
    pools = [own for own in version.draw.pools if own.name in version.draw.drawn_from]
    return bool(pools) and all(own.synthetic for own in pools)


def with_persons(version: Version) -> Roster:
    """Its roster, in which `synthetic` marks each agent that has no person to be scored against."""
    table = version.roster.table
    nobody = withdrawn(version) | (table["synthetic"].to_numpy() & (not is_made_up(version)))
    table = table.set_column(table.column_names.index("synthetic"), "synthetic", pa.array(nobody))
    return Roster(table, version.roster.withheld, version.min_cell)


def check_individuals(version: Version, spec: Individuals) -> None:
    """Every field that it names must be readable, and unknown to the agents."""
    roster, simulation = with_persons(version), version.run.simulation
    named = [
        (own, field)
        for own in variables(spec, simulation)
        for field in (own.source.real, own.source.retest)
        if field
    ]
    for name, experiment in spec.experiments.items():
        design = design_of(name, experiment, simulation)
        if experiment.real:
            among_people(design, roster)
            named.append((design.variable, experiment.real))
    read = {*re.findall(r"persona\.(\w+)", json.dumps(version.spec.scenario))}
    for variable, field in named:
        if field in read:
            raise SociumError(
                f"scenario: persona.{field} has the real answers to {variable.name!r}, so agents "
                "would be scored on what they were given. Remove it."
            )
        _check_unknown(version, variable, field, in_field(roster, variable, field))
    asked = (member for own, _ in named for member in (own, *(m for m, _ in own.members)))
    check_unlearned(version, {own.part.name for own in asked})


def check_untold(version: Version, question: str, answers: Codes, field: str | None = None) -> None:
    """Each agent's real answer must not reach it under another name, or through a donor."""
    people, fills = _one_each(version), version.spec.population.fill
    donated = {name for own in fills if field in own.by for name in own.fields}
    for name in version.known_fields:
        codes = encode(version.roster.field(name))[0]
        if name == field or name in donated or gives_away(codes[people], answers[people]):
            raise _given_away(name, question)


def check_unlearned(version: Version, questions: set[str]) -> None:
    if not (version.prior and (grounded := version.prior.tables.keys() & questions)):
        return
    account = version.prior.account
    if account.pool.name in version.draw.drawn_from and not account.held_out:
        raise SociumError(
            f"The prior learned {listed(sorted(grounded))} from these same people, so it cannot be "
            "scored on them. Give the question an `actual` field, which holds them out."
        )


def _check_unknown(version: Version, variable: Variable, field: str, rows: Floats) -> None:
    codes = rows.argmax(axis=1)
    if not variable.is_choice:
        codes = np.unique(rows[:, 0], return_inverse=True)[1]
    check_untold(version, variable.name, np.where(np.isnan(rows[:, 0]), -1, codes), field)
    # Numbers have too many levels for one to be seen as a recoding of another.
    for name in () if variable.is_choice else version.known_fields:
        values = version.roster.field(name)
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            both = np.column_stack([values.to_numpy(zero_copy_only=False), rows])[
                _one_each(version)
            ]
            both = both[~np.isnan(both).any(axis=1)]
            if len(both) >= FEWEST_PEOPLE and abs(correlation(*both.T).value or 0) > _SAME:
                raise _given_away(name, variable.name)


def _one_each(version: Version) -> Codes:
    return np.unique(version.roster.people, return_index=True)[1]


def _given_away(field: str, question: str) -> SociumError:
    return SociumError(
        f"behavior: {field!r} gives away the real answers to {question!r}, so agents would be "
        "scored on what they were told. Remove it."
    )
