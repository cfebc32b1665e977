"""Putting agents into groups at random."""

import numpy as np

from socium.expressions import segments
from socium.expressions.circles import Circle
from socium.expressions.frame import Frame
from socium.expressions.terms import Term
from socium.scenarios.custom.spec import Group
from socium.tables.columns import Codes


def grouped(name: str, group: Group, shared: Term | None, frame: Frame) -> Codes:
    """Each agent's group, from 0. Those alike in `shared` are shuffled, and cut into lengths."""
    blocks, count = Circle(shared=shared).sets(frame)
    order = np.lexsort((frame.draws.uniform(f"group {name}", frame.state.ids), blocks))
    blocks = blocks[order]
    place = segments.places(blocks)
    if group.sizes:
        sizes, shares = map(np.array, zip(*sorted(group.sizes.items()), strict=True))
        luck = frame.draws.uniform(f"sizes {name}", np.arange(len(frame)))
        edges = (shares / shares.max()).cumsum()
        ends = np.append(0, sizes[np.searchsorted(edges, luck * edges[-1])].cumsum())
        # Each block reads the drawn sizes from where it starts, so no two use the same.
        cut = np.searchsorted(ends, ends[np.arange(len(frame)) - place] + place, "right")
    elif group.count:
        cut = place * group.count // np.bincount(blocks, minlength=count)[blocks]
    else:
        cut = place // (group.size or 1)
    found = np.zeros(len(frame), np.int64)
    found[order[1:]] = ((blocks[1:] != blocks[:-1]) | (cut[1:] != cut[:-1])).cumsum()
    return found
