"""Lining agents up, for ranks and for whatever is too scarce for all."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from socium.expressions import segments
from socium.expressions.circles import Circle, luck, plain
from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.functions import function
from socium.expressions.syntax import YES, Mistake, Node
from socium.expressions.terms import Level, Term, built, combined
from socium.stats.keyed import Floats
from socium.tables.columns import Codes


def _lined_up(
    c: Compiler,
    among: Node | None,
    where: Node | None,
    keys: list[Term],
    work: Callable[[Floats, Codes], Any],
    x: Term | None = None,
) -> Term:
    """Sorts each group by `keys`, and gives `work` their x, or their first key, in that order."""
    circle, chosen = Circle.of(c, among), plain(c).truth(where or YES)
    if circle.is_network:
        raise Mistake("neighbours form no queue. A group or everyone does.", among)

    def of(frame: Frame) -> Any:
        by, sets = [key.for_each(frame) for key in keys], circle.sets(frame)[0]
        values = x.for_each(frame) if x else by[0]
        counted = np.flatnonzero(chosen.for_each(frame) & np.isfinite(by[0]) & np.isfinite(values))
        order = counted[np.lexsort([key[counted] for key in (*by[::-1], sets)])]
        found = np.full(len(frame), np.nan)
        found[order] = work(values[order], sets[order])
        return found

    return built("number", Level.AGENT, of, [*keys, x, chosen, circle.shared]).of_others()


def _ranks(values: Floats, sets: Codes) -> Any:
    is_new = np.append(True, (values[1:] != values[:-1]) | (sets[1:] != sets[:-1]))
    return segments.places(sets) - segments.places(is_new[: len(sets)].cumsum()) + 1


@function("rank", "number", "the agent's rank by {x}, from 1 for the lowest, of {who}")
def _rank(c: Compiler, x: Node, *, among: Node | None = None, where: Node | None = None) -> Term:
    """From 1 for the lowest x. Ties share a rank. Missing for those outside `where`."""
    return _lined_up(c, among, where, [plain(c).number(x)], _ranks)


@function("ahead", "number", "the total of {x} ahead of the agent in a random queue of {who}")
def _ahead(
    c: Compiler,
    x: Node,
    *,
    among: Node | None = None,
    where: Node | None = None,
    order: Node | None = None,
) -> Term:
    """The total of x over those before the agent in a queue, as for a stock that runs out. The
    lowest `order` is served first, and otherwise one random order holds for the whole step."""
    keys = [plain(c).number(order)] if order else []
    keys.append(luck(plain(c), purpose="queue"))
    return _lined_up(c, among, where, keys, segments.earlier_sums, plain(c).number(x))


@function("pick", "yes_no", "the agent is in a random pick of {n} from {who}")
def _pick(c: Compiler, n: Node, *, among: Node | None = None, where: Node | None = None) -> Term:
    """Yes for exactly n agents at random, or for n in each group."""
    place = _lined_up(c, among, where, [luck(plain(c))], _ranks)
    most = (plain(c) if among else replace(plain(c), luck=Level.WORLD)).number(n)
    return combined("yes_no", lambda own, count: own <= count + 1e-9, place, most)
