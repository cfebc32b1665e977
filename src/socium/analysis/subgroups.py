"""The groups whose effects a comparison gives. All are fixed before the runs begin to differ."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa

from socium.analysis.withholding import no_group
from socium.engine.glances import glance_before
from socium.engine.groups import fields, reads_state
from socium.engine.panel import RECORD
from socium.engine.run import Run
from socium.engine.state import Mask
from socium.errors import SociumError, Withheld
from socium.tables.columns import Codes, as_text, column, encode

EVERYONE, REACHED, NOT_REACHED = "everyone", "reached", "not reached"
MOST_LEVELS, MOST_NUMBERS, MOST_IDS = 60, 12, 20_000_000
T = TypeVar("T")
Member = Callable[[Codes], Mask]
"""Tells which of some ids are in a group."""


@dataclass(frozen=True)
class Subgroups:
    a: Run
    b: Run
    related: bool
    """Whether they are branches of one run, so that only their interventions set them apart."""
    by: str | None
    only_levels: bool = False
    """Whether the levels of `by` are all that is wanted."""

    @cached_property
    def paired(self) -> bool:
        ours, theirs = self.a.simulation.roster, self.b.simulation.roster
        return ours is theirs or bool(ours.table.equals(theirs.table))

    @property
    def unshared(self) -> list[tuple[Run, int]]:
        """The interventions that only one of the runs has, by their place in its schedule."""
        return [
            (own, index)
            for own, other in ((self.a, self.b), (self.b, self.a))
            for index, change in enumerate(own.simulation.interventions)
            if change not in other.simulation.interventions[index : index + 1]
        ]

    @property
    def parting(self) -> int:
        """The first step at which the runs may differ."""
        starts = (own.simulation.interventions[index].at for own, index in self.unshared)
        return min(starts, default=self.a.simulation.steps) if self.related else 0

    def must_agree(self, step: int) -> bool:
        """Whether the runs could not have differed by then."""
        return self.related and step < self.parting

    def share_files(self, step: int) -> bool:
        """Whether both runs read this step from the same ones."""
        paths = {run.panel.path(0, step, RECORD) for run in (self.a, self.b)}
        return self.must_agree(step) and len(paths) == 1

    def of(self, replicate: int) -> dict[str, Member]:
        found = self._all(replicate) if replicate else self._first
        return {name: own for name, own in found.items() if name not in self._small}

    @cached_property
    def _first(self) -> dict[str, Member]:
        return self._all(0)

    @cached_property
    def _small(self) -> set[str]:
        """Those that a restricted pool withholds in any replicate."""
        roster, found, levels = self.a.simulation.roster, set[str](), set[str]()
        count = min(run.simulation.replicates for run in (self.a, self.b))
        for replicate in range(count if roster.min_cell and self.paired else 0):
            ids = np.union1d(roster.ids, self.a.state_before(replicate, self.parting).ids)
            for members in partitions(self._all(replicate)):
                masks = {name: member(ids) for name, member in members.items()}
                found |= masks.keys() - roster.shown(masks, ids).keys()
                levels |= masks.keys() - {REACHED, NOT_REACHED}
        if self.by and levels and levels <= found:
            raise no_group(roster, self.by)
        return found

    def _all(self, replicate: int) -> dict[str, Member]:
        if self.paired:
            levels = self._levels(replicate)
            with suppress(Withheld):  # A report on a public archive says what it lacks.
                return self._reached(replicate) | levels
            return levels
        if self.by:
            raise SociumError("These versions have different agents, so they share no subgroup.")
        return {}

    def label(self, name: str) -> str:
        changes = [own.simulation.interventions[index] for own, index in self.unshared]
        what = "broadcast" if any(change.broadcast for change in changes) else "message"
        said = f"Heard the {what}", "Did not hear it"
        said = ("Acted on", "Not acted on") if any(change.do for change in changes) else said
        return {EVERYONE: "All agents", REACHED: said[0], NOT_REACHED: said[1]}.get(name, name)

    def _reached(self, replicate: int) -> dict[str, Member]:
        changes = [own.simulation.interventions[index] for own, index in self.unshared]
        is_for_all = any(c.is_for_all or not c.is_selective for c in changes)
        if self.only_levels or is_for_all or not changes:
            return {}
        before = glance_before(self.a, replicate, self.parting)
        # Who matches a filter on the state, once the runs differ, is itself an effect.
        if any(
            change.at > self.parting and reads_state(before.agents, change.to) for change in changes
        ):
            return {}
        ids = np.concatenate([own.audience(replicate, index) for own, index in self.unshared])
        if (is_reached := _one_of(ids)(before.ids)).all():
            return {}
        # Later arrivals are in neither group, since who arrives may itself be an effect.
        groups = {REACHED: ids, NOT_REACHED: before.ids[~is_reached]}
        return {name: _one_of(own) for name, own in groups.items()}

    def _levels(self, replicate: int) -> dict[str, Member]:
        if not self.by:
            return {}
        scenario, step = self.a.simulation.scenario_at(0), self.parting
        # A newcomer has its founder's persona, but had no state before the runs parted.
        of_state = reads_state(self.a.panel.record(0, 0).state_columns, [self.by])
        before = cache(lambda r: glance_before(self.a, r, step * of_state))
        first, own = before(0), before(replicate)
        guide, values = (column(fields(scenario, s, [self.by]), self.by) for s in (first, own))
        if of_state and not self.related:
            theirs = fields(
                self.b.simulation.scenario_at(0), self.b.state_before(replicate, 0), [self.by]
            )
            if not column(theirs, self.by).equals(values):
                raise SociumError(
                    f"Agents start with another {self.by} in each of these versions, so they "
                    "share no such subgroup. Use a persona field."
                )

        def member(chosen: Mask) -> Member:
            is_theirs, size = _one_of(own.ids.compress(chosen)), scenario.size
            if of_state:
                return is_theirs
            return lambda ids: is_theirs(ids if ids.max(initial=0) < size else ids % size)

        return {
            f"{self.by}: {name}": member(m) for name, m in split(self.by, guide, values).items()
        }


def _one_of(members: Codes) -> Member:
    """A table by id, made once, unless generations of newcomers have spread the ids too thin."""
    if (last := members.max(initial=0)) > MOST_IDS:
        return partial(np.isin, test_elements=members)
    table = np.zeros(last + 2, bool)
    table[members] = True
    return partial(table.take, mode="clip")


def partitions(groups: Mapping[str, T]) -> list[dict[str, T]]:
    """The two ways in which agents are divided: by who was reached, and by level."""
    reached = {name: own for name, own in groups.items() if name in (REACHED, NOT_REACHED)}
    return [reached, {name: own for name, own in groups.items() if name not in reached}]


def split(by: str, guide: pa.Array, values: pa.Array) -> dict[str, Mask]:
    """By level, or by the quartiles that `guide` has, so that replicates agree on the groups."""
    numeric = pa.types.is_integer(guide.type) or pa.types.is_floating(guide.type)
    # The first few mostly settle it, and counting a million distinct values is slow.
    if numeric and any(len(own.unique()) > MOST_NUMBERS for own in (guide[:1000], guide)):
        known, own = (
            v.to_numpy(zero_copy_only=False).astype(float, copy=False) for v in (guide, values)
        )
        cuts = sorted({float(f"{cut:.4g}") for cut in np.nanquantile(known, [0.25, 0.5, 0.75])})
        names = [f"over {as_text(low)} to {as_text(high)}" for low, high in pairwise(cuts)]
        names = [f"up to {as_text(cuts[0])}", *names, f"over {as_text(cuts[-1])}"]
        codes = np.where(np.isnan(own), -1, sum((own > cut).view(np.int8) for cut in cuts))
    else:
        codes, names = encode(values)
    if len(names) > MOST_LEVELS:
        raise SociumError(f"{by!r} has {len(names):,} levels, and {MOST_LEVELS} can be compared.")
    found = {name: codes == code for code, name in enumerate(names)} | {"(missing)": codes < 0}
    return {name: mask for name, mask in found.items() if mask.any()}
