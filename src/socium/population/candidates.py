"""The people a draw may pick. Those alike in every field that it looks at are of one kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.population.fields import People
from socium.population.levels import spelling
from socium.population.margins import Margin
from socium.stats.raking import Floats
from socium.tables.columns import Codes, categorical, column, encode
from socium.tables.grouping import Narrow, collapse, narrowly, scaled, sums


@dataclass(frozen=True)
class Kinds:
    codes: dict[str, Codes]
    levels: dict[str, list[str]]
    types: dict[str, pa.DataType]
    synthetic: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.synthetic)

    def code(self, field: str, level: str) -> int:
        """The code of a level however it is spelt; -2, which nobody has, if there is none."""
        return self._by_spelling[field].get(spelling(level), -2)

    def grouped(self, fields: Iterable[str]) -> tuple[Codes, Codes]:
        """A kind of each group that is alike in some fields, and each kind's group."""
        if (fields := tuple(fields)) not in self._groups:
            columns = ((self.codes[f], len(self.levels[f])) for f in fields)
            self._groups[fields] = collapse(columns, len(self))
        return self._groups[fields]

    def cells(self, margin: Margin) -> Codes:
        """Each kind's position among a margin's cells, or -1."""
        position = {
            tuple(map(self.code, margin.fields, cell)): index
            for index, cell in enumerate(margin.cells)
        }
        first, group = self.grouped(margin.fields)
        keys = zip(*(self.codes[field][first].tolist() for field in margin.fields), strict=True)
        return np.array([position.get(key, -1) for key in keys], np.int64)[group]

    def values(self, field: str) -> pa.Array:
        """In the type that the pool has."""
        values, kind = categorical(self.codes[field], self.levels[field]), self.types[field]
        return values if pa.types.is_dictionary(kind) else values.dictionary_decode().cast(kind)

    @cached_property
    def _groups(self) -> dict[tuple[str, ...], tuple[Codes, Codes]]:
        return {}

    @cached_property
    def _by_spelling(self) -> dict[str, dict[str, int]]:
        return {
            field: {spelling(level): code for code, level in enumerate(levels)}
            for field, levels in self.levels.items()
        }


@dataclass(frozen=True)
class Candidates:
    """A pool's rows in their order, and after them any synthetic copies."""

    kinds: Kinds
    kind: Narrow
    sizes: Codes
    """How many each kind has."""
    weights: Floats
    donors: Codes = field(default_factory=lambda: np.zeros(0, np.int64))
    """The row that each copy is of."""

    @classmethod
    def of(cls, people: People, fields: Sequence[str]) -> "Candidates":
        fields = list(dict.fromkeys(fields))
        return cls.from_table(people.read(fields) if fields else pa.table({}), people.weights())

    @classmethod
    def from_table(cls, table: pa.Table, weights: Floats) -> "Candidates":
        def coded(values: pa.Array) -> tuple[NDArray[Any], int]:
            if pa.types.is_dictionary(values.type):  # Narrow codes are much faster.
                indices = values.indices.fill_null(-1) if values.null_count else values.indices
                return indices.to_numpy(), len(values.dictionary)
            codes, levels = encode(values)
            return codes, len(levels)

        first, kind, sizes = narrowly(
            (coded(column(table, f)) for f in table.column_names), len(weights)
        )
        encoded = {f: encode(column(table, f).take(first)) for f in table.column_names}
        kinds = Kinds(
            codes={f: codes for f, (codes, _) in encoded.items()},
            levels={f: levels for f, (_, levels) in encoded.items()},
            types={own.name: own.type for own in table.schema},
            synthetic=np.zeros(len(first), bool),
        )
        return cls(kinds, kind, sizes, weights)

    @cached_property
    def totals(self) -> Floats:
        """Each kind's weight."""
        if self._least == self.weights.max():
            return self.sizes.astype(np.float64) * self._least
        return sums(self.kind, self.weights, len(self.kinds))

    @cached_property
    def heads(self) -> Codes:
        """How many of each kind have any weight."""
        if self._least > 0:
            return self.sizes
        return sums(self.kind[self.weights > 0], None, len(self.kinds))

    @cached_property
    def _least(self) -> float:
        return float(self.weights.min())

    def rows(self, picked: Codes) -> Codes:
        """Their rows in the pool. A copy has its donor's."""
        real, rows = len(self.kind) - len(self.donors), picked.copy()
        rows[picked >= real] = self.donors[picked[picked >= real] - real]
        return rows

    def only(self, kinds: NDArray[np.bool_] | None, rows: NDArray[np.bool_] | None) -> "Candidates":
        """With no weight for any other kind, or for any other row of the pool and its copies."""
        weights = self.weights if kinds is None else scaled(self.weights, kinds, self.kind)
        if rows is not None:
            weights = weights * np.append(rows, rows[self.donors])
        return self if weights is self.weights else replace(self, weights=weights)

    def with_copies(
        self, copies: Sequence[tuple[Codes, Mapping[str, int]]], weight: float
    ) -> "Candidates":
        """Each set of rows is copied with some fields overwritten, and together has `weight`."""
        donors = np.concatenate([rows for rows, _ in copies])
        codes = {
            f: np.concatenate(
                [
                    own,
                    *(
                        np.full(len(r), new[f]) if f in new else own[self.kind[r]]
                        for r, new in copies
                    ),
                ]
            )
            for f, own in self.kinds.codes.items()
        }
        synthetic = np.append(self.kinds.synthetic, np.ones(len(donors), bool))
        shares = (self.weights[rows] / self.weights[rows].sum() * weight for rows, _ in copies)
        return Candidates(
            replace(self.kinds, codes=codes, synthetic=synthetic),
            np.append(self.kind, np.arange(len(self.kinds), len(synthetic), dtype=np.int32)),
            np.append(self.sizes, np.ones(len(donors), np.int64)),
            np.concatenate([self.weights, *shares]),
            donors,
        )
