"""The people a draw may pick, as integer codes of the fields that raking looks at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.population.pools import WEIGHT, Pool
from socium.population.targets import Margin
from socium.tables.columns import Codes, categorical, column, distinct_rows, encode, fold


@dataclass(frozen=True)
class Candidates:
    rows: Codes
    """Each one's row in the pool; a synthetic copy has its donor's."""
    weights: NDArray[np.float64]
    synthetic: NDArray[np.bool_]
    codes: dict[str, Codes]
    levels: dict[str, list[str]]

    @classmethod
    def of(cls, pool: Pool, fields: Sequence[str]) -> "Candidates":
        table = pool.read(list(dict.fromkeys([WEIGHT, *fields])))
        encoded = {field: encode(column(table, field)) for field in fields}
        return cls(
            rows=np.arange(table.num_rows),
            weights=table[WEIGHT].to_numpy(),
            synthetic=np.zeros(table.num_rows, bool),
            codes={field: codes for field, (codes, _) in encoded.items()},
            levels={field: levels for field, (_, levels) in encoded.items()},
        )

    def __len__(self) -> int:
        return len(self.rows)

    def code(self, field: str, level: str) -> int:
        """The code of a level however it is spelt; -2, which nobody has, if there is none."""
        return self._by_spelling[field].get(_spelling(level), -2)

    def cells(self, margin: Margin) -> Codes:
        """Each one's position among a margin's cells, or -1."""
        position = {
            tuple(map(self.code, margin.fields, cell)): index
            for index, cell in enumerate(margin.cells)
        }
        columns = [self.codes[field] for field in margin.fields]
        first, kind = distinct_rows(columns, len(self))
        kinds = zip(*(codes[first].tolist() for codes in columns), strict=True)
        return np.array([position.get(key, -1) for key in kinds], np.int64)[kind]

    def subset(self, which: NDArray[Any]) -> "Candidates":
        codes = {field: values[which] for field, values in self.codes.items()}
        return Candidates(
            self.rows[which], self.weights[which], self.synthetic[which], codes, self.levels
        )

    def copied(self, changes: Mapping[str, int], total_weight: float) -> "Candidates":
        """Synthetic copies of these people, with some fields overwritten."""
        return replace(
            self,
            weights=self.weights * total_weight / self.weights.sum(),
            synthetic=np.ones(len(self), bool),
            codes=self.codes | {f: np.full(len(self), code) for f, code in changes.items()},
        )

    def joined(self, others: Sequence["Candidates"]) -> "Candidates":
        parts = [self, *others]
        return Candidates(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.synthetic for part in parts]),
            {f: np.concatenate([part.codes[f] for part in parts]) for f in self.codes},
            self.levels,
        )

    def overwrite(self, table: pa.Table) -> pa.Table:
        """Give these people's pool rows the values that synthesis changed."""
        for field in (f for f in self.codes if f in table.column_names and self.synthetic.any()):
            values, kind = categorical(self.codes[field], self.levels[field]), table[field].type
            if not pa.types.is_dictionary(kind):
                values = values.dictionary_decode().cast(kind)
            table = table.set_column(table.column_names.index(field), field, values)
        return table

    @cached_property
    def _by_spelling(self) -> dict[str, dict[str, int]]:
        return {
            field: {_spelling(level): code for code, level in enumerate(levels)}
            for field, levels in self.levels.items()
        }


def _spelling(level: str) -> str:
    """Spreadsheets and word processors turn '18-29' into '18\N{EN DASH}29', and 01 into 1."""
    plain = fold(level).replace("\N{EN DASH}", "-")
    return plain.lstrip("0") or "0" if plain.isdecimal() else plain
