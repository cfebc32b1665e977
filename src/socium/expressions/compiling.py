"""Checking an expression's names and kinds, and turning it into a term.

Each node is compiled once and worked out once, so time and memory grow with the text's length.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from typing import Any, Protocol

import numpy as np

from socium.errors import listed, suggest
from socium.expressions.functions import called
from socium.expressions.segments import ratio
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import (
    KINDS,
    Level,
    Term,
    as_number,
    combined,
    constant,
    is_missing,
    recoded,
)
from socium.tables.columns import fold

MOST_DEPTH = 120
"""Of an expression with all the formulas that it reads written out."""

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": ratio,
    "**": np.power,
    "%": np.mod,
}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Scope(Protocol):
    """What the names in a model stand for."""

    has_network: bool

    def named(self, name: str, depth: int) -> Term | None: ...

    def field(self, owner: str, name: str) -> Term: ...

    def names(self) -> list[str]: ...

    def is_category(self, name: str) -> bool: ...

    def is_variable(self, name: str) -> bool: ...

    def levels(self) -> set[str]:
        """Every declared option, each of which may be written without quotes."""

    def hint(self, name: str) -> str | None:
        """For a name that is known, though not as it was written."""


@dataclass(frozen=True)
class Compiler:
    scope: Scope
    key: str
    """Names its draws. It stays the same when other parts of the model are edited."""
    luck: Level = Level.AGENT
    """For whom a draw is made."""
    sharers: Node | None = None
    """A group whose members share each draw, as for a variable of that group."""
    is_paired: bool = False
    """Whether it stands in a figure over others, where `own` means something."""
    is_measure: bool = False
    """Whether a figure over everyone is, for a subgroup, over just its members."""
    expected: tuple[str, ...] = ()
    """The options of what it is compared with or given to."""
    depth: int = 0
    _drawn: Iterator[int] = field(default_factory=count)

    def purpose(self) -> str:
        return f"{self.key} {next(self._drawn)}"

    def term(self, node: Node, expected: Sequence[str] = ()) -> Term:
        inner = replace(self, depth=self.depth + 1, expected=tuple(expected))
        if self.depth > MOST_DEPTH or (made := inner._made(node)).depth > MOST_DEPTH:
            raise Mistake(
                f"with its formulas it is nested more than {MOST_DEPTH} deep. Keep a part of it "
                "in a variable.",
                node,
            )
        return made

    def number(self, node: Node) -> Term:
        if (made := self.term(node)).kind == "category":
            raise Mistake(
                f"a number is needed, and this is a category ({listed(made.options, 6)}). Compare "
                "it with ==, or give each level a number with lookup(x, {'level': 1, ...}).",
                node,
            )
        return as_number(made)

    def truth(self, node: Node) -> Term:
        if (made := self.term(node)).kind == "number":
            raise Mistake(
                "a yes or no is needed, and this is a number. Compare it, as in x > 0, or draw by "
                "it, as in chance(x). A variable is yes or no if it starts as true or false.",
                node,
            )
        if made.kind == "category":
            raise Mistake(
                f"a yes or no is needed, and this is a category ({listed(made.options, 6)}). "
                "Compare a variable with one of its options, by ==.",
                node,
            )
        return made

    def level_of(self, node: Node, options: Sequence[str]) -> Term:
        """A category that must be among some options, by its position there."""
        made = self.term(node, options)
        if made.kind != "category":
            # Options may be figures, as on a scale.
            if node.form != "number" or f"{node.value:g}" not in options:
                raise Mistake(f"one of {listed(options)} is needed, not {KINDS[made.kind]}.", node)
            made = constant("category", 0, [f"{node.value:g}"])
        if strays := [option for option in made.options if option not in options]:
            raise Mistake(f"{strays[0]!r} is no option here. {suggest(strays[0], options)}", node)
        return recoded(made, options)

    def alike(self, nodes: Sequence[Node]) -> list[Term]:
        """Alternatives, brought to one kind."""
        made = [self.term(node, self.expected) for node in nodes]
        kinds = {own.kind for own, node in zip(made, nodes, strict=True) if not _is_none(node)}
        if kinds == {"category"}:
            options = [*dict.fromkeys(option for own in made for option in own.options)]
            nothing = constant("category", -1, options)
            return [recoded(own, options) if own.kind == "category" else nothing for own in made]
        if "category" in kinds:
            odd = next(n for own, n in zip(made, nodes, strict=True) if own.kind == "category")
            raise Mistake("this is a category, and its alternative is not. Make them alike.", odd)
        return made if {own.kind for own in made} == {"yes_no"} else [*map(as_number, made)]

    def _made(self, node: Node) -> Term:
        parts = node.parts
        match node.form:
            case "number":
                return constant("number", node.value)
            case "truth":
                return constant("yes_no", node.value)
            case "text":
                return self._level(node.value)
            case "name":
                return self._named(node)
            case "field":
                try:
                    return self.scope.field(*node.value)
                except Mistake as mistake:
                    raise Mistake(str(mistake), node) from None
            case "arithmetic":
                return combined("number", _ARITHMETIC[node.value], *map(self.number, parts))
            case "minus":
                return combined("number", np.negative, self.number(parts[0]))
            case "not":
                return combined("yes_no", np.logical_not, self.truth(parts[0]))
            case "and" | "or":
                join = np.logical_and if node.form == "and" else np.logical_or
                return combined("yes_no", lambda *v: reduce(join, v), *map(self.truth, parts))
            case "compare" | "in":
                return self._compared(node)
            case "if":
                then, otherwise = self.alike([parts[0], parts[2]])
                sides = self.truth(parts[1]), then, otherwise
                return combined(then.kind, np.where, *sides, options=then.options)
            case "call":
                given = (function := called(node)).bound(node)
                try:
                    return function.build(self, *given.args, **given.kwargs)
                except Mistake as mistake:
                    raise Mistake(str(mistake), mistake.node or node) from None
        raise Mistake("a list belongs after `in`, and a table in lookup or choose.", node)

    def _level(self, text: str) -> Term:
        if text not in self.expected:
            text = next((own for own in self.expected if fold(own) == fold(text)), text)
        return constant("category", np.int8(0), [text])

    def _named(self, node: Node) -> Term:
        name = node.value
        if name in self.expected and not self.scope.is_category(name):
            return self._level(name)
        if found := self.scope.named(name, self.depth):
            return found
        if name in self.scope.levels() or fold(name) in map(fold, self.expected):
            return self._level(name)
        if name in ("yes", "no"):
            return constant("yes_no", name == "yes")
        known = [*self.expected, *self.scope.names(), *sorted(self.scope.levels())]
        hint = self.scope.hint(name) or suggest(name, known)
        raise Mistake(f"there is no {name!r}. {hint.replace('Choose from', 'Declared')}", node)

    def _compared(self, node: Node) -> Term:
        nodes = node.parts
        signs = node.value if node.form == "compare" else ("==",) * (len(nodes) - 1)
        # The side that is not a bare level says which levels there are.
        is_level = nodes[0].form == "text" or (
            nodes[0].form == "name" and nodes[0].value not in self.scope.names()
        )
        if is_level and signs in (("==",), ("!=",)):
            nodes = nodes[::-1]
        first = self.term(nodes[0])
        if first.kind == "category":
            if any(sign in _ORDERINGS for sign in signs):
                raise Mistake(
                    f"a category ({listed(first.options, 6)}) has no order. Use == or `in`, or "
                    "position(x).",
                    nodes[0],
                )
            terms = [first, *(self._rival(other, first.options) for other in nodes[1:])]
        else:
            terms = [as_number(first), *(self._figure(other, first) for other in nodes[1:])]
        kind = terms[0].kind

        def holds(a: Any, sign: str, b: Any) -> Any:
            """Nothing holds of a missing value."""
            if sign in _ORDERINGS:
                return _ORDERINGS[sign](a, b)
            if sign == "!=":
                return (a != b) & ~is_missing(kind, a) & ~is_missing(kind, b)
            is_plain = kind == "number" or (not np.ndim(b) and b >= 0)
            return a == b if is_plain else (a == b) & (b >= 0)

        def chain(*values: Any) -> Any:
            return reduce(np.logical_and, map(holds, values, signs, values[1:]))

        def among(value: Any, *others: Any) -> Any:
            found = np.zeros(np.shape(value), bool)
            for other in others:
                found = found | holds(value, "==", other)
            return found if node.value else ~found & ~is_missing(kind, value)

        return combined("yes_no", chain if node.form == "compare" else among, *terms)

    def _rival(self, node: Node, options: tuple[str, ...]) -> Term:
        """What a category is compared with. A level that it lacks is a slip."""
        if _is_none(node):
            raise Mistake("nothing equals a missing value. Write missing(x).", node)
        is_variable = node.form == "name" and self.scope.is_category(node.value)
        if node.form in ("text", "number", "name", "truth") and not is_variable:
            return self.level_of(node, options)
        made = self.term(node, options)
        if made.kind != "category" or not {*made.options} & {*options}:
            raise Mistake(f"this can never be one of {listed(options)}.", node)
        return recoded(made, [*dict.fromkeys([*options, *made.options])])

    def _figure(self, node: Node, first: Term) -> Term:
        if _is_none(node):
            raise Mistake("nothing equals a missing value. Write missing(x).", node)
        if first.kind == "yes_no" and node.form == "text" and fold(node.value) in ("yes", "no"):
            return constant("number", float(fold(node.value) == "yes"))
        if (made := self.term(node)).kind == "category":
            raise Mistake(f"this is a category, and is compared with {KINDS[first.kind]}.", node)
        return as_number(made)


def _is_none(node: Node) -> bool:
    return node.form == "number" and node.value != node.value
