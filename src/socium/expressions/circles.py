"""Whom a figure is about: everyone, an agent's neighbours, or those who share a value with it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from socium.errors import SociumError
from socium.expressions import segments
from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import CHANCE, Level, Term, built, is_missing
from socium.tables.columns import Codes

NEIGHBOURS, EVERYONE = ("neighbours", "neighbors"), "everyone"
MOST_PAIRS = 50_000_000


@dataclass(frozen=True)
class Circle:
    is_network: bool = False
    shared: Term | None = None
    """What the members of a group have in common. Without it or a network, it is everyone."""

    @classmethod
    def of(cls, c: Compiler, among: Node | None) -> "Circle":
        if not among or (among.form, among.value) == ("name", EVERYONE):
            return cls()
        if among.form == "name" and among.value in NEIGHBOURS:
            if not c.scope.has_network:
                raise Mistake(
                    "nobody has neighbours. Add scenario.network, as in {kind: small_world}.", among
                )
            return cls(is_network=True)
        if among.form in ("compare", "in", "and", "or", "not"):
            raise Mistake("among= takes neighbours or a group. A condition goes in where=.", among)
        # It is looked at several times, and a name is worked out only once.
        if among.form not in ("name", "field"):
            raise Mistake("among= and each= take a name. Give this one, in formulas.", among)
        shared = plain(c).term(among)
        if shared.level is Level.WORLD:
            raise Mistake(
                "among= takes neighbours, a group, or a variable or persona field whose value its "
                "members share.",
                among,
            )
        return cls(shared=shared)

    @property
    def is_everyone(self) -> bool:
        return not (self.is_network or self.shared)

    def sets(self, frame: Frame) -> tuple[Codes, int]:
        """Each agent's group, and how many there are. One whose value is missing is alone."""
        if not self.shared:
            return np.zeros(len(frame), np.int64), 1
        values = self.shared.of(frame)
        distinct, sets = np.unique(values, return_inverse=True)
        alone = is_missing(self.shared.kind, values)
        if alone.any():
            sets[alone] = len(distinct) + frame.state.ids[alone].argsort().argsort()
        return sets, len(distinct) + int(alone.sum())

    def paired(self, frame: Frame, others: bool) -> Frame:
        """Each agent's pairs come in the order of the other's id."""
        if self.is_network:
            assert frame.state.network
            return replace(frame, pairs=frame.state.network.among(frame.state.ids))
        sets, size = self.sets(frame)
        number = np.bincount(sets, minlength=size)
        if (pairs := int((number**2).sum())) > MOST_PAIRS:
            raise SociumError(
                f"this sets each member of a group against each other, which makes {pairs:,} "
                f"pairs, and the limit is {MOST_PAIRS:,}. Use smaller groups or a network, or do "
                "without own() and others=."
            )
        members = np.lexsort((frame.state.ids, sets))
        looking = np.repeat(np.arange(len(frame)), number[sets])
        seen = members[(number.cumsum() - number)[sets][looking] + segments.places(looking)]
        kept = seen != looking if others else slice(None)
        return replace(frame, pairs=(seen[kept], looking[kept]))


def plain(c: Compiler) -> Compiler:
    """For what is worked out for each agent, whatever it stands in."""
    return replace(c, luck=Level.AGENT, sharers=None, is_paired=False, is_measure=False)


def luck(c: Compiler, among: Node | None = None, purpose: str | None = None) -> Term:
    """A uniform draw for each pair or agent, for each group, or for the world."""
    among = among or c.sharers
    circle, key = Circle.of(c, among), purpose or c.purpose()
    if circle.is_network:
        raise Mistake("neighbours cannot share a draw. A group or everyone can.", among)
    level = c.luck if not among else Level.AGENT if circle.shared else Level.WORLD

    def draw(frame: Frame) -> Any:
        ids = frame.state.ids
        if level is Level.WORLD:
            return np.float64(frame.draws.common(key))
        if circle.shared:
            values = circle.shared.of(frame)
            # Keyed by the shared value itself, so that other groups may come and go.
            shared = frame.draws.uniform(key, (values + 0.0).astype(float).view(np.int64), "group")
            alone = is_missing(circle.shared.kind, values)
            return np.where(alone, frame.draws.uniform(key, ids), shared) if alone.any() else shared
        if level is Level.PAIR:
            assert frame.pairs
            ids = ids[frame.pairs[0]] * frame.state.founders + ids[frame.pairs[1]]
        return frame.draws.uniform(key, ids)

    return built("number", level, draw, [circle.shared]).reading(CHANCE)
