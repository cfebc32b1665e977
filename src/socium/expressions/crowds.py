"""Figures over other agents. Missing values are left out of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from socium.errors import SociumError
from socium.expressions import segments
from socium.expressions.circles import Circle, luck, plain
from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.functions import documented, function
from socium.expressions.syntax import YES, Mistake, Node
from socium.expressions.terms import NARROWED, Kind, Level, Term, built, is_missing
from socium.tables.columns import Codes

Reduction = Callable[[Any, Codes, int], Any]


@dataclass(frozen=True)
class _Crowd:
    circle: Circle
    value: Term
    where: Term | None
    others: bool
    is_measure: bool
    each: Circle | None
    """Groups that count once, however many members they have."""

    @classmethod
    def of(cls, c: Compiler, kind: Kind | None, x: Node, *about: Node | None) -> "_Crowd":
        among, where, others, each = about
        circle = Circle.of(c, among)
        if others and others.form != "truth":
            raise Mistake("write others=true to leave the agent itself out.", others)
        inner = replace(
            plain(c),
            luck=Level.PAIR if circle.is_network else Level.AGENT,
            is_paired=not circle.is_everyone,
        )
        readers = {"number": inner.number, "yes_no": inner.truth}
        value = readers[kind](x) if kind else inner.term(x, c.expected)
        chosen = inner.truth(where) if where else None
        units = Circle.of(c, each) if each else None
        if units and not units.shared:
            raise Mistake("each= takes a group, as in each=household.", each)
        return cls(circle, value, chosen, bool(others and others.value), c.is_measure, units)

    @property
    def level(self) -> Level:
        """Of what is gathered."""
        return max(Level.AGENT, self.value.level, (self.where or self.value).level)

    def term(self, kind: Kind, of: Callable[[Frame], Any], *more: Term) -> Term:
        level = Level.WORLD if self.circle.is_everyone and not self.others else Level.AGENT
        parts = [
            self.value,
            self.where,
            self.circle.shared,
            self.each.shared if self.each else None,
            *more,
        ]
        options = self.value.options * (kind == "category")
        made = built(kind, level, of, parts, options).of_others()
        return made.reading(NARROWED) if self.is_measure and self.circle.is_everyone else made

    def gathered(self, frame: Frame, level: Level) -> tuple[Any, Any]:
        """The values, and which of them count."""
        size = len(frame.pairs[0]) if level is Level.PAIR and frame.pairs else len(frame)
        values = np.broadcast_to(self.value.at(level, frame), size)
        counted = ~is_missing(self.value.kind, values)
        if self.where:
            counted &= self.where.at(level, frame)
        if self.is_measure and self.circle.is_everyone and frame.subgroup is not None:
            seen = frame.pairs[0] if level is Level.PAIR and frame.pairs else slice(None)
            counted &= frame.subgroup[seen]
        return values, self.once(frame, level, values, counted) if self.each else counted

    def once(self, frame: Frame, level: Level, values: Any, counted: Any) -> Any:
        """One member stands for each group, and `others` leaves out the agent's whole group."""
        assert self.each
        units, count = self.each.sets(frame)
        if level is Level.PAIR and frame.pairs:
            seen, looking = frame.pairs
            counted = counted & ~(self.others & (units[seen] == units[looking]))
            keys, order = looking * count + units[seen], np.flatnonzero(counted)
        else:
            keys, order = (
                self.circle.sets(frame)[0] * count + units,
                np.arange(len(frame))[frame.by_id],
            )
            order = order[counted[order]]
        _, first, which = np.unique(keys[order], return_index=True, return_inverse=True)
        if (values[order] != values[order[first]][which]).any():
            raise SociumError(
                "each= counts a group once, and its members differ in this value. Sum them up "
                "first, as with sum(x, among=GROUP) or any(x, among=GROUP)."
            )
        (once := np.zeros(len(counted), bool))[order[first]] = True
        return once

    def reduced(self, frame: Frame, *reductions: Reduction) -> list[Any]:
        if self.circle.is_network or self.others or self.level is Level.PAIR:
            frame = self.circle.paired(frame, self.others)
            assert frame.pairs
            values, counted = self.gathered(frame, Level.PAIR)
            looking = frame.pairs[1][counted]
            return [work(values[counted], looking, len(frame)) for work in reductions]
        (values, counted), (sets, size) = self.gathered(frame, Level.AGENT), self.circle.sets(frame)
        kept, back = counted[frame.by_id], sets if self.circle.shared else 0
        values, sets = values[frame.by_id][kept], sets[frame.by_id][kept]
        return [work(values, sets, size)[back] for work in reductions]

    def totals(self, frame: Frame, with_count: bool) -> list[Any]:
        """The sum and the count, for which no pairs need be made."""
        if self.level is Level.PAIR or (self.each and (self.others or self.circle.is_network)):
            return self.reduced(frame, segments.sums, lambda _, *sets: segments.counts(*sets))
        values, counted = self.gathered(frame, Level.AGENT)
        values = values if counted.all() else np.where(counted, values, 0)
        wanted = [values, counted][: 1 + with_count]
        if self.circle.is_network:
            return [frame.state.totals(own) for own in wanted]
        if self.circle.is_everyone:
            found = [own[frame.by_id].sum(dtype=float) for own in wanted]
        else:
            sets, size = self.circle.sets(frame)
            found = [segments.sums(v[frame.by_id], sets[frame.by_id], size)[sets] for v in wanted]
        return [t - own if self.others else t for t, own in zip(found, wanted, strict=True)]


def _figure(kind: Kind | None, gives: Kind, work: Callable[[_Crowd, Frame], Any]) -> Any:
    """With no `kind`, it takes a category."""

    def build(
        c: Compiler,
        x: Node,
        *,
        among: Node | None = None,
        where: Node | None = None,
        others: Node | None = None,
        each: Node | None = None,
    ) -> Term:
        crowd = _Crowd.of(c, kind, x, among, where, others, each)
        if not kind and crowd.value.kind != "category":
            raise Mistake("this takes a category. For a yes or no, write share(x) > 0.5.", x)
        return crowd.term(gives, partial(work, crowd))

    return build


def _of_totals(kind: Kind, gives: Kind, work: Callable[..., Any], with_count: bool) -> Any:
    def figure(crowd: _Crowd, frame: Frame) -> Any:
        return work(*crowd.totals(frame, with_count)[: 1 + with_count])

    return _figure(kind, gives, figure)


def _of_values(kind: Kind | None, work: Reduction) -> Any:
    return _figure(kind, kind or "category", lambda crowd, frame: crowd.reduced(frame, work)[0])


_sum = _of_totals("yes_no", "number", np.asarray, False)


@function("count", "number", "the number of {who}")
def _count(
    c: Compiler,
    x: Node = YES,
    *,
    among: Node | None = None,
    where: Node | None = None,
    others: Node | None = None,
    each: Node | None = None,
) -> Term:
    """How many it holds for. Without x, how many there are. All of these are over everyone, or
    `among` neighbours or those who share a group or a value. `where` narrows them, others=true
    leaves the agent out, and each=household counts each such group once."""
    made: Term = _sum(c, x, among=among, where=where, others=others, each=each)
    return made


_FIGURES: dict[str, tuple[Kind, str, Any, str]] = {
    "share": (
        "number",
        "the share of {who} for whom {x}",
        _of_totals("yes_no", "number", lambda total, n: total / np.maximum(n, 1), True),
        "The share for whom it holds, which is 0 of nobody.",
    ),
    "any": (
        "yes_no",
        "for at least one of {who}, {x}",
        _of_totals("yes_no", "yes_no", lambda total: total > 0, False),
        "Whether it holds for anyone.",
    ),
    "all": (
        "yes_no",
        "for every one of {who}, {x}",
        _of_totals("yes_no", "yes_no", np.equal, True),
        "Whether it holds for everyone.",
    ),
    "sum": (
        "number",
        "the total of {x} over {who}",
        _of_totals("number", "number", np.asarray, False),
        "The total, which is 0 over nobody.",
    ),
    "mean": (
        "number",
        "the mean of {x} over {who}",
        _of_totals("number", "number", segments.ratio, True),
        "The mean, which is missing over nobody, as are the figures below.",
    ),
    "lowest": (
        "number",
        "the lowest {x} of {who}",
        _of_values("number", partial(segments.extremes, work=np.fmin)),
        "The smallest value.",
    ),
    "highest": (
        "number",
        "the highest {x} of {who}",
        _of_values("number", partial(segments.extremes, work=np.fmax)),
        "The largest value.",
    ),
    "median": (
        "number",
        "the median of {x} over {who}",
        _of_values("number", partial(segments.quantiles, share=0.5)),
        "The middle value.",
    ),
    "sd": (
        "number",
        "the standard deviation of {x} over {who}",
        _of_values("number", segments.deviations),
        "The standard deviation, dividing by their number.",
    ),
    "gini": (
        "number",
        "the Gini coefficient of {x} over {who}",
        _of_values("number", segments.ginis),
        "The Gini coefficient.",
    ),
    "commonest": (
        "category",
        "the commonest {x} of {who}",
        _of_values(None, segments.commonest),
        "The commonest level of a category. A tie goes to the earlier level.",
    ),
}
for _name, (_gives, _words, _build, _about) in _FIGURES.items():
    function(_name, _gives, _words)(documented(_build, _about))


@function("quantile", "number", "the {share} quantile of {x} over {who}")
def _quantile(
    c: Compiler,
    x: Node,
    share: Node,
    *,
    among: Node | None = None,
    where: Node | None = None,
    others: Node | None = None,
    each: Node | None = None,
) -> Term:
    """The value below which that share lies."""
    crowd, cut = _Crowd.of(c, "number", x, among, where, others, each), c.number(share)
    if cut.level is not Level.WORLD or (share.form == "number" and not 0 <= share.value <= 1):
        raise Mistake("the share must be one number from 0 to 1.", share)

    def of(frame: Frame) -> Any:
        return crowd.reduced(frame, partial(segments.quantiles, share=float(cut.of(frame))))[0]

    return crowd.term("number", of, cut)


@function("someone", None, "the {x} of a random one of {who}")
def _someone(
    c: Compiler,
    x: Node,
    *,
    among: Node | None = None,
    where: Node | None = None,
    each: Node | None = None,
) -> Term:
    """The value of another agent, whom each picks at random, or with each=firm that of another
    firm. Within a step, it is the same one wherever these arguments are the same."""
    crowd = _Crowd.of(c, None, x, among, where, YES, each)
    if crowd.level is Level.PAIR and not crowd.circle.is_network:
        raise Mistake("someone takes own() only among neighbours.")
    key = f"someone {among.text if among else ''}"
    draw = luck(plain(c), purpose=key)
    blank = {"number": np.nan, "category": -1, "yes_no": False}[crowd.value.kind]

    def of(frame: Frame) -> Any:
        if crowd.circle.is_network:
            frame = crowd.circle.paired(frame, True)
            assert frame.pairs
            level, sets, size, own = Level.PAIR, frame.pairs[1], len(frame), np.arange(len(frame))
        else:
            level, (sets, size) = Level.AGENT, crowd.circle.sets(frame)
            own = sets
        values = np.broadcast_to(crowd.value.at(level, frame), len(sets))
        is_open = np.broadcast_to(crowd.where.at(level, frame) if crowd.where else True, len(sets))
        is_open = crowd.once(frame, level, values, is_open) if crowd.each else is_open
        order = np.lexsort((frame.state.ids, sets) if level is Level.AGENT else (sets,))
        order = order[is_open[order]]
        number = np.bincount(sets[order], minlength=size)
        # An agent who could be picked skips itself.
        itself = np.full(len(frame), len(order))
        if level is Level.AGENT:
            itself[order] = np.arange(len(order))
        if level is Level.AGENT and crowd.each:
            units = np.unique(
                sets * len(frame) * 2 + crowd.each.sets(frame)[0], return_inverse=True
            )[1]
            itself = segments.extremes(itself, units, len(frame), np.fmin)[units].astype(np.int64)
        choices = number[own] - (itself < len(order))
        place = (number.cumsum() - number)[own] + (draw.of(frame) * choices).astype(np.int64)
        place = np.where(choices > 0, place + (place >= itself), len(order))
        return np.append(values[order], np.array(blank, values.dtype))[place]

    return crowd.term(crowd.value.kind, of, draw)


@function("own", None, "the agent's own {x}")
def _own(c: Compiler, x: Node) -> Term:
    """Inside a figure over neighbours or a group: the value of the agent who is looking."""
    if not c.is_paired:
        raise Mistake(
            "own() belongs inside a figure among neighbours or a group, as in mean(abs(x - "
            "own(x)), among=neighbours). For another group than the agent's, use each=GROUP."
        )
    made = plain(c).term(x, c.expected)

    def of(frame: Frame) -> Any:
        assert frame.pairs
        return made.for_each(frame)[frame.pairs[1]]

    return built(made.kind, Level.PAIR, of, [made], made.options)
