"""The agents drawn for a version, and the account of how they were drawn."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field

from socium.errors import Withheld
from socium.population import privacy, veiling
from socium.population.fields import ID, OWN_COLUMNS, WEIGHT, PoolInfo
from socium.population.fit import Fit
from socium.population.margins import TargetsInfo
from socium.population.matching import Filled
from socium.population.raking import Gap, Weights
from socium.schema import Record
from socium.tables.columns import Codes, column, distinct_rows, encode, narrow

Mask = NDArray[np.bool_]
K = TypeVar("K")


class Roster:
    """One row per agent: OWN_COLUMNS, then the persona's fields."""

    def __init__(self, table: pa.Table, withheld: bool = False, min_cell: int = 0) -> None:
        self.table, self.withheld, self.min_cell = table, withheld, min_cell

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> list[str]:
        return list(self.table.column_names)

    def column(self, name: str) -> pa.Array:
        return column(self.table, name)

    @cached_property
    def ids(self) -> Codes:
        return np.asarray(self.column("agent_id"))

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        return np.asarray(self.column(WEIGHT))

    @cached_property
    def synthetic(self) -> Mask:
        return np.asarray(self.column("synthetic"))

    @property
    def fields(self) -> list[str]:
        """The persona's."""
        return [name for name in self.columns if name not in OWN_COLUMNS]

    def field(self, name: str) -> pa.Array:
        self.check_whole()
        return self.column(name)

    def check_whole(self) -> None:
        if self.withheld:
            raise Withheld("This needs the agents' personas, which a public archive leaves out.")

    def count(self, ids: Codes) -> int:
        """Of the people behind some agents."""
        return len(np.unique(self.people[self.places(ids)]))

    def shown(
        self, groups: Mapping[K, Mask], ids: Codes | None = None, answers: Codes | None = None
    ) -> dict[K, Mask]:
        """Those groups, of `ids` or of all agents, that a restricted pool lets be told apart.

        What is left out is a full cell too, or the total would give it away. If a group's share
        of each of some real `answers` is to be shown, each that anyone in it gave needs a cell.
        """
        if not self.min_cell:
            return dict(groups)
        agents = self.ids if ids is None else ids

        def is_full(mask: Mask) -> bool:
            given = np.unique(answers[mask]) if answers is not None else ()
            cells = [mask, *(mask & (answers == own) for own in given)]
            return all(self.count(agents[cell]) >= self.min_cell for cell in cells)

        kept = [name for name, mask in groups.items() if is_full(mask)]
        kept.sort(key=lambda name: -self.count(agents[groups[name]]))
        hidden = np.zeros(len(agents), bool)
        for name in groups.keys() - kept:
            hidden |= groups[name]
        while kept and hidden.any() and not is_full(hidden):
            hidden |= groups[kept.pop()]
        return {name: mask for name, mask in groups.items() if name in kept}

    def sizes(self, field: str) -> dict[str, int]:
        """How many people have each level, with "" for none."""
        codes, levels = encode(self.column(field))
        first = distinct_rows([codes, self.people], len(self))[0]
        counts = np.bincount(codes[first] + 1, minlength=len(levels) + 1)
        return dict(zip(["", *levels], counts.tolist(), strict=True))

    def shown_levels(self, field: str) -> set[str]:
        return {*privacy.large_enough(self.sizes(field), self.min_cell)} - {""}

    def fit_to_show(self, notes: Iterable[str]) -> list[str]:
        """Without small counts, and the levels and texts that too few of a restricted pool have."""
        if not (notes := list(notes)) or not self.min_cell:
            return notes
        text, rare = "\n".join(notes), list[str]()
        for name in (own for own in self.fields if not pa.types.is_primitive(self.table[own].type)):
            levels = encode(self.column(name))[1]
            if named := [level for level in levels if veiling.is_named(level, text)]:
                sizes = self.sizes(name)
                rare += [level for level in named if sizes[level] < self.min_cell]
        return [veiling.blurred(veiling.veiled(note, rare), self.min_cell) for note in notes]

    def anonymous(self) -> pa.Table:
        """All that measures and their intervals need, and nothing of who anyone is."""
        _, first, person = np.unique(self.people, return_index=True, return_inverse=True)
        numbers = pa.array(first.argsort().argsort()[person]).cast(pa.string())
        return self.table.select(OWN_COLUMNS).set_column(OWN_COLUMNS.index(ID), ID, numbers)

    def places(self, ids: Codes) -> Codes:
        """The rows with these agents' personas. A newcomer has that of a founder."""
        founders = ids if ids.max(initial=0) < len(self) else ids % len(self)
        return founders if self._by_id is None else self._by_id[founders]

    def row(self, agent: int) -> dict[str, Any]:
        return dict(self.table.slice(self.places(np.array([agent]))[0], 1).to_pylist()[0])

    def weights_of(self, ids: Codes) -> NDArray[np.float64] | None:
        """None if all agents weigh the same."""
        return None if self._is_even else self.weights[self.places(ids)]

    @cached_property
    def _by_id(self) -> Codes | None:
        """None if each agent's id is its row."""
        return None if (self.ids[:-1] < self.ids[1:]).all() else np.argsort(self.ids)

    @cached_property
    def _is_even(self) -> bool:
        return bool(self.weights.min() == self.weights.max())

    @cached_property
    def people(self) -> Codes:
        """Equal for agents who are clones of one respondent."""
        codes, levels = narrow(self._sources())
        people: Codes = np.append(pc.rank(levels).to_numpy().astype(np.int64) - 1, -1)[codes]
        nobodys = np.flatnonzero(codes < 0)
        people[nobodys] = len(levels) + nobodys
        return people

    def _sources(self) -> pa.Array:
        return self.column(ID)


class DrawReport(Record):
    size: int
    synthetic: int
    pool: PoolInfo | None = None
    """All of `pools` together."""
    pools: list[PoolInfo] = []
    drawn_from: list[str] = []
    """Any other of them only gave donors."""
    targets: TargetsInfo | None = None
    where: str = ""
    method: list[str] = []
    source_people: int = 0
    reused_people: int = 0
    most_copies: int = 0
    effective_size: float | None = None
    """Kish's, counting the clones of one respondent as one."""
    weights: Weights | None = None
    """Of the people who could be drawn."""
    fit: Fit = Fit()
    filled: list[Filled] = []
    gaps: list[Gap] = []
    notes: list[str] = []
    smallest_group: int | None = Field(None, exclude_if=lambda people: people is None)
    """If agents are groups: the fewest of a pool's people who are behind one."""

    def id_in(self, pool: str, person: str) -> str:
        """The id that the roster gives someone."""
        return f"{pool}:{person}" if len(self.drawn_from) > 1 else person

    def coarse(self, roster: Roster) -> "DrawReport":
        """Without the levels that a restricted pool has too few people of."""
        if not roster.min_cell:
            return self
        names = {row.variable for row in self.fit.rows} & {*roster.fields}
        said = (
            f"{privacy.in_words(roster.min_cell)} Smaller groups are left out, with another if the "
            "total would give them away. A measure that rests on fewer is given as undefined, and "
            "a mean over replicates leaves out those in which it does."
        )
        shown = {
            "fit": self.fit.coarse({n: roster.sizes(n) for n in names}, roster.min_cell),
            "gaps": [],
            "filled": [],
            "smallest_group": self.smallest_group and 0,
            "method": [veiling.blurred(line, roster.min_cell) for line in self.method],
            "notes": [*roster.fit_to_show(self.notes), said],
        }
        return self.model_copy(update=shown)

    def in_words(self, members: str = "people") -> list[str]:
        if self.smallest_group is not None:
            return self.method
        if not (self.pool or self.targets):
            return [f"{self.size:,} synthetic agents, with no persona and no pool behind them."]
        lines = [f"{self.size:,} synthetic agents, made from margins alone."]
        if self.pool and self.effective_size:
            named = {p.name: f"{p.name} ({p.rows:,} {members}; {p.origin})" for p in self.pools}
            pools = " and ".join(map(named.pop, self.drawn_from))
            lines = [
                f"{self.size:,} agents from {self.source_people:,} distinct {members} of the "
                f"pool{'s' * (len(self.drawn_from) > 1)} {pools}.",
                *(f"Donors come from {own}." for own in named.values()),
                f"{members.capitalize()} drawn more than once: {self.reused_people:,}. The most "
                f"agents from one: {self.most_copies:,}. Effective sample size: "
                f"{self.effective_size:,.0f}. Synthetic agents: {self.synthetic:,}.",
            ]
        if self.targets:
            lines.append(f"Raked to {self.targets.name} ({self.targets.origin}).")
        lines += [*([self.weights.in_words()] if self.weights else []), *self.method]
        if self.where:
            lines.append(f"Only those whose {self.where}; targets are shares within that group.")
        gap, where = self.fit.largest_miss
        if gap >= 0.00005:
            aim = "its targets" if self.targets else "the pool's own shares"
            lines.append(
                f"The largest miss of {aim} is {100 * gap:.2f} percentage points of the "
                f"population, for {where}."
            )
        elif self.fit.rows:
            lines.append("Every target is met to within 0.01 percentage points.")
        return lines + ([self.fit.joint.in_words()] if self.fit.joint else [])
