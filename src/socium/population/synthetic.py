"""People made from margins alone: one for each combination of levels."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.errors import SociumError
from socium.population.fields import ID, OWN_COLUMNS, PoolField, PoolInfo, field_of
from socium.population.margins import Targets
from socium.stats.raking import Floats
from socium.tables.columns import Codes, categorical

MOST_CELLS = 20_000_000
NOTE = (
    "There is no pool, so every agent is synthetic. Fields that share no margin are independent "
    "of each other, which those of real people are not."
)


class Synthetic:
    """Raking their even weights gives the most even joint distribution that has the margins."""

    def __init__(self, targets: Targets) -> None:
        self.fields = {}
        for name in targets.fields:
            if name in OWN_COLUMNS:
                raise SociumError(f"Rosters reserve the name {name!r}. Rename that variable.")
            cells = (m.summed_to([name]).cells for m in targets.margins if name in m.fields)
            levels = list(dict.fromkeys(level for own in cells for [level] in own))
            self.fields[name] = PoolField(name=name, kind="category", levels=levels)
        self._shape = [len(field.levels) for field in self.fields.values()]
        if (rows := math.prod(self._shape)) > MOST_CELLS:
            raise SociumError(
                f"These margins make {rows:,} kinds of people, and the limit is {MOST_CELLS:,}. "
                "Use fewer variables or levels."
            )
        self.info = PoolInfo(
            name="margins", rows=rows, origin="margins", weighted=False, synthetic=True
        )

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self._at(np.arange(self.info.rows), columns)

    def take(self, rows: Codes) -> pa.Table:
        return self._at(rows, list(self.fields)).add_column(0, ID, pa.nulls(len(rows), pa.string()))

    def weights(self) -> Floats:
        return np.ones(self.info.rows)

    def are_synthetic(self, rows: Codes) -> NDArray[np.bool_]:
        return np.ones(len(rows), bool)

    def _at(self, rows: Codes, columns: Sequence[str]) -> pa.Table:
        found = {}
        for name in columns:
            levels, place = field_of(self, name).levels, list(self.fields).index(name)
            found[name] = categorical(
                rows // math.prod(self._shape[place + 1 :]) % len(levels), levels
            )
        return pa.table(found)
