"""Randomness that is keyed, never streamed.

A draw is a hash of its key, so it does not depend on which other draws were made, or in what
order. Stored studies rely on these exact bits; golden vectors in the tests pin them.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Key = Sequence[int | str]
Floats = NDArray[np.float64]
_BLOCK = 16_000
"""So many ids at a time stay in the processor's cache through all the passes."""


def uniform(key: Key, ids: NDArray[Any]) -> Floats:
    """One draw in the open interval (0, 1) for each id."""
    hashed = hashlib.blake2b(json.dumps(list(key)).encode(), digest_size=16).digest()
    first, second = np.frombuffer(hashed, "<u8")
    if ids.ndim != 1 or len(ids) <= _BLOCK:
        return _uniform(ids, first, second)
    draws = np.empty(len(ids))
    for start in range(0, len(ids), _BLOCK):
        draws[start : start + _BLOCK] = _uniform(ids[start : start + _BLOCK], first, second)
    return draws


def choose(key: Key, ids: NDArray[Any], options: Sequence[str], chances: Floats) -> NDArray[Any]:
    """Pick unordered options by Gumbel-max, keyed by each option's text.

    An agent never leaves an option that gained on all others, and reordering changes nothing.
    """
    noise = np.column_stack([uniform([*key, option], ids) for option in options])
    with np.errstate(divide="ignore"):
        return np.asarray(np.argmax(np.log(chances) - np.log(-np.log(noise)), axis=1))


def choose_ordered(key: Key, ids: NDArray[Any], chances: Floats) -> NDArray[Any]:
    """Pick points on a scale by inverse CDF: a shift upward moves nobody down."""
    edges = np.cumsum(chances, axis=1)
    position = uniform(key, ids) * edges[:, -1]
    return np.asarray((edges[:, :-1] <= position[:, None]).sum(axis=1))


def _uniform(ids: NDArray[Any], first: np.uint64, second: np.uint64) -> Floats:
    # Each half of the key enters a round of its own, so no two keys give shifted copies.
    bits = _mix(_mix(ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + first) ^ second)
    return ((bits >> np.uint64(12)).astype(np.float64) + 0.5) / 2.0**52


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: a bijection in which every input bit moves every output bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
