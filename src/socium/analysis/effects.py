"""What differs between two runs, paired agent by agent wherever they share their agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from pydantic import Field

from socium.analysis import withholding
from socium.analysis.estimates import (
    Point,
    interval_in_words,
    outcomes,
    over_replicates,
    share_of_people,
)
from socium.analysis.group_measures import measured, unlike
from socium.analysis.members import Members, Values, differ
from socium.analysis.samples import difference_variance, sampled_traces
from socium.analysis.subgroups import EVERYONE, NOT_REACHED, Member, Subgroups, partitions
from socium.engine.behavior import Trace
from socium.engine.measures import Measure, Metrics, endpoints
from socium.engine.run import Run
from socium.engine.state import Mask
from socium.errors import SociumError
from socium.population.roster import Roster
from socium.schema import Record
from socium.stats.intervals import (
    Floats,
    Mean,
    change_in_share_of_runs,
    is_yes_or_no,
    pairing_gain,
    replicate_mean,
)


class Effect(Point):
    """The second run's mean, `b`, minus the first's, `a`."""

    group: str
    a: float | None
    b: float | None
    pairing: float | None = None
    """For an endpoint: independent seeds would need this many times the replicates."""
    units: int = Field(0, exclude=True)
    """How many independent replicates or people its interval rests on."""


class Group(Record):
    name: str
    label: str
    agents: int
    """At the start of the first replicate."""
    identical: bool
    """Whether each of these agents fares the same in both runs at every step."""


class Effects(Record):
    effects: list[Effect]
    endpoints: list[Effect]
    """On the figures that sum up a whole run, such as a peak."""
    groups: list[Group]
    interval: str


def paired_effects(a: Run, b: Run, related: bool, by: str | None = None) -> Effects:
    """`related` runs are branches of one. `by` is a persona field or a state column."""
    return _effects(Subgroups(a, b, related, by))


def with_subgroups(plain: Effects, subgroups: Subgroups, each_step: bool = True) -> Effects:
    """What `paired_effects` gives with `by`, from what it gave without.

    Without `each_step`, the levels get only their endpoints, which may need only the last step.
    """
    more = _effects(replace(subgroups, only_levels=True), each_step)

    def merged(known: list[Effect], added: list[Effect]) -> list[Effect]:
        together = defaultdict[tuple[int, str], list[Effect]](list)
        for effect in known + [own for own in added if own.group != EVERYONE]:
            together[effect.step, effect.measure].append(effect)
        return [effect for own in together.values() for effect in own]

    return Effects(
        effects=merged(plain.effects, more.effects) if each_step else plain.effects,
        endpoints=merged(plain.endpoints, more.endpoints),
        groups=plain.groups + [own for own in more.groups if own.name != EVERYONE],
        interval=plain.interval,
    )


def _effects(subgroups: Subgroups, each_step: bool = True) -> Effects:
    a, b = subgroups.a, subgroups.b
    ours = {measure.name for measure in a.simulation.scenario_at(0).measures()}
    if not (measures := [m for m in b.simulation.scenario_at(0).measures() if m.name in ours]):
        raise SociumError("These versions have no measure in common, so nothing to compare.")
    interacting = a.simulation.scenario.interacting or b.simulation.scenario.interacting
    pairing = (_OverReplicates if interacting else _OverPeople)(subgroups, measures, each_step)
    effects = list(pairing.effects())
    interval = interval_in_words(interacting, pairing.replicates)
    if not subgroups.paired and not interacting:
        interval = "There is no interval: the versions have different agents, who cannot be paired."
    sizes = pairing.sizes | {EVERYONE: len(b.simulation.roster)}
    groups = [
        Group(name=name, label=subgroups.label(name), agents=sizes.get(name, 0), identical=same)
        for name, same in pairing.identical.items()
    ]
    return Effects(
        effects=effects, endpoints=pairing.endpoints(effects), groups=groups, interval=interval
    )


class _Pairing:
    def __init__(self, subgroups: Subgroups, measures: Sequence[Measure], each_step: bool) -> None:
        self.each_step = each_step
        self.subgroups, self.measures, self.runs = subgroups, measures, (subgroups.a, subgroups.b)
        self.replicates = min(run.simulation.replicates for run in self.runs)
        self.steps = min(run.simulation.steps for run in self.runs)
        paired = subgroups.paired
        self.identical = defaultdict(lambda: paired, {EVERYONE: paired})
        self.sizes: dict[str, int] = {}
        """Like `identical`, it is filled in as the effects are worked out."""


class _OverReplicates(_Pairing):
    """Interacting agents are not independent, so each replicate gives one paired difference."""

    def effects(self) -> Iterator[Effect]:
        self._series = defaultdict[str, list[list[tuple[Metrics, ...]]]](list)
        ids = self.runs[1].simulation.roster.ids
        self.sizes = {name: int(own(ids).sum()) for name, own in self.subgroups.of(0).items()}
        needed = (end.first_step(self.steps) for end in endpoints(self.measures))
        first = 0 if self.each_step else min(needed, default=self.steps - 1)
        differing, blank = set[str](), dict.fromkeys(measure.name for measure in self.measures)
        for replicate in range(self.replicates):
            steps = measured(self.subgroups, replicate, range(first, self.steps), differing)
            for group in steps[0]:
                self.identical[group] &= group not in differing
                self._series[group].append([(blank, blank)] * first + [own[group] for own in steps])
        for step in range(first, self.steps):
            for measure in self.measures:
                for group, series in self._series.items():
                    sides = [[side[measure.name] for side in steps[step]] for steps in series]
                    exact = self.subgroups.must_agree(step)
                    yield _effect(measure.name, measure.share, step, group, sides, exact)

    def endpoints(self, effects: Sequence[Effect]) -> list[Effect]:
        found = []
        for end in endpoints(self.measures):
            for group, series in self._series.items():
                sides = [[end.of(arm) for arm in zip(*steps, strict=True)] for steps in series]
                exact = self.subgroups.must_agree(self.steps - 1)
                effect = _effect(end.name, end.share, self.steps - 1, group, sides, exact)
                gain = pairing_gain(*np.array(sides, float).T)
                found.append(effect.model_copy(update={"pairing": gain}))
        return found


class _OverPeople(_Pairing):
    """Each source person gives one paired difference, over all their clones and replicates."""

    def effects(self) -> Iterator[Effect]:
        replicates, (first, second) = self.replicates, (r.simulation.roster for r in self.runs)
        members = [*map(self.subgroups.of, range(replicates))]
        ids, nobody = first.ids, np.zeros(len(first), bool)
        masks = {
            group: [own[group](ids) if group in own else nobody for own in members]
            for group in dict.fromkeys(group for own in members for group in own)
        }
        self.sizes = {group: int(np.count_nonzero(own[0])) for group, own in masks.items()}
        everyone: dict[str, Sequence[Mask | None]] = {}
        if not self.subgroups.only_levels:
            everyone[EVERYONE] = [None] * replicates
        ours = {name: Members(first, own) for name, own in (everyone | masks).items()}
        theirs = (
            ours
            if second is first
            else {name: Members(second, own) for name, own in (everyone | masks).items()}
        )
        # What a restricted pool withholds is settled step by step.
        is_brief = not (self.each_step or first.min_cell)
        for step in range((self.steps - 1) * is_brief, self.steps):
            before = outcomes(self.runs[0], replicates, step)
            after = (
                before
                if self.subgroups.share_files(step)
                else outcomes(self.runs[1], replicates, step)
            )
            self._compare_unmeasured(step, members)
            sampled = [sampled_traces(run, replicates, step) for run in self.runs]
            for measure in self.measures:
                traces = [own.get(measure.name, []) for own in sampled]
                x = y = _within(first, ours, before[measure.name], masks)
                if after is not before or theirs is not ours:
                    y = _within(second, theirs, after[measure.name], masks)
                for group in ours:
                    yield self._between(measure, step, group, x[group], y[group], traces)
        if is_brief:
            self._compare_earlier(masks)

    def _compare_earlier(self, masks: dict[str, list[Mask]]) -> None:
        """Groups that end alike may have differed on the way."""
        for step in reversed(range(self.steps - 1)):
            alike = [group for group in masks if self.identical[group]]
            if not alike or self.subgroups.share_files(step):
                return
            before, after = (outcomes(run, self.replicates, step) for run in self.runs)
            for replicate in range(self.replicates):
                each = (
                    differ(before[m.name][replicate], after[m.name][replicate])
                    for m in self.measures
                )
                places = np.flatnonzero(reduce(np.logical_or, each))
                for group in alike:
                    self.identical[group] &= not masks[group][replicate][places].any()

    def _between(
        self,
        measure: Measure,
        step: int,
        group: str,
        x: Values,
        y: Values,
        traces: Sequence[list[Trace]],
    ) -> Effect:
        is_same = self.subgroups.paired and x.equals(y)
        self.identical[group] &= is_same
        means = [x.means()] * 2 if is_same else [x.means(), y.means()]
        difference, units = Mean(replicate_mean(means[1] - means[0]).value), 0
        if is_same and self._untouched(step, group):
            difference, units = Mean(*[difference.value] * 3), x.people()
        elif self.subgroups.paired:
            weights, noise = x.members.roster.weights, 0.0
            if any(traces):
                noise = difference_variance(
                    weights, (x.among_everyone(), y.among_everyone()), traces
                )
            gaps = x.gaps_to(y)
            exact = self._untouched(step, group) and not np.nansum(np.abs(gaps[0]))
            units = x.members.people_with(gaps[0])
            difference = share_of_people(*gaps, -1 if measure.share else None, exact, noise, units)
        return Effect(
            measure=measure.name,
            step=step,
            share=measure.share,
            group=group,
            a=replicate_mean(means[0]).value,
            b=replicate_mean(means[1]).value,
            **difference._asdict(),
            units=units,
        )

    def endpoints(self, effects: Sequence[Effect]) -> list[Effect]:
        return [effect for effect in effects if effect.step == self.steps - 1]

    def _compare_unmeasured(self, step: int, members: Sequence[dict[str, Member]]) -> None:
        """Runs that differ only in their words, or in a withheld measure, are not identical."""
        for replicate in range(self.replicates):
            ours, theirs = (run.panel.record(replicate, step).digest for run in self.runs)
            self.identical[EVERYONE] &= ours == theirs
        if not (self.subgroups.paired and self.runs[0].simulation.roster.min_cell):
            return
        for replicate, own in enumerate(members):
            differing = unlike(own, *(run.after(replicate, step) for run in self.runs))
            for group in own:
                self.identical[group] &= group not in differing

    def _untouched(self, step: int, group: str) -> bool:
        return self.subgroups.must_agree(step) or (self.subgroups.related and group == NOT_REACHED)


def _effect(
    name: str,
    share: bool,
    step: int,
    group: str,
    sides: Sequence[Sequence[float | None]],
    exact: bool,
) -> Effect:
    """`sides` has each replicate's two values."""
    a, b = np.array(sides, float).T
    levels = {"a": replicate_mean(a).value, "b": replicate_mean(b).value}
    difference = over_replicates(b - a, exact)._asdict()
    if share and not exact and len(a) > 1 and is_yes_or_no(np.array([a, b])):
        difference = change_in_share_of_runs(a, b)._asdict()
    place = {"measure": name, "step": step, "share": share, "group": group}
    return Effect(**place, **levels, **difference, units=int(np.count_nonzero(~np.isnan(b - a))))


def _within(
    roster: Roster,
    groups: dict[str, Members],
    by_replicate: list[Floats],
    masks: dict[str, list[Mask]],
) -> dict[str, Values]:
    hidden = {
        n for own in partitions(masks) for n in withholding.too_few(roster, by_replicate, own)
    }
    return {name: own.values(by_replicate, name in hidden) for name, own in groups.items()}
