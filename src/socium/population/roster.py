"""The agents drawn for a version, and the account of how they were drawn."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.population.fit import Fit
from socium.population.pools import ID, WEIGHT, PoolInfo
from socium.population.raking import Gap
from socium.population.targets import TargetsInfo
from socium.schema import Record
from socium.tables.columns import Codes, column, encode

OWN_COLUMNS = ("agent_id", ID, WEIGHT, "synthetic")


class Roster:
    """One row per agent: the columns above, then the persona's fields."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.ids: Codes = table["agent_id"].to_numpy()
        self.weights = table[WEIGHT].to_numpy()

    def __len__(self) -> int:
        return len(self.ids)

    def places(self, ids: Codes) -> Codes:
        """The rows with these agents' personas. A newcomer has that of a founder."""
        return self._by_id[ids % len(self)]

    def weights_of(self, ids: Codes) -> NDArray[np.float64] | None:
        """None if all agents weigh the same."""
        return None if self._is_even else self.weights[self.places(ids)]

    @cached_property
    def _by_id(self) -> Codes:
        return np.argsort(self.ids)

    @cached_property
    def _is_even(self) -> bool:
        return bool(self.weights.min() == self.weights.max())

    @cached_property
    def people(self) -> Codes:
        """Equal for agents who are clones of one respondent."""
        codes, levels = encode(column(self.table, ID))
        return np.where(codes >= 0, codes, len(levels) + np.arange(len(self)))


class DrawReport(Record):
    size: int
    synthetic: int
    pool: PoolInfo | None = None
    targets: TargetsInfo | None = None
    where: str = ""
    source_people: int = 0
    most_copies: int = 0
    effective_size: float | None = None
    """Kish's, counting the clones of one respondent as one."""
    fit: Fit = Fit()
    gaps: list[Gap] = []
    notes: list[str] = []

    def in_words(self) -> list[str]:
        if self.pool is None:
            return [f"{self.size:,} synthetic agents, with no persona and no pool behind them."]
        lines = [
            f"{self.size:,} agents from {self.source_people:,} distinct people of the pool "
            f"{self.pool.name} ({self.pool.rows:,} people; {self.pool.origin}).",
            f"The most copies of one person: {self.most_copies:,}. Effective sample size: "
            f"{self.effective_size:,.0f}. Synthetic agents: {self.synthetic:,}.",
        ]
        if self.targets:
            lines.append(f"Raked to {self.targets.name} ({self.targets.origin}).")
        if self.where:
            lines.append(f"Only people whose {self.where}; targets are shares within that group.")
        if self.fit.worst_gap >= 0.00005:
            lines.append(
                f"The largest miss is {100 * self.fit.worst_gap:.2f} percentage points of the "
                f"population, for {self.fit.worst_cell}."
            )
        elif self.fit.rows:
            lines.append("Every target is met to within 0.01 percentage points.")
        return lines
