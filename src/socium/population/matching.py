"""Statistical matching: a missing field is taken from a random donor who is otherwise alike."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.errors import SociumError, listed, suggest
from socium.population.fields import People, PoolField, field_of
from socium.population.spec import Fill
from socium.population.stacking import joined, merged
from socium.schema import Record
from socium.stats import keyed
from socium.stats.raking import Floats
from socium.stats.sampling import one_from
from socium.tables.columns import Codes, column, encode
from socium.tables.grouping import collapse


class Filled(Record):
    field: str
    donors: str
    by: list[str]
    filled: int
    """How many have a donor's value."""
    unfilled: int
    """How many still lack it, because they lack one of `by` too."""
    loosely: int
    """How many of those had no donor who was alike in all of `by`."""

    def in_words(self) -> str:
        said = (
            f"For {self.filled:,}, {self.field} is a donor's: someone in {self.donors} with the "
            f"same {listed(self.by)}. It is tied to their other fields only through those."
        )
        said += f" For {self.loosely:,}, no donor was alike in all." * bool(self.loosely)
        return said + f" {self.unfilled:,} lack one of those, and stay without." * bool(
            self.unfilled
        )


def flag_of(field: str) -> str:
    """The roster's column that tells who has a donor's value."""
    return f"{field}_filled"


class Matched:
    """People, with some fields filled in."""

    def __init__(self, people: People, donors: People, fill: Fill, seed: int) -> None:
        self._people, self._donors, self._fill, self.info = people, donors, fill, people.info
        self.fields = people.fields | {name: self._merged(name) for name in fill.fields}
        if shared := set(fill.by) & set(fill.fields):
            raise SociumError(
                f"fill: {listed(sorted(shared))} cannot be both filled and matched by."
            )
        size, both = people.info.rows, {name: self._both(name) for name in fill.fields}
        known = {name: np.asarray(values.is_valid()) for name, values in both.items()}
        complete = np.all(list(known.values()), axis=0)
        donor, self._depth = self._matched(
            ~complete[:size], donors.weights() * complete[size:], seed
        )
        self._flags = {name: ~own[:size] & (self._depth >= 0) for name, own in known.items()}
        self._values = {
            name: both[name].take(np.where(flag, size + donor, np.arange(size)))
            for name, flag in self._flags.items()
        }

    def read(self, columns: Sequence[str]) -> pa.Table:
        others = [name for name in columns if name not in self._values]
        own = self._people.read(others) if others else {}
        return pa.table({n: self._values[n] if n in self._values else own[n] for n in columns})

    def take(self, rows: Codes) -> pa.Table:
        table = self._people.take(rows)
        found = dict(zip(table.column_names, table.columns, strict=True))
        for name, values in self._values.items():
            found |= {name: values.take(rows), flag_of(name): pa.array(self._flags[name][rows])}
        return pa.table(found)

    def weights(self) -> Floats:
        return self._people.weights()

    def are_synthetic(self, rows: Codes) -> NDArray[np.bool_]:
        return self._people.are_synthetic(rows)

    def account(self, rows: Codes) -> list[Filled]:
        loose = self._depth[rows] < len(self._fill.by)
        own = [
            Filled(
                field=name,
                donors=self._donors.info.name,
                by=self._fill.by,
                filled=int(flag[rows].sum()),
                unfilled=self._values[name].take(rows).null_count,
                loosely=int((flag[rows] & loose).sum()),
            )
            for name, flag in self._flags.items()
        ]
        return (self._people.account(rows) if isinstance(self._people, Matched) else []) + own

    def _merged(self, name: str) -> PoolField:
        if name not in self._donors.fields:
            raise SociumError(
                f"fill: the donors, {self._donors.info.name}, have no field {name!r}. "
                f"{suggest(name, self._donors.fields)} Or name a pool that has it as `donors`."
            )
        theirs = self._donors.fields[name]
        return merged([self._people.fields.get(name, theirs), theirs])

    def _both(self, name: str) -> pa.Array:
        """The people's values, and after them the donors'."""
        sides = [
            column(side.read([name]), name) if name in side.fields else pa.nulls(side.info.rows)
            for side in (self._people, self._donors)
        ]
        return joined(sides, self._merged(name))

    def _matched(self, needy: NDArray[np.bool_], weights: Floats, seed: int) -> tuple[Codes, Codes]:
        """Each one's donor, and in how many fields they are alike. -1 for no donor.

        The last field is given up first. Whoever lacks one of them gets none, or infants would
        take the party of adults.
        """
        by, size = self._fill.by, len(needy)
        if not len(giving := np.flatnonzero(weights)):
            raise SociumError(
                f"fill: nobody in {self._donors.info.name} has all of {listed(self._fill.fields)}. "
                "Fill them one by one, or name other donors."
            )
        coded = [encode(self._both(field_of(self._people, name).name)) for name in by]
        for name, (codes, _) in zip(by, coded, strict=True):
            ours, theirs = codes[:size][needy], codes[size + giving]
            if needy.any() and not np.isin(ours[ours >= 0], theirs).any():
                raise SociumError(
                    f"fill: those who lack {listed(self._fill.fields)} share no value of {name} "
                    "with any donor. Recode it alike in both pools, or match by other fields."
                )
        donor, depth, waiting = (
            np.zeros(size, np.int64),
            np.full(size, -1),
            needy & np.all([codes[:size] >= 0 for codes, _ in coded], axis=0),
        )
        for count in range(len(by), -1, -1):
            group = collapse(((c, len(own)) for c, own in coded[:count]), size + len(weights))[1]
            has_donor = np.bincount(group[size + giving], minlength=group.max() + 1) > 0
            rows = np.flatnonzero(waiting & has_donor[group[:size]])
            luck = keyed.uniform([seed, "donor", *self._fill.fields], rows)
            donor[rows] = giving[one_from(group[size + giving], weights[giving], group[rows], luck)]
            depth[rows], waiting[rows] = count, False
            if not waiting.any():
                break
        return donor, depth
