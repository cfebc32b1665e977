"""A stored roster. Most results need three of its columns, so each is read when it is wanted."""

from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import pyarrow as pa

from socium.population.fields import ID
from socium.population.roster import Roster
from socium.tables.columns import column
from socium.tables.parquet import Data, from_parquet, parquet_file, rows_with

_in_use = WeakValueDictionary[tuple[str, bool, int], Roster]()


def stored_roster(key: str, data: Data, withheld: bool, min_cell: int) -> Roster:
    """Versions that are open at once share it. `key` is the hash of `data`."""
    return _in_use.setdefault((key, withheld, min_cell), _Stored(data, withheld, min_cell))


class _Stored(Roster):
    def __init__(self, data: Data, withheld: bool, min_cell: int) -> None:
        self.withheld, self.min_cell = withheld, min_cell
        self._data, self._read = data, dict[str, pa.Array]()
        with parquet_file(data) as file:
            self._rows, self._names = int(file.metadata.num_rows), file.schema_arrow.names

    def __len__(self) -> int:
        return self._rows

    @cached_property
    def table(self) -> pa.Table:
        return from_parquet(self._data)

    @property
    def columns(self) -> list[str]:
        return list(self._names)

    def column(self, name: str) -> pa.Array:
        if "table" in vars(self) or name not in self._names:
            return super().column(name)
        if name not in self._read:
            self._read[name] = column(from_parquet(self._data, [name]), name)
        return self._read[name]

    def row(self, agent: int) -> dict[str, Any]:
        return dict(rows_with(self._data, "agent_id", agent % len(self)).to_pylist()[0])

    def _sources(self) -> pa.Array:
        return column(from_parquet(self._data, [ID], coded=[ID]), ID)
