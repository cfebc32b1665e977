"""Square grids whose edges wrap around. A cell is numbered y * side + x."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.engine.draws import Draws
from socium.engine.state import Mask, State
from socium.errors import SociumError
from socium.tables.columns import Codes


@dataclass(frozen=True)
class Grid:
    side: int

    @classmethod
    def holding(cls, agents: int, density: float, reach: int = 1) -> "Grid":
        """The smallest that is no fuller than `density`, and in which no one sees itself."""
        return cls(max(2 * reach + 1, math.ceil(math.sqrt(round(agents / density, 6)))))

    @property
    def cells(self) -> int:
        return self.side**2

    def of(self, state: State) -> NDArray[Any]:
        """Each agent's cell, from the columns `x` and `y`."""
        return np.asarray(state["y"] * self.side + state["x"])

    def columns(self, cells: NDArray[Any]) -> dict[str, NDArray[Any]]:
        y = (cells := cells.astype(np.int32, copy=False)) // self.side
        return {"x": cells - y * self.side, "y": y}

    def shifted(self, cells: NDArray[Any], right: Any, up: Any) -> NDArray[Any]:
        y = cells // self.side
        return np.asarray((y + up) % self.side * self.side + (cells + right) % self.side)

    def marked(self, cells: NDArray[Any]) -> Mask:
        marks = np.zeros(self.cells, bool)
        marks[cells] = True
        return marks

    def around(self, values: NDArray[Any], reach: int = 1) -> NDArray[Any]:
        """For each cell, the sum over the other cells within a square. It keeps `values`' type."""
        total = square = values.reshape(self.side, self.side)
        for axis in (0, 1):
            shifts = (np.roll(total, n, axis) for n in range(-reach, reach + 1) if n)
            total = sum(shifts, total)
        return np.asarray(total - square).ravel()


def allot(cells: NDArray[Any], draws: Draws) -> Codes:
    """A different one of `cells` for each agent, whatever order the agents come in."""
    if len(cells) < len(draws.ids):
        raise SociumError(
            f"{len(draws.ids):,} agents need a place, and {len(cells):,} are free. Lower density."
        )
    return np.asarray(cells[np.argsort(draws.uniform("cell", cells))][draws.ranks("turn")])


def claim(wanted: NDArray[Any], draws: Draws, purpose: str = "claim") -> Mask:
    """Who gets the cell that they want: of several, one at random."""
    queue = np.argsort(draws.uniform(purpose))
    won = np.zeros(len(wanted), bool)
    won[queue[np.unique(wanted[queue], return_index=True)[1]]] = True
    return won
