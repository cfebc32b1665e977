"""Typed filters over a table. They are evaluated on arrays, so a value is never read as SQL."""

import math
import operator
import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import AfterValidator

from socium.errors import SociumError, listed, suggest
from socium.schema import SPEC
from socium.tables.columns import as_text, column, encode, fold

MOST_CHARACTERS = 100_000
_BOUNDS = {
    "min": (operator.ge, "at least"),
    "max": (operator.le, "at most"),
    "above": (operator.gt, "above"),
    "below": (operator.lt, "below"),
}
_SIGNS = {">=": "min", "<=": "max", ">": "above", "<": "below", "!=": "not"}


def _well_formed(conditions: dict[str, Any]) -> dict[str, Any]:
    SPEC.check(conditions, "The filter")
    for field, condition in conditions.items():
        tests = condition if isinstance(condition, dict) else {"not": condition}
        if not tests:
            raise ValueError(f"{field}: give a value, a list of values, or a bound such as min.")
        for test, value in tests.items():
            if test == "not":
                values = _as_list(value)
                if not values or not all(isinstance(v, str | int | float) for v in values):
                    raise ValueError(f"{field}: give a value or a list of values, got {value!r}.")
            elif test == "known":
                if value is not True:
                    raise ValueError(f"{field}: known can only be true.")
            elif test not in _BOUNDS:
                hint = suggest(str(test), [*_BOUNDS, "not", "known"])
                raise ValueError(f"{field}: unknown test {test!r}. {hint}")
            else:
                _number(as_text(value), field)
    return conditions


Filter = Annotated[dict[str, Any], AfterValidator(_well_formed)]
"""Conditions that must all hold: `{state: [Ohio, Iowa], age: {min: 30}, sex: {not: Male}}`."""


def matches(table: pa.Table, conditions: Mapping[str, Any]) -> NDArray[np.bool_]:
    """Which rows meet every condition. A missing value meets none."""
    keep = np.ones(table.num_rows, bool)
    for field, condition in conditions.items():
        values = column(table, field)
        keep &= values.is_valid().to_numpy(zero_copy_only=False)
        if not isinstance(condition, dict):
            keep &= _among(values, field, condition)
            continue
        for test, value in condition.items():
            if test == "known":
                continue
            if test == "not":
                keep &= ~_among(values, field, value)
            elif _is_number(values):
                keep &= _BOUNDS[test][0](values.to_numpy(zero_copy_only=False), float(value))
            else:
                raise SociumError(f"{field!r} is not a number, so list its levels, not a {test}.")
    return keep


def in_words(conditions: Mapping[str, Any]) -> str:
    parts = []
    for field, condition in conditions.items():
        tests = condition if isinstance(condition, dict) else {"is": condition}
        for test, value in tests.items():
            value = "known" if test == "known" else value
            verb = _BOUNDS[test][1] + " " if test in _BOUNDS else "not " if test == "not" else ""
            parts.append(f"{field} is {verb}{' or '.join(map(as_text, _as_list(value)))}")
    return ", and ".join(parts)


def read_filter(text: str) -> dict[str, Any]:
    """A filter as typed in a terminal: `state=Ohio|Iowa, age>=30`."""
    if len(text) > MOST_CHARACTERS:
        raise SociumError(f"The filter has over {MOST_CHARACTERS:,} characters. Put it in a spec.")
    conditions: dict[str, Any] = {}
    # A comma starts a new condition only if one follows, so values may hold commas.
    for part in re.split(r",(?=[^,=<>!|]+(?:[<>!]?=|[<>]))", text):
        found = re.fullmatch(r"([^=<>!]+)(>=|<=|!=|==?|>|<)\s*+(\S.*)", part.strip())
        if not found:
            raise SociumError(
                f"Cannot read the filter {part.strip()!r}. Write it like state=Ohio|Iowa,age>=30."
            )
        field, sign, value = (own.strip() for own in found.groups())
        test = _SIGNS.get(sign)
        choices = [choice.strip() for choice in value.split("|")]
        wanted = _number(value, field) if test in _BOUNDS else choices if "|" in value else value
        earlier = conditions.get(field, {})
        if not isinstance(earlier, dict) or (earlier and (test is None or test in earlier)):
            raise SociumError(f"The filter names {field!r} twice. Join its values with '|'.")
        conditions[field] = wanted if test is None else {**earlier, test: wanted}
    return conditions


def _among(values: pa.Array, field: str, wanted: Any) -> NDArray[np.bool_]:
    if _is_number(values):
        numbers = [_number(as_text(value), field) for value in _as_list(wanted)]
        return np.isin(values.to_numpy(zero_copy_only=False), numbers)
    codes, levels = encode(values)
    known = {fold(level): code for code, level in enumerate(levels)}
    texts = [as_text(value) for value in _as_list(wanted)]
    for text in texts:
        if fold(text) not in known:
            partly = [level for level in levels if fold(text) in fold(level)]
            hint = f"These contain it: {listed(partly)}." if partly[1:] else suggest(text, levels)
            raise SociumError(f"{field!r} has no level {text!r}. {hint}")
    is_wanted = np.zeros(len(levels) + 1, bool)
    is_wanted[[known[fold(text)] for text in texts]] = True
    return np.asarray(is_wanted[codes])


def _is_number(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) or pa.types.is_floating(values.type))


def _number(text: str, field: str) -> int | float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise SociumError(f"The filter on {field!r} needs a number, got {text[:60]!r}.")
    return int(number) if number.is_integer() else number


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
