"""The typed items of an action space, and how their values sit in arrays and in the panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.tables.columns import Codes, categorical, column, encode

Actions = dict[str, NDArray[Any]]
"""For each item, what each agent did. Each kind of item has its own mark for a missing action."""


@dataclass(frozen=True)
class Choice:
    """One of some options: its position, or -1."""

    name: str
    question: str
    options: tuple[str, ...]
    ordered: bool = False
    actual: str | None = None
    """The roster field that holds what the real person chose."""
    anchors: tuple[str, ...] = ()
    """For each option, what someone who chose it might say."""

    def missing(self, agents: int) -> Codes:
        return np.full(agents, -1, np.int64)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {self.name: categorical(values, self.options)}

    def taken(self, panel: pa.Table) -> Codes:
        """The position of each agent's option, from one step of the panel."""
        codes, levels = encode(column(panel, self.name))
        return np.array([*(self.options.index(level) for level in levels), -1], np.int64)[codes]


@dataclass(frozen=True)
class Several:
    """Any of some options: a row of 0 and 1, or of -1."""

    name: str
    question: str
    options: tuple[str, ...]
    least: int
    most: int

    def missing(self, agents: int) -> NDArray[np.int8]:
        return np.full((agents, len(self.options)), -1, np.int8)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {
            f"{self.name}: {option}": pa.array(picked == 1, mask=picked < 0)
            for option, picked in zip(self.options, values.T, strict=True)
        }


@dataclass(frozen=True)
class Number:
    """A number, or NaN."""

    name: str
    question: str
    low: float | None = None
    high: float | None = None
    whole: bool = False

    def missing(self, agents: int) -> NDArray[np.float64]:
        return np.full(agents, np.nan)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {self.name: pa.array(values, mask=np.isnan(values))}


@dataclass(frozen=True)
class Text:
    """Free text, or None."""

    name: str
    question: str
    words: int

    def missing(self, agents: int) -> NDArray[np.object_]:
        return np.full(agents, None, object)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {self.name: pa.array(values, pa.string())}


Part = Choice | Several | Number | Text


@dataclass(frozen=True)
class Form:
    """A structured action: fields that are decided together, each named `form.field`."""

    name: str
    question: str
    fields: tuple[Part, ...]


Item = Part | Form


def parts(*items: Item) -> list[Part]:
    """The items that hold values: each one itself, or a form's fields."""
    return [part for item in items for part in (item.fields if isinstance(item, Form) else [item])]
