"""How far several labellers agree. Votes have a row for each item, and -1 where one gave none."""

import numpy as np

from socium.stats.raking import Codes


def tallies(votes: Codes, options: int) -> Codes:
    return np.asarray((votes[:, :, None] == np.arange(options)).sum(axis=1))


def majority(votes: Codes, options: int) -> Codes:
    """The option with the most votes, or -1 for a tie."""
    counts = tallies(votes, options)
    alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(alone, counts.argmax(axis=1), -1)


def fleiss(votes: Codes, options: int) -> tuple[float | None, float | None]:
    """The share of pairs who agree, and Fleiss' kappa, over the items with two votes or more."""
    counts = tallies(votes, options)
    if not len(counts := counts[counts.sum(axis=1) > 1]):
        return None, None
    voters = counts.sum(axis=1)
    agreed = float(((counts * (counts - 1)).sum(axis=1) / (voters * (voters - 1))).mean())
    chance = float(np.square(counts.sum(axis=0) / voters.sum()).sum())
    return agreed, (agreed - chance) / (1 - chance) if chance < 1 else None
