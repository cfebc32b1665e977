"""What the state keeps of earlier moments: variables at past steps, and what agents observed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from socium.engine.state import State
from socium.expressions.compiling import Compiler
from socium.expressions.frame import Frame
from socium.expressions.functions import FUNCTIONS, function
from socium.expressions.syntax import Mistake, Node
from socium.expressions.terms import OBSERVED, PAST, Level, Term, as_it_was, built

MOST_STEPS = 60


def _key(name: str) -> str:
    return f"(past) {name}"


def reach(nodes: Iterable[Node]) -> dict[str, int]:
    """How far back each name is read. A call that is amiss is reported when it is compiled."""
    found: dict[str, int] = {}
    for call in (n for n in nodes if n.form == "call" and n.value in ("lag", "recent")):
        given = dict(zip(FUNCTIONS[call.value].signature.parameters, call.parts, strict=False))
        x, steps = map((given | dict(call.named)).get, ("x", "steps"))
        if x and steps and x.form == "name" and _is_span(steps):
            found[x.value] = max(found.get(x.value, 0), int(steps.value))
    return found


def recorded(state: State, spans: dict[str, int]) -> State:
    """The world holds each one's values by id, the latest first. The start fills them all."""
    kept = {}
    for name, span in spans.items():
        now = state.world[name] if name in state.world else _by_id(state, state[name])
        earlier = state.world.get(_key(name), np.broadcast_to(now, (span, *now.shape)))
        kept[_key(name)] = np.concatenate([now[None], earlier[:span]])
    return state.with_world(**kept)


def as_seen(name: str, term: Term) -> Term:
    """When agents decided. A measure has only the state, which `with_seen` has put it in."""
    then = as_it_was(term)

    def of(frame: Frame) -> Any:
        if frame.opening is not None or not frame.has_ended:
            return then.of(frame)
        if (kept := frame.state.world.get(f"(seen) {name}")) is None:  # No step has been taken.
            return then.of(frame)
        return kept if term.level is Level.WORLD else kept[frame.state.ids]

    return replace(then, of=of, reads=frozenset([OBSERVED]))


def with_seen(state: State, seen: Mapping[str, Any]) -> State:
    kept = {f"(seen) {n}": _by_id(state, own) if np.ndim(own) else own for n, own in seen.items()}
    return state.with_world(**kept)


def _by_id(state: State, values: Any) -> Any:
    (found := np.zeros(state.founders, values.dtype))[state.ids] = values
    return found


def _is_span(steps: Node) -> bool:
    return steps.form == "number" and steps.value in range(1, MOST_STEPS + 1)


def _variable(c: Compiler, x: Node, steps: Node) -> Term:
    made = c.term(x)
    if x.form != "name" or not c.scope.is_variable(x.value):
        raise Mistake("only a variable has a past. Keep this in one, by an update.", x)
    if not _is_span(steps):
        raise Mistake(f"write the steps as a plain whole number, from 1 to {MOST_STEPS}.", steps)
    return made


def _rows(frame: Frame, name: str, first: int, count: int) -> Any:
    rows = frame.state.world[_key(name)][first + frame.has_ended :][:count]
    return rows if rows.ndim == 1 else rows[:, frame.state.ids]


@function("lag", None, "{x} as it ended {steps} steps ago")
def _lag(c: Compiler, x: Node, steps: Node) -> Term:
    """A variable at the end of the step that many before this one, or else at the start."""
    made = _variable(c, x, steps)

    def of(frame: Frame) -> Any:
        values = _rows(frame, x.value, int(steps.value) - 1, 1)[0]
        return values.astype(float) if made.kind == "number" else values

    return built(made.kind, made.level, of, [made], made.options).reading(PAST)


@function("recent", "number", "the mean of {x} over the {steps} steps before this one")
def _recent(c: Compiler, x: Node, steps: Node) -> Term:
    """A variable's mean over that many steps before this one, or over those so far. At step 0 it
    is its start."""
    made = _variable(c, x, steps)
    c.number(x)

    def of(frame: Frame) -> Any:
        count = min(int(steps.value), max(frame.scenario._step, 1))
        return sum(_rows(frame, x.value, 0, count).astype(float)) / count

    return built("number", made.level, of, [made]).reading(PAST)
