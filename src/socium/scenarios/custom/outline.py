"""All that follows from a model's text alone, without its agents or signals."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from socium.engine.interventions import Intervention
from socium.engine.items import Choice, Item, Number
from socium.engine.measures import Measure
from socium.engine.state import ALIVE
from socium.errors import SociumError, suggest
from socium.expressions import recall
from socium.expressions.language import FUNCTIONS
from socium.expressions.syntax import Node, read
from socium.expressions.terms import Kind
from socium.scenarios.custom.situation import Blank, pieces
from socium.scenarios.custom.spec import ACTED, Action, Changes, CustomParams, Variable
from socium.schema import parse

MOST_NODES = 10_000
YES_NO = ("Yes", "No")
_KINDS: dict[str, Kind] = {"yes_no": "yes_no", "choice": "category"}
Role = Literal["start", "formula", "seen", "rule", "update", "change", "measure", "reward"]
"""When it is worked out, which says what it can read."""


@dataclass(frozen=True)
class Slot:
    """An expression, with its place and what it must give."""

    place: str
    text: str
    role: Role
    key: str
    """Names its draws, so that they outlast edits elsewhere."""
    kind: Kind | None = None
    options: tuple[str, ...] = ()
    is_world: bool = False
    group: str | None = None
    """Whose members share its draws."""
    is_mixed: bool = False
    """Whether it is the condition for variables with different owners."""
    narrows: "Slot | None" = None
    """The measure whose `where` it is."""

    @cached_property
    def has_none(self) -> bool:
        """Whether its author means it to be missing at times."""
        return any(value != value for value in self.node.values("number"))

    @property
    def node(self) -> Node:
        return read(self.text)


@dataclass(frozen=True)
class Change:
    when: Slot | None
    values: dict[str, Slot]


class Outline:
    def __init__(self, model: CustomParams) -> None:
        self.model = model
        self.sections = dict(model.declared())
        self.owners = {
            name: group for group, own in model.groups.items() for name in own.variables or ()
        }
        """The group of each variable that belongs to one."""
        shared = {
            name: (model.groups[own].variables or {})[name] for name, own in self.owners.items()
        }
        self.variables = model.agents | shared | model.world
        self._kinds: dict[str, Kind] = {"step": "number", ACTED: "yes_no"}
        if (size := sum(1 for slot in self.slots for _ in slot.node.walk())) > MOST_NODES:
            raise SociumError(
                f"scenario: its expressions have {size:,} parts, and the limit is {MOST_NODES:,}. "
                "Name what repeats in formulas."
            )
        if ALIVE in self.sections and (ALIVE not in model.agents or self.kind(ALIVE) != "yes_no"):
            raise SociumError(
                f"scenario: {ALIVE!r} is kept for a yes or no in agents, by which an agent leaves."
            )

    def kind(self, name: str, depth: int = 0) -> Kind:
        """Without types for personas, anything that is not plainly otherwise is a number."""
        if name not in self._kinds:
            self._kinds[name] = "number"  # A circle is reported when it is compiled.
            self._kinds[name] = self._kind_declared(name, depth)
        return self._kinds[name]

    def kind_of(self, node: Node, depth: int = 0) -> Kind:
        if depth > 150:
            return "number"
        if node.form in ("truth", "not", "and", "or", "compare", "in"):
            return "yes_no"
        if node.form == "name":
            return self.kind(node.value, depth + 2)
        if node.form == "call" and (own := FUNCTIONS.get(node.value)) and own.gives:
            return own.gives
        if node.form == "call" and node.value in ("choose", "logit", "best"):
            keys = node.parts[0].parts[:1] if node.parts else ()
            return "number" if keys and keys[0].form == "number" else "category"
        sides = node.parts[::2] if node.form == "if" else node.parts * (node.form == "call")
        if node.form == "call" and node.value == "lag":
            sides = node.parts[:1]
        if node.form == "call" and node.value == "lookup":
            sides = tuple(part for table in node.parts[1:2] for part in table.parts[1::2])
        kinds = {self.kind_of(side, depth + 1) for side in sides}
        if node.form == "text" or "category" in kinds:
            return "category"
        return "yes_no" if kinds == {"yes_no"} else "number"

    def options(self, name: str) -> tuple[str, ...]:
        own = self.variables.get(name) or self.model.actions.get(name)
        return tuple(own.options or ()) if own and self.kind(name) == "category" else ()

    @cached_property
    def levels(self) -> set[str]:
        declared = (*self.variables.values(), *self.model.actions.values())
        return {option for own in declared for option in own.options or ()}

    @cached_property
    def starts(self) -> dict[str, Slot]:
        for name, own in self.variables.items():
            if self.kind(name) == "category" and not own.options:
                raise SociumError(
                    f"scenario.{self.sections[name]}.{name}: a category needs its options, as in "
                    f"{{options: [a, b], start: {own.start[:40]}}}."
                )
        return {
            name: self._giving(name, f"{self.sections[name]}.{name}.start", own.start, "start")
            for name, own in self.variables.items()
        }

    @cached_property
    def sharing(self) -> dict[str, Slot]:
        """What the members of each group have in common."""
        return {
            name: _slot(f"groups.{name}.by", own.by, "seen" if own.renewed else "start")
            for name, own in self.model.groups.items()
            if own.by
        }

    @cached_property
    def definitions(self) -> dict[str, Slot]:
        model = self.model
        found = {n: _slot(f"formulas.{n}", text, "formula") for n, text in model.formulas.items()}
        return found | {
            n: s for n, s in self.observed.items() if self.sections.get(n) == "observes"
        }

    @cached_property
    def observed(self) -> dict[str, Slot]:
        return {n: _slot(f"observes.{n}", text, "seen") for n, text in self.model.observes.items()}

    @cached_property
    def view(self) -> dict[str, Slot]:
        """What is observed, and each further expression in the situation by its text."""
        found = dict(self.observed)
        for index, sentence in enumerate(self.model.situation):
            for blank in (own for own in pieces(sentence.say) if isinstance(own, Blank)):
                own = _slot(f"situation.{index}.say", blank.expression, "seen")
                found.setdefault(own.text, replace(own, key=f"told {own.text}"))
            if sentence.when:
                own = _slot(f"situation.{index}.when", sentence.when, "seen", "yes_no")
                found[f"when {own.text}"] = replace(own, key=f"told when {own.text}")
        return found

    @cached_property
    def acting(self) -> Slot | None:
        return _slot("acting", text, "seen", "yes_no") if (text := self.model.acting) else None

    @cached_property
    def rules(self) -> dict[str, Slot]:
        return {
            name: self._giving(name, f"actions.{name}.rule", own.rule, "rule")
            for name, own in self.model.actions.items()
            if own.rule
        }

    @cached_property
    def updates(self) -> list[Change]:
        found, times = [], dict[str, int]()
        for index, update in enumerate(self.model.updates):
            values = self.setting(update.set, f"scenario.updates.{index}.set", "update")
            for name, slot in values.items():
                times[name] = times.get(name, 0) + 1
                values[name] = replace(slot, key=f"{slot.key} {times[name]}")
            when, first = None, next(iter(values.values()))
            if update.when:
                is_mixed = len({(slot.is_world, slot.group) for slot in values.values()}) > 1
                when = replace(
                    _slot(f"updates.{index}.when", update.when, "update", "yes_no"),
                    key=f"when {first.key}",
                    is_world=any(slot.is_world for slot in values.values()),
                    group=None if is_mixed else first.group,
                    is_mixed=is_mixed,
                )
            found.append(Change(when, values))
        return found

    def setting(self, values: Mapping[str, str], place: str, role: Role) -> dict[str, Slot]:
        for name in values:
            group = self.model.groups.get(name)
            if name not in self.variables and not (group and not group.renewed):
                hint = suggest(name, self.variables)
                if name in self.sections:
                    hint = f"It is declared in {self.sections[name]}."
                raise SociumError(f"{place}: {name!r} is no variable. {hint}")
        return {
            name: replace(self._giving(name, "", text, role), place=f"{place}.{name}")
            for name, text in values.items()
        }

    def changes(self, change: Intervention, place: str = "args") -> dict[str, Slot]:
        return self.setting(dict(parse(Changes, change.args, "args")), place, "change")

    @cached_property
    def tallies(self) -> dict[str, tuple[Slot, Slot | None]]:
        found = {}
        for name, own in self.model.measures.items():
            of = _slot(f"measures.{name}.of", own.of, "measure", "number")
            where = _slot(f"measures.{name}.where", own.where or "true", "measure", "yes_no")
            found[name] = of, replace(where, narrows=of) if own.where else None
        return found

    @cached_property
    def reward(self) -> Slot | None:
        return _slot("reward", text, "reward", "number") if (text := self.model.reward) else None

    @cached_property
    def slots(self) -> list[Slot]:
        named = (self.starts, self.sharing, self.definitions, self.view, self.rules)
        found = [
            *(slot for own in named for slot in own.values()),
            self.acting,
            *(slot for own in self.updates for slot in (own.when, *own.values.values())),
            *(slot for pair in self.tallies.values() for slot in pair),
            self.reward,
        ]
        return [*dict.fromkeys(filter(None, found))]

    @cached_property
    def recalled(self) -> dict[str, int]:
        """How many steps of each variable's past are kept."""
        spans = recall.reach(node for slot in self.slots for node in slot.node.walk())
        return {name: span for name, span in spans.items() if name in self.variables}

    @cached_property
    def seen_by_measures(self) -> list[Slot]:
        """Observations and renewed groups that must outlast the step's updates."""
        renewed = [name for name, own in self.model.groups.items() if own.renewed]
        passing = [*renewed, *(n for n, section in self.sections.items() if section == "observes")]
        names = self.names_in("measure")
        return [_slot(f"{self.sections[n]}.{n}", n, "update") for n in passing if n in names]

    def read_by(self, slots: Iterable[Slot]) -> list[Node]:
        """Their every node, and those of the formulas and observations that they name."""
        found, pending, seen = list[Node](), list(slots), set[str]()
        while pending:
            found += (nodes := list(pending.pop().node.walk()))
            names = {node.value for node in nodes if node.form == "name"} - seen
            pending += [self.definitions[n] for n in sorted(names) if n in self.definitions]
            seen |= names
        return found

    def names_in(self, *roles: Role) -> set[str]:
        nodes = self.read_by(slot for slot in self.slots if slot.role in roles)
        return {node.value for node in nodes if node.form == "name"}

    def with_figures(self) -> list[Slot]:
        """Where it assumes a number that is no parameter."""
        acting = (s for s in self.slots if s.role != "measure" and ".situation." not in s.place)
        return [
            s for s in acting if any(n == n and n not in (0, 1) for n in s.node.values("number"))
        ]

    def fields(self, owner: str) -> list[str]:
        """The persona fields or the signals that it reads."""
        found = (own for slot in self.slots for own in slot.node.values("field"))
        return [*dict.fromkeys(name for whose, name in found if whose == owner)]

    @cached_property
    def items(self) -> list[Item]:
        return [_item(name, own) for name, own in self.model.actions.items()]

    @cached_property
    def measures(self) -> list[Measure]:
        return list(self._measures())

    def _measures(self) -> Iterator[Measure]:
        for name, own in self.model.measures.items():
            node = read(own.of)
            while node.form == "name" and node.value in self.model.formulas:
                if (node := read(self.model.formulas[node.value])).form == "name":
                    break
            is_share = self.kind_of(node) == "yes_no" or (node.form, node.value) == (
                "call",
                "share",
            )
            # Findings put "the" before it.
            label = re.sub(r"(?i)^the (?=.)", "", own.label or name.replace("_", " "))
            yield Measure(
                name,
                label[:1].upper() + label[1:],
                share=is_share if own.share is None else own.share,
                over=tuple(dict.fromkeys(own.over or ["last"])),
            )

    def _giving(self, name: str, place: str, text: str, role: Role) -> Slot:
        kind, is_world = self.kind(name), name in self.model.world
        about = kind, self.options(name), is_world, self.owners.get(name)
        return Slot(f"scenario.{place}", text, role, f"{role} {name}", *about)

    def _kind_declared(self, name: str, depth: int) -> Kind:
        model = self.model
        own: Variable | Action | None = self.variables.get(name) or model.actions.get(name)
        if isinstance(own, Action):
            return _KINDS.get(own.form, "number")
        if own and (own.type or own.options or own.min is not None or own.max is not None):
            return "category" if own.options else "yes_no" if own.type == "yes_no" else "number"
        if name in model.parameters:
            return "yes_no" if isinstance(model.parameters[name], bool) else "number"
        if own or (name in self.sections and name not in model.groups):
            text = own.start if own else model.formulas.get(name) or model.observes[name]
            return self.kind_of(read(text), depth)
        if name in ("yes", "no"):
            return "yes_no"
        return "category" if name in self.levels and name not in self.sections else "number"


def _slot(place: str, text: str, role: Role, kind: Kind | None = None) -> Slot:
    return Slot(f"scenario.{place}", text, role, place, kind)


def _item(name: str, action: Action) -> Item:
    if action.form in ("number", "whole"):
        return Number(name, action.question, action.min, action.max, whole=action.form == "whole")
    options = YES_NO if action.form == "yes_no" else tuple(action.options or ())
    return Choice(name, action.question, options)
