"""A model compiled for its agents and signals, each expression when it is first needed."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from socium.errors import SociumError, Withheld
from socium.expressions import recall
from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.syntax import Mistake, Node, read
from socium.expressions.terms import (
    CHANCE,
    CROWD,
    MESSAGES,
    NARROWED,
    OBSERVED,
    OPENING,
    PAST,
    Level,
    Term,
    built,
    is_missing,
)
from socium.population.roster import Roster
from socium.scenarios.custom import outside
from socium.scenarios.custom.grouping import grouped
from socium.scenarios.custom.outline import Outline, Role, Slot
from socium.scenarios.custom.spec import ACTED

MISTAKES_SHOWN = 10
_KEEP = "Keep it in a variable, by an update, and read that."
_BARRED: dict[str, tuple[tuple[Role, ...], str]] = {
    CHANCE: (("measure",), f"a measure makes no draw, and this does. {_KEEP}"),
    MESSAGES: (
        ("start", "change", "measure"),
        f"heard() is known only while agents decide and updates follow. {_KEEP}",
    ),
    OPENING: (
        ("start", "seen", "rule", "change", "measure"),
        f"before() belongs in an update. {_KEEP}",
    ),
    PAST: (("start", "change"), f"lag() and recent() are not known here. {_KEEP}"),
    OBSERVED: (
        ("start", "change"),
        "this reads an observation or a renewed group, which exist only once agents decide. Move "
        "it to formulas, and list its name in observes.",
    ),
}


class Program:
    """It is the scope of its own expressions."""

    def __init__(self, outline: Outline, roster: Roster, signals: outside.Offered) -> None:
        self.outline, self._roster, self._signals = outline, roster, signals
        self.has_network = outline.model.network is not None
        self._terms: dict[Slot, Term | SociumError] = {}
        self._fields: dict[tuple[str, str], Term] = {}
        self._open: list[Slot] = []
        self._compiling = threading.RLock()

    def check(self, slots: Iterable[Slot]) -> None:
        """Reports several mistakes at once."""
        mistakes = dict[str, None]()
        for slot in slots:
            try:
                self.term(slot)
            except Withheld:
                raise
            except SociumError as error:
                mistakes[str(error)] = None
        if mistakes:
            raise SociumError("\n".join([*mistakes][:MISTAKES_SHOWN]))

    def term(self, slot: Slot, depth: int = 0) -> Term:
        with self._compiling:  # Threads share a program, and one's open slot is no ring to another.
            return self._term(slot, depth)

    def _term(self, slot: Slot, depth: int) -> Term:
        if slot in self._open:
            ring = [own.place.rpartition(".")[2] for own in self._open[self._open.index(slot) :]]
            raise SociumError(
                f"{slot.place}: it is defined by itself ({' reads '.join([*ring, ring[0]])}). What "
                "builds on its own last value is a variable, changed by an update."
            )
        if slot not in self._terms:
            self._open.append(slot)
            try:
                self._terms[slot] = self._compiled(slot, depth)
            except Mistake as mistake:
                self._terms[slot] = SociumError(f"{slot.place}: {mistake.in_words()}")
            except SociumError as error:
                self._terms[slot] = error
            finally:
                self._open.pop()
        if isinstance(found := self._terms[slot], SociumError):
            raise type(found)(str(found))
        return found

    def value(self, slot: Slot, frame: Frame) -> Any:
        term = self.term(slot)
        try:
            with np.errstate(all="ignore"):
                return term.of(frame)
        except SociumError as error:
            raise type(error)(f"{slot.place}: {error}") from None

    @cached_property
    def start_order(self) -> list[str]:
        """Variables and lasting groups, each after those that its start reads."""
        outline = self.outline
        self.check(outline.slots)
        lasting = [name for name, own in outline.model.groups.items() if not own.renewed]
        slots = {name: outline.sharing.get(name) for name in lasting} | outline.starts
        reads = {
            n: sorted(self.term(s).reads & slots.keys()) if s else [] for n, s in slots.items()
        }
        reads |= {name: [group, *reads[name]] for name, group in outline.owners.items()}
        try:
            return list(TopologicalSorter(reads).static_order())
        except CycleError as error:
            ring = error.args[1][::-1]
            raise SociumError(
                f"scenario.{outline.sections[ring[0]]}.{ring[0]}: its start depends on itself "
                f"({' reads '.join(ring)}). Give one of them a start of its own."
            ) from None

    def group(self, name: str, depth: int = 0) -> Term:
        """As it is formed."""
        group, slot = self.outline.model.groups[name], self.outline.sharing.get(name)
        shared = self.term(slot, depth) if slot else None
        if shared and shared.level is Level.WORLD:
            raise SociumError(f"scenario.groups.{name}.by: this is the same for all. Remove it.")

        def of(frame: Frame) -> Any:
            with np.errstate(all="ignore"):
                return grouped(name, group, shared, frame).astype(float)

        return built("number", Level.AGENT, of, [shared])

    def named(self, name: str, depth: int) -> Term | None:
        outline = self.outline
        section, kind = outline.sections.get(name), outline.kind(name)
        if section in ("formulas", "observes"):
            made = _kept(name, self.term(outline.definitions[name], depth + 2))
            return made if section == "formulas" else recall.as_seen(name, made)
        if section == "groups" and outline.model.groups[name].renewed:
            return recall.as_seen(name, _kept(name, self.group(name, depth + 2)))
        if name == ACTED and outline.model.actions:
            return Term(kind, Level.AGENT, self.acted).reading(*outline.model.actions)
        readers: dict[str | None, tuple[Level, Callable[[Frame], Any]]] = {
            "parameters": (Level.WORLD, lambda f: np.asarray(f.parameters[name])),
            "world": (Level.WORLD, lambda f: f.state.world[name]),
            "agents": (Level.AGENT, lambda f: f.state[name]),
            "groups": (Level.AGENT, lambda f: f.state[name]),
            "actions": (Level.AGENT, lambda f: f.actions[name]),
            "step": (Level.WORLD, lambda f: np.float64(f.scenario._step)),
        }
        section = "step" if name == "step" else "agents" if name in outline.owners else section
        if not (found := readers.get(section)):
            return None
        level, of = found
        made = Term(kind, level, of, outline.options(name), frozenset([name]))
        if kind == "number":
            return replace(made, of=lambda frame: of(frame).astype(float, copy=False))
        is_answer = section == "actions" and kind == "yes_no"
        return replace(made, of=lambda frame: of(frame) == 0) if is_answer else made

    def acted(self, frame: Frame, actions: Iterable[str] | None = None) -> Any:
        """Who decided on all of them."""
        found = np.ones(len(frame), bool)
        for name in self.outline.model.actions if actions is None else actions:
            is_number = self.outline.kind(name) == "number"
            found &= ~is_missing("number" if is_number else "category", frame.actions[name])
        return found

    def field(self, owner: str, name: str) -> Term:
        if (owner, name) not in self._fields:
            self._fields[owner, name] = _kept(
                f"{owner}.{name}",
                outside.persona(self._roster, name)
                if owner == "persona"
                else outside.signal(self._signals, name),
            )
        return self._fields[owner, name]

    def names(self) -> list[str]:
        return [*self.outline.sections, "step", *[ACTED] * bool(self.outline.model.actions)]

    def is_category(self, name: str) -> bool:
        return name in self.outline.sections and self.outline.kind(name) == "category"

    def is_variable(self, name: str) -> bool:
        return name in self.outline.variables

    def levels(self) -> set[str]:
        return self.outline.levels

    def hint(self, name: str) -> str | None:
        if name in self._roster.fields:
            return f"For the persona field, write persona.{name}."
        if any(name == own[0] for own in self._signals):
            return f"For the signal, write signal.{name}."
        if name in self.outline.model.measures:
            return "A measure cannot be read. Put what it tracks in formulas, and read that."
        return None

    def _compiled(self, slot: Slot, depth: int) -> Term:
        compiler = Compiler(
            self,
            slot.key,
            luck=Level.WORLD if slot.is_world else Level.AGENT,
            sharers=read(slot.group) if slot.group and not slot.is_world else None,
            is_measure=slot.role == "measure",
            depth=depth,
        )
        if slot.kind == "category":
            made = compiler.level_of(slot.node, slot.options)
        else:
            readers = {"number": compiler.number, "yes_no": compiler.truth}
            made = readers[slot.kind](slot.node) if slot.kind else compiler.term(slot.node)
        if slot.is_world and made.level is not Level.WORLD:
            raise Mistake(
                "a variable of the world needs one value, and this gives one for each agent. Sum "
                "them up, as with mean(x), sum(x) or any(x). In a formula, give a draw "
                "among=everyone."
            )
        for mark, (roles, reason) in _BARRED.items():
            if mark in made.reads and slot.role in roles:
                raise Mistake(reason, self._culprit(slot, mark))
        if early := [name for name in self._undecided(slot) if name in made.reads]:
            raise Mistake(f"this reads the action {early[0]!r} before it is decided. {_KEEP}")
        theirs = (f"{CROWD} {name}" in made.reads for name in self.outline.model.actions)
        if slot.role == "rule" and any(theirs):
            raise Mistake(f"agents decide at once, so a rule cannot read others' actions. {_KEEP}")
        if slot.is_mixed and CHANCE in made.reads:
            raise Mistake(
                "this makes a draw, and the update sets variables of different owners, so it is "
                "unclear whose draw it is. Set each owner's in an update of its own, or make the "
                "draw in observes."
            )
        if slot.narrows and made.level is Level.AGENT:
            figure = self.term(slot.narrows)
            if figure.level is Level.WORLD and NARROWED not in figure.reads:
                raise Mistake(
                    f"`{slot.narrows.text[:100]}` is one value for all, so this cannot narrow it. "
                    "Write the figure out in the measure, as in share(x)."
                )
        return made

    def _culprit(self, slot: Slot, mark: str) -> Node | None:
        """The name through which it reads something."""
        for node in (node for node in slot.node.walk() if node.form == "name"):
            is_compiled = self.outline.definitions.get(node.value) in self._terms
            if is_compiled and (own := self.named(node.value, 0)) and mark in own.reads:
                return node
        return None

    def _undecided(self, slot: Slot) -> list[str]:
        actions = list(self.outline.model.actions)
        if slot.role == "rule":
            return actions[list(self.outline.rules.values()).index(slot) :]
        return actions * (slot.role in ("start", "seen", "change"))


def _kept(name: str, term: Term) -> Term:
    def of(frame: Frame) -> Any:
        return frame.kept(name, term.reads, lambda: term.of(frame))

    return replace(term, of=of, depth=term.depth + 2)
