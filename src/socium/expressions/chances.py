"""Draws. Each is one keyed uniform draw put through an inverse distribution function, so a small
change to a parameter makes a small change to the outcome.

An impossible argument, such as a negative spread, gives a missing value.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from socium.expressions.circles import luck
from socium.expressions.compiling import Compiler
from socium.expressions.functions import documented, function
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import Term, combined

LARGE = 1e6
"""Beyond it a count is drawn from its normal approximation, and a shape is refused."""
_ZERO, _ONE = Node("number", 0.0, "0"), Node("number", 1.0, "1")


def _drawn(c: Compiler, among: Node | None, work: Callable[..., Any], *given: Node) -> Term:
    return combined("number", work, luck(c, among), *map(c.number, given))


def _if(valid: Any, values: Any) -> Any:
    return np.where(valid, values, np.nan)


@function("chance", "yes_no", "a draw with probability {p} comes up")
def _chance(c: Compiler, p: Node, *, among: Node | None = None) -> Term:
    """Yes with probability p. Every draw is new at each step and for each agent, unless `among`
    names a group, or everyone, who share one. Inside among=neighbours, each link has its own."""
    return combined("yes_no", np.less, luck(c, among), c.number(p))


@function("uniform", "number", "a uniform draw from {low} to {high}")
def _uniform(
    c: Compiler, low: Node = _ZERO, high: Node = _ONE, *, among: Node | None = None
) -> Term:
    """Evenly between two bounds, by default 0 and 1."""
    if low is not _ZERO and high is _ONE:
        raise Mistake("give both bounds, as in uniform(0, 10).")
    return _drawn(c, among, lambda u, a, b: a + u * (b - a), low, high)


@function("integer", "number", "a random whole number from {low} to {high}")
def _integer(c: Compiler, low: Node, high: Node, *, among: Node | None = None) -> Term:
    """A whole number, both bounds included."""

    def work(u: Any, a: Any, b: Any) -> Any:
        a, b = np.ceil(a), np.floor(b)
        return _if(a <= b, a + np.floor(u * (b - a + 1)))

    return _drawn(c, among, work, low, high)


@function("normal", "number", "a normal draw with mean {mean} and deviation {sd}")
def _normal(c: Compiler, mean: Node = _ZERO, sd: Node = _ONE, *, among: Node | None = None) -> Term:
    """By default with mean 0 and deviation 1."""
    return _drawn(c, among, lambda u, m, s: _if(s >= 0, m + s * special.ndtri(u)), mean, sd)


@function("lognormal", "number", "a lognormal draw with median {median} and log-deviation {spread}")
def _lognormal(c: Compiler, median: Node, spread: Node, *, among: Node | None = None) -> Term:
    """Skewed, as incomes are. It takes the median itself, not its logarithm, and the deviation
    of the logarithm."""

    def work(u: Any, m: Any, s: Any) -> Any:
        return _if((m > 0) & (s >= 0), m * np.exp(s * special.ndtri(u)))

    return _drawn(c, among, work, median, spread)


@function("exponential", "number", "an exponential draw with mean {mean}")
def _exponential(c: Compiler, mean: Node, *, among: Node | None = None) -> Term:
    """A waiting time."""
    return _drawn(c, among, lambda u, m: _if(m >= 0, -m * np.log1p(-u)), mean)


@function("gumbel", "number", "a standard Gumbel draw")
def _gumbel(c: Compiler, *, among: Node | None = None) -> Term:
    """The taste that a logit choice adds to each utility."""
    return _drawn(c, among, lambda u: _noisy(0, u))


def _shape(value: Any) -> Any:
    return _if((value >= 1 / LARGE) & (value <= LARGE), value)


@function("beta", "number", "a draw from the beta distribution with shapes {a} and {b}")
def _beta(c: Compiler, a: Node, b: Node, *, among: Node | None = None) -> Term:
    """Between 0 and 1, with the mean a / (a + b)."""
    return _drawn(c, among, lambda u, x, y: special.betaincinv(_shape(x), _shape(y), u), a, b)


@function("gamma", "number", "a gamma draw with shape {shape} and scale {scale}")
def _gamma(c: Compiler, shape: Node, scale: Node, *, among: Node | None = None) -> Term:
    """Positive, with the mean shape * scale."""

    def work(u: Any, k: Any, s: Any) -> Any:
        return _if(s >= 0, s * special.gammaincinv(_shape(k), u))

    return _drawn(c, among, work, shape, scale)


def _counted(u: Any, mean: Any, sd: Any, most: Any, below: Callable[[Any], Any]) -> Any:
    """The least count whose cumulative chance reaches u, by halving a range of bounded width."""
    is_exact = sd**2 <= LARGE
    centre, reach = np.where(is_exact, mean, 0), np.where(is_exact, 9 * sd + 20, 0)
    low, high = np.floor(np.maximum(centre - reach, 0)), np.ceil(np.minimum(centre + reach, most))
    for _ in range(int(np.max(reach, initial=0) * 2 + 2).bit_length()):
        middle = np.floor((low + high) / 2)
        is_short = below(middle) < u
        low, high = np.where(is_short, middle + 1, low), np.where(is_short, high, middle)
    rough = np.clip(np.round(mean + sd * special.ndtri(u)), 0, most)
    return np.where(is_exact, high, rough)


@function("poisson", "number", "a Poisson draw with mean {mean}")
def _poisson(c: Compiler, mean: Node, *, among: Node | None = None) -> Term:
    """A count of independent events."""

    def work(u: Any, m: Any) -> Any:
        small = _if(m <= LARGE, m)
        return _counted(u, m, np.sqrt(m), np.inf, lambda k: special.pdtr(k, small))

    return _drawn(c, among, work, mean)


@function("binomial", "number", "the successes in {n} draws with the chance {p}")
def _binomial(c: Compiler, n: Node, p: Node, *, among: Node | None = None) -> Term:
    """How many of n tries succeed."""

    def work(u: Any, tries: Any, chance: Any) -> Any:
        tries, chance = _if((tries >= 0) & (tries < 2**53), np.floor(tries)), np.clip(chance, 0, 1)
        variance = tries * chance * (1 - chance)
        small = _if(variance <= LARGE, tries)

        def below(k: Any) -> Any:
            return np.where(k >= small, 1, special.betaincc(k + 1, small - k, chance))

        return _counted(u, tries * chance, np.sqrt(variance), tries, below)

    return _drawn(c, among, work, n, p)


def _chooser(score: Callable[[Any], Any], is_drawn: bool) -> Callable[..., Term]:
    def build(c: Compiler, table: Node | None = None, /, **options: Node) -> Term:
        among = options.pop("among", None)
        if table and (table.form != "table" or options):
            raise Mistake("write each option as car=1, or all in a table: {'by car': 1, ...}.")
        keys = table.parts[::2] if table else [Node("text", name, name) for name in options]
        given = table.parts[1::2] if table else [*options.values()]
        outcomes = _outcomes(c, keys)
        scores = [combined("number", score, c.number(node)) for node in given]
        if is_drawn:
            # Gumbel noise is keyed by the option, so nobody leaves one that gains on all others.
            key = c.purpose()
            scores = [
                combined("number", _noisy, own, luck(c, among, f"{key} {name}"))
                for own, name in zip(scores, outcomes, strict=True)
            ]
        values, names = (
            np.array([*outcomes.values(), np.nan]),
            [*outcomes] * (keys[0].form != "number"),
        )

        def work(*each: Any) -> Any:
            found = reduce(_better, enumerate(each), (np.int64(-1), -np.inf))[0]
            return found if names else values[found]

        return combined("category" if names else "number", work, *scores, options=names)

    return build


def _outcomes(c: Compiler, keys: Any) -> Mapping[str, float]:
    if keys and all(key.form == "number" for key in keys):
        found = {repr(key.value): key.value for key in keys}
    elif keys and all(key.form in ("text", "name") for key in keys):
        named = (c.term(Node("text", key.value, key.text), c.expected) for key in keys)
        found = {own.options[0]: np.nan for own in named}
    else:
        raise Mistake("give options that are all names or all numbers, each with its value.")
    if len(found) < len(keys):
        raise Mistake("an option is given twice.")
    return found


def _noisy(score: Any, u: Any) -> Any:
    return score - np.log(-np.log(u))


def _better(best: tuple[Any, Any], rival: tuple[int, Any]) -> tuple[Any, Any]:
    wins = rival[1] > best[1]
    return np.where(wins, rival[0], best[0]), np.where(wins, rival[1], best[1])


function("choose", None, "a draw with the weights {options}")(
    documented(
        _chooser(np.log, True),
        "An option, in proportion to weights: choose(car=0.6, bus=0.4), or choose({'by car': 3, "
        "'on foot': 1}). Keys may be numbers.",
    )
)
function("logit", None, "a logit draw with the utilities {options}")(
    documented(
        _chooser(np.asarray, True),
        "An option, in proportion to exp(utility). One whose utility is `none` is not on offer.",
    )
)
function("best", None, "the option with the highest score, which is {options}")(
    documented(
        _chooser(np.asarray, False), "The option with the highest value; of ties, the first."
    )
)
