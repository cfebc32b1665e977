"""An expression in plain words. Arithmetic keeps its signs, which read better than words do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from socium.expressions.circles import EVERYONE, NEIGHBOURS
from socium.expressions.functions import called
from socium.expressions.syntax import YES, Node

_SIGNS = {"*": "\N{MULTIPLICATION SIGN}", "-": "\N{MINUS SIGN}", "**": "to the power of"}
_COMPARISONS = {
    "==": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
# How tightly each holds together. A looser part within a tighter one gets brackets.
_IF, _OR, _AND, _NOT, _COMPARE, _PHRASE, _SUM, _PRODUCT, _MINUS, _POWER, _WORD = range(11)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "%": _PRODUCT, "**": _POWER}
_EXTRAS = {
    "among": ", one draw for {}",
    "decimals": " to {} decimals",
    "default": ", and {} for any other",
    "order": ", with the lowest {} first",
    "phrase": " with {}",
    "within": " in the last {} steps",
}


def figure(value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "no value" if value != value else signed(f"{value:z,.10g}")


def signed(number: str) -> str:
    return "\N{MINUS SIGN}" + number[1:] if number.startswith("-") else number


def is_clause(node: Node) -> bool:
    if node.form == "call":
        return called(node).gives == "yes_no"
    return node.form in ("compare", "in", "and", "or", "not")


@dataclass(frozen=True)
class Words:
    groups: Collection[str] = ()
    name: Callable[[str], str] = str

    def __call__(self, node: Node, within: int = _IF) -> str:
        text, binding = self._said(node)
        return f"({text})" if binding < within else text

    def condition(self, node: Node, within: int = _IF) -> str:
        """As a clause."""
        return self(node, within) if is_clause(node) else f"{self(node, _PHRASE)} is yes"

    def number(self, node: Node, within: int) -> str:
        """A clause that stands where a number would."""
        if is_clause(node):
            return f"(1 if {self(node)}, else 0)"
        is_signed = node.form == "minus" and node.parts[0].form == "number"
        return self(node, _IF if is_signed and within == _WORD else within)

    def _said(self, node: Node) -> tuple[str, int]:
        parts = node.parts
        match node.form:
            case "number" | "truth":
                return figure(node.value), _WORD
            case "text":
                return f"'{node.value}'", _WORD
            case "name":
                return self.name(node.value), _WORD
            case "field":
                owner = "the persona's" if node.value[0] == "persona" else "the latest published"
                return f"{owner} {node.value[1]}", _WORD
            case "arithmetic":
                own, sign = _BINDING[node.value], _SIGNS.get(node.value, node.value)
                left, right = (
                    self.number(parts[0], own + (own == _POWER)),
                    self.number(parts[1], own + 1),
                )
                return f"{left} {'modulo' if sign == '%' else sign} {right}", own
            case "minus":
                return _SIGNS["-"] + self(parts[0], _WORD), _MINUS
            case "not" if not is_clause(parts[0]):
                return f"{self(parts[0], _PHRASE)} is no", _COMPARE
            case "not":
                return f"it is not so that {self(parts[0], _COMPARE)}", _NOT
            case "and" | "or":
                each = (self.condition(part, _COMPARE) for part in parts)
                return f" {node.form} ".join(each), _AND if node.form == "and" else _OR
            case "compare":
                pairs = zip(node.value, parts[1:], strict=True)
                rest = ", which ".join(f"{_COMPARISONS[s]} {self(p, _SUM)}" for s, p in pairs)
                return f"{self(parts[0], _SUM)} {rest}", _COMPARE
            case "in":
                some = ", ".join(self(part, _SUM) for part in parts[1:])
                return f"{self(parts[0], _SUM)} is {'one' if node.value else 'none'} of {some}", _IF
            case "if":
                then, condition = self(parts[0], _PHRASE), self.condition(parts[1], _OR)
                return f"{then} if {condition}; otherwise {self(parts[2])}", _IF
            case "table":
                pairs = zip(parts[::2], parts[1::2], strict=True)
                return ", ".join(f"{self(v, _SUM)} for {self(k)}" for k, v in pairs), _WORD
            case "list":
                return ", ".join(map(self, parts)), _IF
        return self._call(node), _PHRASE

    def _call(self, node: Node) -> str:
        """Each argument is worded once, and so is taken out of `given` when it is."""
        function, given, said = called(node), _arguments(node), {}
        among, words = given.pop("among", None), function.words
        if node.value == "chance" and (given["p"].form, given["p"].value) == ("call", "logistic"):
            words, given["p"] = (
                words.replace("probability", "log-odds"),
                _arguments(given["p"])["x"],
            )
        if "{who}" in function.words:
            counted = given.pop("x") if node.value == "count" else None
            others, conditions = given.pop("others", None), [given.pop("where"), counted]
            said["who"] = self._who(among, conditions, bool(others and others.value))
            if each := given.pop("each", None):
                said["who"] += f", counting each {self._unit(each)} once"
        elif among:
            said["among"] = EVERYONE if among.value == EVERYONE else f"each {self._unit(among)}"
        if function.words.endswith((", {x}", "whom {x}")):
            said["x"] = self.condition(given.pop("x"), _NOT)
        for name, own in given.items():
            if own:
                parts = own if isinstance(own, tuple) else [own]
                said[name] = " and ".join(self.number(part, _WORD) for part in parts)
        extras = (words.format(said[name]) for name, words in _EXTRAS.items() if name in said)
        return words.format(**said) + "".join(extras)

    def _unit(self, among: Node) -> str:
        return str(among.value[1]) if among.form == "field" else self(among)

    def _who(self, among: Node | None, conditions: list[Node | None], others: bool) -> str:
        other = "other " * others
        if not among or among.value == EVERYONE:
            who = f"all {other}agents"
        elif among.value in NEIGHBOURS:
            who = "the agent's network neighbours"
        elif among.form == "name" and among.value in self.groups:
            who = f"the {other}members of the agent's {self(among)}"
        else:
            who = f"the {other}agents with the same {self._unit(among)}"
        given = [own for own in conditions if own and own is not YES]
        held = " and ".join(self.condition(own, _AND) for own in given)
        return f"{who.removeprefix('all ')} for whom {held}" if given else who


def _arguments(call: Node) -> dict[str, Any]:
    """By name. Options that are given as arguments become a table."""
    (bound := called(call).bound(call)).apply_defaults()
    given = dict(bound.arguments)
    if "options" in given:
        options = dict(given["options"])
        given["among"] = options.pop("among", None)
        flat = tuple(part for n, own in options.items() for part in (Node("name", n, n), own))
        given["options"] = given.pop("table") or Node("table", None, "", flat)
    return given
