"""Arrow columns as the integer codes that NumPy works on."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from socium.errors import SociumError, suggest

Codes = NDArray[np.int64]


def column(table: pa.Table, name: str) -> pa.Array:
    if name not in table.column_names:
        raise SociumError(f"There is no field {name!r}. {suggest(name, table.column_names)}")
    return _joined(table[name])


def encode(values: pa.Array) -> tuple[Codes, list[str]]:
    """Codes into a list of levels, in the column's own order or else sorted; -1 is missing."""
    codes, levels = narrow(values)
    return codes.astype(np.int64, copy=False), [as_text(level) for level in levels.to_pylist()]


def narrow(values: pa.Array) -> tuple[NDArray[Any], pa.Array]:
    """The same, with the levels as they are and the codes in their own type, to spare a copy."""
    if pa.types.is_dictionary(values.type):
        indices, levels = values.indices, values.dictionary
    else:
        found = values.dictionary_encode()
        levels = found.dictionary.sort()
        indices = pc.index_in(found.dictionary, levels).take(found.indices)
    if pa.types.is_unsigned_integer(indices.type):
        indices = indices.cast(pa.int64())
    return np.asarray(indices.fill_null(-1) if indices.null_count else indices), levels


def codes_in(
    values: pa.Array | pa.ChunkedArray, levels: Sequence[str], kind: DTypeLike = np.int64
) -> Codes:
    """Each value's position among known levels; -1 is missing."""
    codes, found = narrow(_joined(values) if isinstance(values, pa.ChunkedArray) else values)
    if (own := [as_text(level) for level in found.to_pylist()]) == list(levels):
        return codes.astype(kind)
    return np.asarray(np.array([*map(levels.index, own), -1], kind)[codes])


def places_in(ids: Codes, wanted: Codes) -> Codes:
    """Where each wanted id is among distinct `ids`, or -1."""
    if np.array_equal(ids, wanted):
        return np.arange(len(ids))
    return np.asarray(pc.index_in(wanted, pa.array(ids)).fill_null(-1), np.int64)


def code_type(levels: Sequence[str]) -> np.dtype[Any]:
    return np.min_scalar_type(-len(levels) - 1)


def categorical(codes: NDArray[Any], levels: Sequence[str]) -> pa.Array:
    """The inverse of `encode`, in the narrowest integer type that fits."""
    missing = codes < 0
    indices = pa.array(codes.astype(code_type(levels)), mask=missing if missing.any() else None)
    return pa.DictionaryArray.from_arrays(indices, pa.array(levels, pa.string()))


def decoded(values: pa.Array) -> pa.Array:
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def fold(text: str) -> str:
    """The form in which two spellings of one level compare equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def distinct_rows(columns: Sequence[NDArray[Any]], rows: int) -> tuple[Codes, Codes]:
    """Group equal rows: the first row of each group, and the group of each row.

    Groups are numbered in the order of their values, the first column varying slowest.
    """
    group = np.zeros(rows, np.int64)
    for values in columns:
        levels, codes = np.unique(values, return_inverse=True)
        if (int(group.max(initial=0)) + 1) * len(levels) >= 2**62:
            group = np.unique(group, return_inverse=True)[1]
        group = group * len(levels) + codes
    _, first, group = np.unique(group, return_index=True, return_inverse=True)
    return first, group


def _joined(values: pa.ChunkedArray) -> pa.Array:
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
