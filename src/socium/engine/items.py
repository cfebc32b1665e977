"""The typed items of an action space, and how their values sit in arrays and in the panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.errors import SociumError, listed
from socium.tables.columns import Codes, categorical, codes_in

OPTIONS_SHOWN = 26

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
    off_scale: int = 0
    """How many of the last options, such as "Don't know", stay last when a scale is reversed."""
    drawn_as: tuple[str, ...] = ()
    """What keys each option's draw, if not its words, which two of them may then share."""

    def missing(self, agents: int) -> Codes:
        return np.full(agents, -1, np.int64)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {self.name: categorical(values, self.options)}

    def taken(self, panel: pa.Table) -> Codes:
        """The position of each agent's option, from one step of the panel."""
        return codes_in(panel[self.name], self.options)

    def valid(self, values: NDArray[Any]) -> bool:
        return _whole_between(values, -1, len(self.options) - 1)

    def agree(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray((a == b) & (a >= 0))

    def in_words(self) -> str:
        return _options_in_words(self.options)


@dataclass(frozen=True)
class Several:
    """Any of some options: a row of 0 and 1, or of -1. If ranked, those picked count up from 1."""

    name: str
    question: str
    options: tuple[str, ...]
    least: int
    most: int
    ranked: bool = False

    def missing(self, agents: int) -> NDArray[np.int8]:
        return np.full((agents, len(self.options)), -1, np.int8)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {
            f"{self.name}: {option}": pa.array(
                picked if self.ranked else picked == 1, mask=picked < 0
            )
            for option, picked in zip(self.options, values.T, strict=True)
        }

    def taken(self, panel: pa.Table) -> NDArray[np.int8]:
        picked = [panel[f"{self.name}: {option}"].cast(pa.int8()) for option in self.options]
        return np.column_stack([values.fill_null(-1).to_numpy() for values in picked])

    def valid(self, values: NDArray[Any]) -> bool:
        if self.ranked:
            places = np.arange(self.most - len(self.options), self.most).clip(-1) + 1
            given = np.sort(values[(values != -1).any(axis=1)], axis=1)
            return values.dtype.kind in "iu" and bool((given == places).all())
        counts = values[values[:, 0] >= 0].sum(axis=1)
        return _whole_between(values, -1, 1) and _whole_between(counts, self.least, self.most)

    def agree(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(((a == b) & (a >= 0)).all(axis=1))

    def in_words(self) -> str:
        if self.ranked:
            return f"the first {self.most}, in order, of {_options_in_words(self.options)}"
        return f"any of {_options_in_words(self.options)}"


@dataclass(frozen=True)
class Number:
    """A number, or NaN."""

    name: str
    question: str
    low: float | None = None
    high: float | None = None
    whole: bool = False
    within: float = 0
    """How far apart two numbers may be, and still count as the same action."""
    circular: bool = False
    """Whether `low` and `high` are the same point, as on a compass."""

    def missing(self, agents: int) -> NDArray[np.float64]:
        return np.full(agents, np.nan)

    def columns(self, values: NDArray[Any]) -> dict[str, pa.Array]:
        return {self.name: pa.array(values, mask=np.isnan(values))}

    def taken(self, panel: pa.Table) -> NDArray[np.float64]:
        return np.array(panel[self.name].to_numpy(), np.float64)

    def valid(self, values: NDArray[Any]) -> bool:
        if values.dtype.kind not in "biuf":
            return False
        low, high = (-1e308 if self.low is None else self.low), self.high
        outside = (values < low) | (values > (1e308 if high is None else high))
        return not (outside.any() or (self.whole and (values % 1 > 0).any()))

    def agree(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
        apart = np.abs(a - b)
        if self.circular:
            apart = np.minimum(apart, (self.high or 0) - (self.low or 0) - apart)
        return np.asarray(apart <= self.within)

    def in_words(self) -> str:
        bounds = (("from", self.low), ("up to", self.high))
        said = [f"{word} {bound:g}" for word, bound in bounds if bound is not None]
        return " ".join(["a whole number" if self.whole else "a number", *said])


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

    def taken(self, panel: pa.Table) -> NDArray[np.object_]:
        return np.array(panel[self.name].to_pylist(), object)

    def valid(self, values: NDArray[Any]) -> bool:
        return all(text is None or isinstance(text, str) for text in values)

    def agree(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray((a == b) & (a != self.missing(1)))

    def in_words(self) -> str:
        return "text"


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


def column_names(*items: Item) -> list[str]:
    """Theirs in the panel."""
    return [name for part in parts(*items) for name in part.columns(part.missing(0))]


def taken(items: Sequence[Item], panel: pa.Table) -> Actions:
    return {part.name: part.taken(panel) for part in parts(*items)}


def checked(items: Sequence[Item], actions: Any, agents: int) -> Actions:
    """Actions in their items' own types, or an error that says what is wrong with them."""
    wanted, found = parts(*items), {}
    if not isinstance(actions, Mapping) or set(actions) != {part.name for part in wanted}:
        given = listed(actions) if isinstance(actions, Mapping) else type(actions).__name__
        names = listed(part.name for part in wanted)
        raise SociumError(f"A behaviour must return a dict with the keys {names}, not {given}.")
    for part in wanted:
        values, blank = np.asarray(actions[part.name]), part.missing(0)
        if values.shape != (agents, *blank.shape[1:]):
            raise SociumError(
                f"The action {part.name!r} has the shape {values.shape}. Give one value for each "
                f"of the {agents:,} agents who act."
            )
        if not part.valid(values):
            coded = "the position, from 0, of one of " * isinstance(part, Choice)
            raise SociumError(
                f"The action {part.name!r} must be {coded}{part.in_words()}. Its values include "
                f"{listed(dict.fromkeys(values.ravel()[:1000].tolist()), 6)}."
            )
        found[part.name] = values.astype(blank.dtype, copy=False)
    return found


def _whole_between(values: NDArray[Any], low: int, high: int) -> bool:
    whole = values.dtype.kind in "biu"
    return whole and (not values.size or (low <= int(values.min()) and int(values.max()) <= high))


def _options_in_words(options: Sequence[str]) -> str:
    more = len(options) - OPTIONS_SHOWN
    return " / ".join(options[:OPTIONS_SHOWN]) + f" and {more} more" * (more > 0)
