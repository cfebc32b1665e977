"""Grouping many rows by small integer codes, with no sort.

Codes stay in the narrowest type, counting goes in blocks that fit the processor's cache, and large
results come from Arrow's pool of memory. Together that is over twice as fast as whole-array NumPy.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from socium.tables.columns import Codes

Narrow = NDArray[Any]
"""Integers of a type that arithmetic could overflow."""
_BLOCK = 2**15


def collapse(columns: Iterable[tuple[Narrow, int]], rows: int) -> tuple[Codes, Codes]:
    """Like `distinct_rows`, for codes from -1 up to a known number of levels."""
    first, group, _ = narrowly(columns, rows)
    return first, group.astype(np.int64)


def narrowly(columns: Iterable[tuple[Narrow, int]], rows: int) -> tuple[Codes, Narrow, Codes]:
    """The first row of each group, the group of each row, and the size of each group."""
    key: Narrow = np.zeros(rows, np.int8)
    count = 1
    for codes, levels in columns:
        if count * (levels + 1) >= 2**62:
            first, key, _ = _numbered(key, count)
            count = len(first)
        count *= levels + 1
        key = key.astype(np.min_scalar_type(-count - 1), copy=False)
        key *= levels + 1
        key += codes
        key += 1
    return _numbered(key, count)


def sums(group: Narrow, values: NDArray[Any] | None, count: int) -> NDArray[Any]:
    """Without `values`, how many rows each group has."""
    found = np.zeros(count, np.int64 if values is None else np.float64)
    for block in _blocks(len(group), count):
        found += np.bincount(group[block], None if values is None else values[block], count)
    return found


def scaled(
    values: NDArray[np.float64], factors: NDArray[Any], group: Narrow
) -> NDArray[np.float64]:
    """Each value times its group's factor, read-only."""
    return np.asarray(pc.multiply(values, _looked_up(factors.astype(np.float64), group)))


def _looked_up(table: NDArray[Any], codes: Narrow) -> NDArray[Any]:
    """Read-only. Arrow takes by narrow codes as they are, where NumPy first widens them."""
    return np.asarray(pc.take(table, codes, boundscheck=False))


def _numbered(key: Narrow, count: int) -> tuple[Codes, Narrow, Codes]:
    rows = len(key)
    if count > max(4 * rows, 2**16):
        coded = pa.array(key).dictionary_encode()
        key = np.argsort(np.argsort(coded.dictionary.to_numpy()))[coded.indices.to_numpy()]
        count = len(coded.dictionary)
    sizes = sums(key, None, count)
    places, sizes = np.cumsum(sizes > 0) - 1, sizes[sizes > 0]
    places = places.astype(np.min_scalar_type(-len(sizes) - 1))
    first, group = np.full(len(sizes), rows), _looked_up(places, key)
    for block in _blocks(rows, len(sizes)):
        if first.max() < rows:
            break
        new = np.flatnonzero(_looked_up(first, group[block]) == rows)
        np.minimum.at(first, group[block][new], new + block.start)
    return first, group, sizes


def _blocks(rows: int, groups: int = 0) -> Iterator[slice]:
    size = max(_BLOCK, 8 * groups)
    return (slice(start, start + size) for start in range(0, rows, size))
