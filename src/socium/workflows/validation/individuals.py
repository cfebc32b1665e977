"""Scoring a version's agents against their own people, beside other versions and baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from socium.analysis.estimates import FEWEST_PEOPLE, Estimate
from socium.analysis.validation.chances import REGRESSION, SIMULATION
from socium.analysis.validation.individuals import experiments
from socium.analysis.validation.individuals.answers import Persons, of_agents, of_people
from socium.analysis.validation.individuals.baselines import design, with_baselines
from socium.analysis.validation.individuals.experiments import Agreement, Replication
from socium.analysis.validation.individuals.scoring import COMMONEST, Answered, ScoredSet, Scorer
from socium.analysis.validation.individuals.variables import PLACE, Variable, variables
from socium.analysis.validation.people import Coded
from socium.analysis.validation.spec import Individuals
from socium.errors import SociumError, listed
from socium.population.fields import POSTS
from socium.schema import Record
from socium.stats.scores import Floats
from socium.study_state.held_out import check_individuals, is_made_up, with_persons, withdrawn
from socium.study_state.versions import Version
from socium.workflows.results import finished, why_not_open


class Individually(Record):
    sets: list[ScoredSet]
    beside: list[str]
    baselines: list[str]
    """Those that know no more than the version's own agents."""
    replications: list[Replication]
    agreements: list[Agreement]
    is_made_up: bool

    def brief(self, by: str | None) -> "Individually":
        """Without each item, or the levels of any field but one."""
        sets = []
        for own in self.sets:
            kept = (p for p in own.parity if p.method == SIMULATION or p.field == by)
            parity = [p if p.field == by else p.model_copy(update={"levels": []}) for p in kept]
            sets.append(own.model_copy(update={"items": [], "parity": parity}))
        return self.model_copy(update={"sets": sets})


def individually(
    version: Version, spec: Individuals, fields: Coded, needs_beside: bool, notes: list[str]
) -> Individually | None:
    """Without `needs_beside`, a version that is not there yet is only noted."""
    check_individuals(version, spec)
    if _last_step(version) < 0:
        notes.append("An intervention comes at step 0, so no agent can be set beside its person.")
        return None
    sides = {SIMULATION: version} | dict(_beside(version, spec, needs_beside, notes))
    sets, replications = _sets(sides, spec, fields, notes), [*_replications(sides, spec, notes)]
    if not (sets or replications):
        return None
    if is_made_up(version):
        notes.append("These people and their answers are made up: no score is about real people.")
    return Individually(
        sets=sets,
        beside=list(sides)[1:],
        baselines=[*[REGRESSION] * bool(_known(version)), COMMONEST],
        replications=replications,
        agreements=experiments.agreements(replications),
        is_made_up=is_made_up(version),
    )


def _beside(
    version: Version, spec: Individuals, is_needed: bool, notes: list[str]
) -> Iterator[tuple[str, Version]]:
    def shapes(of: Version) -> list[tuple[str, object, object]]:
        found = variables(spec, of.run.simulation)
        return [(own.name, getattr(own.part, "options", ()), own.bounds) for own in found]

    for ref in spec.beside:
        try:
            node, other = finished(version.home, ref)
        except SociumError as error:
            if is_needed:
                raise
            notes.append(f"It is not set beside {ref}. {why_not_open(version.home, ref, error)}")
            continue
        if other.key == version.key:
            continue
        try:
            other.check_has_people()
            if other.draw.drawn_from != version.draw.drawn_from:
                raise SociumError("Its agents are from another pool. Draw both from the same.")
            if _last_step(other) < 0:
                raise SociumError("It has an intervention at step 0. Name its control.")
            check_individuals(other, spec)
            if shapes(other) != shapes(version):
                raise SociumError(
                    "It needs the same items, in one order and with the same options."
                )
        except SociumError as error:
            raise SociumError(f"{PLACE}.beside, {node.ref}: {error}") from None
        yield node.ref, other


def _sets(
    sides: dict[str, Version], spec: Individuals, fields: Coded, notes: list[str]
) -> list[ScoredSet]:
    version = sides[SIMULATION]
    if not (scored := variables(spec, version.run.simulation)):
        return []
    rosters = {name: with_persons(own) for name, own in sides.items()}
    persons = {name: Persons(own) for name, own in rosters.items()}
    ours, floor = persons[SIMULATION], max(FEWEST_PEOPLE, version.min_cell)
    shared = np.all([np.isin(ours.ids, own.ids) for own in persons.values()], axis=0)
    if sides.keys() - {SIMULATION} and not shared.all():
        if shared.sum() < floor:
            raise SociumError(
                f"{PLACE}.beside: these versions share under {floor} people. Give them the same "
                "population and seed."
            )
        notes.append(f"Only the {shared.sum():,} people who are in every version are scored.")
    places = {name: np.searchsorted(own.ids, ours.ids[shared]) for name, own in persons.items()}
    rows, weights = ours.rows[shared], ours.weights[shared]
    said, designs = {}, dict[frozenset[str], tuple[str, Floats]]()
    for name, own in sides.items():
        found = of_agents(own.run, own.prior, variables(spec, own.run.simulation), _last_step(own))
        said[name] = [persons[name].means(answers)[places[name]] for answers in found]
        if (known := _known(own)) and frozenset(known) not in designs:
            theirs = persons[name].rows[places[name]]
            called = REGRESSION if own is version else f"{REGRESSION} for {name}"
            values = [own.roster.field(field).take(theirs) for field in known]
            designs[frozenset(known)] = called, design(values, len(rows))
    baselines = dict(designs.values()) | {COMMONEST: design([], len(rows))}
    sets, few, once = dict[str, list[Answered]](), list[str](), list[str]()
    for place, variable in enumerate(scored):
        real, retest = (of_people(rosters[SIMULATION], variable, again) for again in (False, True))
        assert real is not None
        guesses = {name: own[place] for name, own in said.items()}
        item = _answered(variable, real[rows], guesses, None if retest is None else retest[rows])
        item = _enough_retested(item, floor, version.min_cell)
        once += [variable.name] * (retest is not None and item.retest is None)
        if item.known.sum() < floor:
            few.append(variable.name)
            continue
        sets.setdefault(variable.set, []).append(with_baselines(item, baselines, weights))
    notes += _cautions(version, scored, few, [name for name in once if name not in few], floor)
    if not sets:
        return []
    groups = {name: (codes[rows], levels) for name, (codes, levels) in fields.items()}
    scorer = Scorer(weights, groups, version.min_cell)
    return [scorer.set(name, items) for name, items in sets.items()]


def _answered(
    variable: Variable, real: Floats, guesses: dict[str, Floats], retest: Floats | None
) -> Answered:
    """Every method is scored on the same people."""
    by_all = ~np.any([np.isnan(own[:, 0]) for own in guesses.values()], axis=0)
    return Answered(variable, real, guesses, retest).among(by_all)


def _enough_retested(item: Answered, floor: int, min_cell: int) -> Answered:
    if item.retest is None:
        return item
    twice = item.retested().known
    if twice.sum() < floor:
        return replace(item, retest=None)
    # Raw scores less normalised ones would be about the few who answered once.
    return item.among(twice) if (item.known & ~twice).sum() < min_cell else item


def _cautions(
    version: Version, scored: Sequence[Variable], few: list[str], once: list[str], floor: int
) -> list[str]:
    late = [own.name for own in scored if (own.source.step or 0) > _last_step(version)]
    said = {
        f"Under {floor} people have answers of their own and their agents' to {listed(few)}, "
        "which is too few to score.": few,
        f"Under {floor} people have a retest of {listed(once)}, so that is not normalised.": once,
        f"The step of {listed(late)} follows an intervention, which people may not have met.": late,
    }
    return [note for note, names in said.items() if names]


def _replications(
    sides: dict[str, Version], spec: Individuals, notes: list[str]
) -> Iterator[Replication]:
    for name, experiment in spec.experiments.items():
        effects, roster = {}, with_persons(sides[SIMULATION])
        for method, own in sides.items():
            planned = experiments.design_of(name, experiment, own.run.simulation)
            looks = experiments.among_agents(planned, own.run, _last_step(own))
            effects[method] = experiments.effect(looks, own.roster, ~withdrawn(own))
            if method == SIMULATION and (given := experiment.published):
                real: Estimate | None = Estimate(value=given.d, low=given.low, high=given.high)
            elif method == SIMULATION:
                theirs = [experiments.among_people(planned, roster)]
                real = experiments.effect(theirs, roster, ~withdrawn(own))
        for method, effect in effects.items():
            if real and effect:
                yield experiments.replication(name, method, effect, real, not experiment.real)
        if not (real and all(effects.values())):
            floor = max(FEWEST_PEOPLE, roster.min_cell)
            notes.append(f"An arm of {name} has under {floor} people, too few for its effect.")


def _known(version: Version) -> list[str]:
    return [name for name in version.known_fields if name != POSTS]


def _last_step(version: Version) -> int:
    """Real people met no intervention."""
    return min([version.spec.run.steps, *(change.at for change in version.spec.interventions)]) - 1
