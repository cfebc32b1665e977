"""Functions of an agent's own values."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import expit

from socium.errors import listed, suggest
from socium.expressions.compiling import Compiler
from socium.expressions.functions import documented, function
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import (
    OPENING,
    Level,
    Term,
    as_it_was,
    as_number,
    combined,
    is_missing,
)
from socium.tables.columns import fold

_OF_ONE: dict[str, tuple[Callable[[Any], Any], str, str]] = {
    "abs": (np.abs, "the absolute value of {x}", "Without its sign."),
    "sign": (np.sign, "the sign of {x}", "-1, 0 or 1."),
    "floor": (np.floor, "{x} rounded down", "Rounded down."),
    "ceil": (np.ceil, "{x} rounded up", "Rounded up."),
    "sqrt": (np.sqrt, "the square root of {x}", "Missing below 0."),
    "exp": (np.exp, "e to the power of {x}", "e to that power."),
    "log": (
        lambda x: np.log(np.where(x > 0, x, np.nan)),
        "the logarithm of {x}",
        "Natural. Missing unless x is above 0.",
    ),
    "logistic": (
        expit,
        "the probability with log-odds {x}",
        "1 / (1 + exp(-x)), from log-odds to chance.",
    ),
    "sin": (np.sin, "the sine of {x}", "Of radians, as for seasons."),
    "cos": (np.cos, "the cosine of {x}", "Of radians."),
}


def _of_one(work: Callable[[Any], Any]) -> Callable[..., Term]:
    def build(c: Compiler, x: Node) -> Term:
        return combined("number", work, c.number(x))

    return build


def _extreme(work: Callable[[Any, Any], Any], instead: str) -> Callable[..., Term]:
    def build(c: Compiler, *values: Node) -> Term:
        if len(values) < 2:
            raise Mistake(f"this compares two or more values. Over agents, use {instead}(x).")
        return combined("number", lambda *own: reduce(work, own), *map(c.number, values))

    return documented(build, f"Of the values given. Over agents, use {instead}.")


for _name, (_work, _words, _about) in _OF_ONE.items():
    function(_name, "number", _words)(documented(_of_one(_work), _about))
function("min", "number", "the smaller of {values}")(_extreme(np.minimum, "lowest"))
function("max", "number", "the larger of {values}")(_extreme(np.maximum, "highest"))


@function("logsum", "number", "the expected best of the logit utilities {values}")
def _logsum(c: Compiler, *values: Node) -> Term:
    """log(exp(a) + exp(b) + ...), which is what a logit choice is worth. `none` is not on offer."""
    if not values:
        raise Mistake("give the utility of each option.")

    def work(*each: Any) -> Any:
        return reduce(np.logaddexp, (np.where(np.isnan(own), -np.inf, own) for own in each))

    return combined("number", work, *map(c.number, values))


@function("clip", "number", "{x} kept between {low} and {high}")
def _clip(c: Compiler, x: Node, low: Node, high: Node) -> Term:
    """Kept within bounds."""
    return combined("number", np.clip, *map(c.number, (x, low, high)))


@function("round", "number", "{x} rounded")
def _round(c: Compiler, x: Node, decimals: Node | None = None) -> Term:
    """A half goes up."""
    if not decimals:
        return combined("number", rounded, c.number(x))
    return combined(
        "number", lambda v, n: rounded(v * 10.0**n) / 10.0**n, c.number(x), c.number(decimals)
    )


def rounded(values: Any) -> Any:
    return np.floor(values + 0.5)


@function("missing", "yes_no", "{x} is missing")
def _missing(c: Compiler, x: Node) -> Term:
    """Whether it has no value, as with a blank persona field, x / 0, or a mean over nobody."""
    made = c.term(x)
    return combined("yes_no", lambda values: is_missing(made.kind, values), made)


@function("otherwise", None, "{x}, or {instead} where that is missing")
def _otherwise(c: Compiler, x: Node, instead: Node) -> Term:
    """x, with a value for where it is missing."""
    first, second = c.alike([x, instead])

    def work(a: Any, b: Any) -> Any:
        return np.where(is_missing(first.kind, a), b, a)

    return combined(first.kind, work, first, second, options=first.options)


@function("position", "number", "the number of the level of {x}")
def _position(c: Compiler, x: Node) -> Term:
    """A category's place among its levels, from 0. An ordered persona field keeps its order."""
    if (made := c.term(x)).kind != "category":
        raise Mistake("position takes a category.", x)
    return combined("number", lambda codes: np.where(codes < 0, np.nan, codes), made)


@function("lookup", None, "a value that goes by {x}: {table}")
def _lookup(c: Compiler, x: Node, table: Node, default: Node | None = None) -> Term:
    """A value for each level, as in lookup(persona.sex, {'Female': 2, 'Male': 1}). Without a
    default, every level needs one."""
    if table.form != "table" or not table.parts:
        raise Mistake("lookup takes a table, as in {'level': 1, 'other level': 2}.", table)
    made, keys = c.term(x), table.parts[::2]
    if made.kind == "category":
        sought = [_place(key, made.options) for key in keys]
        lacking = [level for n, level in enumerate(made.options) if n not in sought]
        if lacking and not default:
            raise Mistake(f"the table lacks {listed(map(repr, lacking))}. Add them, or a default.")
    elif all(key.form in ("number", "truth") for key in keys):
        made, sought = as_number(made), [float(key.value) for key in keys]
    else:
        raise Mistake("this is a number, so the table's keys must be plain numbers.", x)
    if len(set(sought)) < len(sought):
        raise Mistake("the table has a key twice.", table)
    *values, rest = c.alike([*table.parts[1::2], default or Node("number", np.nan, "none")])
    if not default and all(part.form == "truth" for part in table.parts[1::2]):
        raise Mistake("for a yes or no, write: x in ['level', ...].")

    def work(own: Any, found: Any, *each: Any) -> Any:
        for key, value in zip(sought, each, strict=True):
            found = np.where(own == key, value, found)
        return found

    return combined(rest.kind, work, made, rest, *values, options=rest.options)


def _place(key: Node, options: tuple[str, ...]) -> float:
    written = key.value if key.form in ("text", "name") else key.text
    for spelling in (str, fold):
        if spelling(written) in (levels := [spelling(option) for option in options]):
            return levels.index(spelling(written))
    raise Mistake(f"{written!r} is no level here. {suggest(written, options)}", key)


@function("chose", "yes_no", "{question} includes {option}")
def _chose(c: Compiler, question: Node, option: Node) -> Term:
    """In a survey: whether an option was among those picked or ranked. It may be given by its
    number, from 1."""
    if question.form != "name" or not (made := c.term(question)).options:
        raise Mistake("this takes the id of a question with options.", question)
    is_place = option.form == "number" and option.value in range(1, len(made.options) + 1)
    place = int(option.value - 1 if is_place else _place(option, made.options))
    if made.kind == "category":
        return combined("yes_no", lambda codes: codes == place, made)
    picked = c.scope.named(f"{question.value}: {made.options[place]}", c.depth)
    assert picked
    return picked


@function("before", None, "{x} before this step's updates")
def _before(c: Compiler, x: Node) -> Term:
    """In an update: x as it was when agents decided."""
    made = replace(c, is_paired=False, luck=min(c.luck, Level.AGENT)).term(x, c.expected)
    return as_it_was(made).reading(OPENING)
