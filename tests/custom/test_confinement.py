"""No expression reaches Python, a file or the network, or takes time or memory without bound."""

import signal
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from socium.errors import SociumError
from socium.expressions import syntax
from socium.expressions.language import FUNCTIONS
from socium.expressions.wording import Words
from socium.scenarios.custom.situation import Blank

from support.custom import modelled, observed
from support.engine import roster, steps_of

PEOPLE = roster(40, x=[*range(39), None], town=["North", "South"] * 20, flag=[True, False] * 20)
MODEL = {
    "parameters": {"p": 0.5},
    "agents": {"cash": "uniform(0, 9)", "mood": {"options": ["up", "down"], "start": "up"}},
    "network": {"degree": 4},
    "groups": {"house": {"size": 3}},
}
_REACHING = ("open", "exec", "import", "os.", "subprocess.", "socket.", "ctypes.", "pickle.")
_heard = []
sys.addaudithook(lambda event, _: _heard and event.startswith(_REACHING) and _heard.append(event))


@contextmanager
def confined():
    """The interpreter itself reports any use of a file, a process, a socket, an import or exec."""
    _heard.append("listening")
    tracemalloc.start()
    # Both limits are a hundred times what any takes, so only growth without bound can fail.
    signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("It does not end."))
    signal.setitimer(signal.ITIMER_VIRTUAL, 10)
    try:
        yield
    finally:
        events, peak = _heard[1:], tracemalloc.get_traced_memory()[1]
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        _heard.clear()
        tracemalloc.stop()
    assert not events and peak < 50e6


def tried(text):
    """Its values, or None if it was refused in words."""
    with confined():
        try:
            values = observed(text, PEOPLE, **MODEL)[0]
        except SociumError:
            return None
        assert Words()(syntax.read(text))
    assert np.asarray(values).dtype.kind in "bif" and np.shape(values) in ((), (40,))
    return values


@pytest.fixture(autouse=True, scope="module")
def _imported():
    observed(
        "mean(persona.x, among=neighbours) + median(cash, among=persona.town)", PEOPLE, **MODEL
    )


EXTREMES = [
    "0",
    "1",
    "-1",
    "0.5",
    "1e-300",
    "1e300",
    "9 ** 9 ** 9",
    "1e6",
    "999999.5",
    "1e15",
    "none",
]
NUMBERS = st.sampled_from([*EXTREMES, "p", "cash", "persona.x", "step"])
ATOMS = NUMBERS | st.sampled_from(
    ["true", "mood", "up", "'up'", "persona.town", "'North'", "persona.flag", "house", "[]", "{}"]
)
AMONG = st.sampled_from(["neighbours", "house", "everyone", "persona.town", "cash", "persona.flag"])


def calls(inner):
    def call(name):
        takes = FUNCTIONS[name].signature.parameters.values()
        given = [inner for own in takes if own.default is own.empty and own.kind < own.KEYWORD_ONLY]
        named = {
            own.name: AMONG if own.name == "among" else inner
            for own in takes
            if own.kind is own.KEYWORD_ONLY
        }
        if name in ("choose", "logit", "best"):
            named = {"up": inner, "down": inner, "among": AMONG}
        named |= {"others": st.just("true")} if "others" in named else {}
        return st.builds(
            lambda some, more: f"{name}({', '.join([*some, *map('='.join, more.items())])})",
            st.tuples(*given, *[inner] * (name in ("min", "max", "logsum"))),
            st.fixed_dictionaries({}, optional=named),
        )

    return st.sampled_from(sorted(FUNCTIONS)).flatmap(call)


SIGNS = st.sampled_from(["+", "-", "*", "/", "**", "%", "<", "==", "!=", "and", "or"])
EXPRESSIONS = st.recursive(
    NUMBERS | ATOMS,
    lambda inner: st.one_of(
        calls(inner),
        calls(inner),
        st.builds("({} {} {})".format, inner, SIGNS, inner),
        st.builds("({} if {} > 0 else {})".format, inner, inner, inner),
        st.builds("({} in [{}, {}])".format, inner, inner, inner),
        st.builds("lookup({0}, {{{1}: {2}}}, {2})".format, inner, ATOMS, inner),
    ),
    max_leaves=8,
)
PYTHON = [
    "__import__('os')", "open('x')", "exec('1')", "eval", "().__class__", "cash.__class__", ".real",
    "persona.__dict__", "persona['__class__']", "signal.__init__", "lambda: 1", "[x for x in cash]",
    "f'{cash}'", "(y := 1)", "cash[0]", "*cash", "**p", "await p", "b'x'", "1j", "...", "'a' * 9",
    "(", ")", ",", "=", " ", "\n", "#", "\\", "'", "1 << 99", "abs", "@", "yield", "{", "}", ":",
]  # fmt: skip


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_any_expression_gives_plain_values_or_a_refusal(text):
    tried(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PYTHON) | ATOMS | st.text(max_size=3), max_size=6).map("".join))
@example("\ud800")
def test_any_text_gives_plain_values_or_a_refusal(text):
    tried(text)


@pytest.mark.parametrize("text", PYTHON)
def test_python_is_refused(text):
    assert tried(text) is None and tried(f"abs({text})") is None


@pytest.mark.parametrize("name", ["poisson", "binomial", "beta", "gamma", "integer", "round"])
def test_extreme_arguments_end_quickly(name):
    for first in EXTREMES:
        for second in [f", {own}" for own in EXTREMES] if name != "poisson" else [""]:
            assert tried(f"{name}({first}{second})") is not None


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_no_argument_is_worked_out_twice(name):
    """Or thirty levels would take a billion times as long."""
    takes = FUNCTIONS[name].signature.parameters.values()
    for form in ("{}", "{} > 0"):
        given = {own.name: form.format(1) for own in takes if own.default is own.empty}
        given = {"a": "1", "b": "2"} if "options" in given else given
        for about in ({}, {"among": "house"}, {"among": "neighbours"}, {"each": "house"}):
            for hole in {*given, *(own.name for own in takes), "among"} - {"options"}:
                text = "house"
                for _ in range(28):
                    each = given | about | {hole: form.format(text)}
                    named = (v if n == "values" else f"{n}={v}" for n, v in each.items())
                    text = f"{name}({', '.join(named)}{', 1' * (hole == 'values')})"
                tried(text)


@pytest.mark.parametrize(
    "shape", ["(0 < {} < 1)", "({} in [1, 2, 3])", "-{}", "lookup({}, {{1: 2, 3: 4}}, 0)"]
)
def test_nesting_costs_its_length_and_is_refused_past_the_limit(shape):
    def nested(depth):
        return shape.format(nested(depth - 1)) if depth else "cash"

    assert tried(nested(syntax.MOST_DEPTH - 5)) is not None
    assert tried(nested(syntax.MOST_DEPTH + 1)) is None


@pytest.mark.parametrize(
    "text", ["(" * 999 + "1" + ")" * 999, "-" * 1999 + "1", "1+" * 10**6, "9" * 1999]
)
def test_a_text_too_deep_or_long_is_refused(text):
    assert tried(text) is None


def test_formulas_that_double_are_worked_out_once_and_long_chains_are_refused():
    def doubling(count):
        formulas = {"f0": "1"} | {f"f{n + 1}": f"f{n} + f{n}" for n in range(count)}
        return observed(f"f{count}", PEOPLE, formulas=formulas)[0]

    with confined():
        assert doubling(35) == 2**35
        with pytest.raises(SociumError, match="nested more than"):
            doubling(99)


def test_a_model_has_a_bounded_size_and_so_have_the_pairs_that_it_makes():
    wide = f"min({', '.join(['1'] * 600)})"
    with pytest.raises(SociumError, match="the limit is 10,000"):
        modelled({"formulas": {f"f{n}": wide for n in range(20)}}, 5)
    model = {"groups": {"half": {"count": 2}}, "measures": {"m": "sum(own(1), among=half)"}}
    with confined(), pytest.raises(SociumError, match=r"measures.m.of: .* 200,000,000 pairs"):
        steps_of(modelled(model, 20_000))


@pytest.mark.parametrize("say", ["{cash.__class__}", "{cash!r}", "{cash:>999999999}", "{0[0]}"])
def test_a_sentence_is_no_format_string(say):
    with pytest.raises(SociumError, match=r"situation\.0\.say"):
        modelled(MODEL | {"situation": [say]}, PEOPLE)


@given(st.floats(), st.sampled_from(["", ".0%", ",.2f", "d", ",", "%"]))
def test_any_number_can_be_said(value, form):
    assert 0 < len(Blank("x", form).filled(value)) < 450
