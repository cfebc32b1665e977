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
    "default": "; otherwise {}",
    "order": ", served by {}",
    "phrase": " with {}",
    "within": " in the last {} steps",
}


def figure(value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "nothing" if value != value else f"{value:,.10g}"


@dataclass(frozen=True)
class Words:
    groups: Collection[str] = ()
    name: Callable[[str], str] = str

    def __call__(self, node: Node, within: int = _IF) -> str:
        text, binding = self._said(node)
        return f"({text})" if binding < within else text

    def condition(self, node: Node, within: int = _IF) -> str:
        """As a clause."""
        return f"{self(node)} is yes" if node.form in ("name", "field") else self(node, within)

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
                left, right = self(parts[0], own + (own == _POWER)), self(parts[1], own + 1)
                return f"{left} {'modulo' if sign == '%' else sign} {right}", own
            case "minus":
                return _SIGNS["-"] + self(parts[0], _WORD), _MINUS
            case "not" if parts[0].form in ("name", "field"):
                return f"{self(parts[0])} is no", _COMPARE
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
                return ", ".join(f"{self(k)} has {self(v, _SUM)}" for k, v in pairs), _WORD
            case "list":
                return ", ".join(map(self, parts)), _IF
        return self._call(node), _PHRASE

    def _call(self, node: Node) -> str:
        function = called(node)
        (bound := function.bound(node)).apply_defaults()
        given: dict[str, Any] = dict(bound.arguments)
        if "options" in given:
            options = dict(given["options"])
            given["among"] = options.pop("among", None)
            keys = (Node("name", name, name) for name in options)
            flat = tuple(part for pair in zip(keys, options.values(), strict=True) for part in pair)
            given["options"] = given.pop("table") or Node("table", None, "", flat)
        said, is_clause = {}, function.words.endswith((", {x}", "whom {x}"))
        if "{who}" in function.words:
            conditions = [
                given.pop("where", None),
                given.pop("x") if node.value == "count" else None,
            ]
            others = given.pop("others", None)
            said["who"] = self._who(given.pop("among"), conditions, bool(others and others.value))
        for name, own in given.items():
            if isinstance(own, tuple):
                said[name] = " and ".join(self(part, _SUM) for part in own)
            elif own and not (is_clause and name == "x"):
                said[name] = self(own, _WORD if f"{{{name}}} " in function.words else _SUM)
        if is_clause:
            said["x"] = self.condition(given["x"], _NOT)
        if "among" in said:
            said["among"] = "everyone" if said["among"] == EVERYONE else f"each {said['among']}"
        extras = (_EXTRAS[name].format(own) for name, own in said.items() if name in _EXTRAS)
        return function.words.format(**said) + "".join(extras)

    def _who(self, among: Node | None, conditions: list[Node | None], others: bool) -> str:
        other = "other " * others
        if not among or among.value == EVERYONE:
            who = f"all {other}agents"
        elif among.value in NEIGHBOURS:
            who = "the agent's neighbours"
        elif among.form == "name" and among.value in self.groups:
            who = f"the {other}members of the agent's {self(among)}"
        else:
            own = among.value[1] if among.form == "field" else self(among, _SUM)
            who = f"the {other}agents with the same {own}"
        given = [own for own in conditions if own and own is not YES]
        held = " and ".join(self.condition(own, _AND) for own in given)
        return f"{who.removeprefix('all ')} for whom {held}" if given else who
