"""Giving variables and actions their values. A value that is missing by accident is an error."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from socium.engine.items import Actions, parts
from socium.engine.state import State
from socium.errors import SociumError
from socium.expressions.arithmetic import rounded
from socium.expressions.frame import Frame
from socium.expressions.terms import code_type, is_missing
from socium.scenarios.custom.outline import Slot
from socium.scenarios.custom.program import Program
from socium.scenarios.custom.spec import Action, Variable
from socium.tables.columns import Codes

_LARGEST_WHOLE = 2.0**53
_TYPES = {"yes_no": bool, "number": float}


def started(program: Program, frame: Frame) -> State:
    outline = program.outline
    for name in program.start_order:
        if name in outline.starts:
            frame = changed(program, frame, {name: outline.starts[name]}, np.True_)
        else:
            numbers = program.group(name).of(frame).astype(np.int64)
            frame = frame.after([name], state=frame.state.updated(**{name: numbers}))
    made = frame.state.agents
    return State({n: made[n] for n in outline.sections if n in made}, frame.state.world)


def changed(program: Program, frame: Frame, slots: Mapping[str, Slot], chosen: Any) -> Frame:
    """The values are all worked out first."""
    outline, state = program.outline, frame.state
    agents, world = dict(state.agents), dict(state.world)
    for name, slot in slots.items() if chosen.any() else ():
        variable, kept = outline.variables[name], world if slot.is_world else agents
        is_whole = variable.type == "whole"
        values = _bounded(program.value(slot, frame), slot, variable, is_whole)
        unusable, who = _unusable(slot, values), np.True_ if slot.is_world else chosen
        # Whoever made no decision changes nothing by it.
        actions = program.term(slot).reads & outline.model.actions.keys()
        is_copy = slot.node.form == "name" and slot.node.value in actions
        if actions and not slot.is_world and (is_copy or unusable.any()):
            who = who & (program.acted(frame, actions) | ~(unusable | is_copy))
        texts = (slot, outline.starts[name]) * (not is_whole)
        if any(n.form == "number" and n.value != n.value for s in texts for n in s.node.walk()):
            unusable = np.isinf(values)
        _refuse(slot, unusable & who, frame)
        values = np.where(who, values, kept[name]) if name in kept else values
        dtype: Any = code_type(slot.options) if slot.options else _TYPES[str(slot.kind)]
        shape = () if slot.is_world else len(frame)
        kept[name] = np.broadcast_to(values, shape).astype(np.int64 if is_whole else dtype)
    made = State(agents, world, state.ids, state.founders, state.network)
    return frame.after(slots, state=made)


def decided(program: Program, frame: Frame, places: Codes) -> Actions:
    """By the rule, for the agents at some places. A later action's rule may read an earlier one."""
    outline, found = program.outline, Actions()
    for part in parts(*outline.items):
        slot, action = outline.rules[part.name], outline.model.actions[part.name]
        values = np.broadcast_to(program.value(slot, frame), len(frame))[places]
        values = _bounded(values, slot, action, action.form == "whole")
        _refuse(slot, _unusable(slot, values), frame)
        found[part.name] = 1 - values.astype(np.int64) if slot.kind == "yes_no" else values
        if len(found) < len(outline.items):
            (everyone := part.missing(len(frame)))[places] = found[part.name]
            frame = frame.after([part.name], actions=frame.actions | {part.name: everyone})
    return found


def _bounded(values: Any, slot: Slot, limits: Variable | Action, is_whole: bool) -> Any:
    if slot.kind == "number" and (limits.min is not None or limits.max is not None):
        values = np.clip(values, limits.min, limits.max)
    return np.where(abs(values) < _LARGEST_WHOLE, rounded(values), np.nan) if is_whole else values


def _unusable(slot: Slot, values: Any) -> Any:
    return (
        ~np.isfinite(values) if slot.kind == "number" else is_missing(slot.kind or "yes_no", values)
    )


def _refuse(slot: Slot, unusable: Any, frame: Frame) -> None:
    if np.any(unusable):
        who = f" for {np.count_nonzero(unusable):,} agents" * bool(np.ndim(unusable))
        when = "at the start" if slot.role == "start" else f"at step {frame.scenario._step}"
        raise SociumError(
            f"{slot.place}: `{slot.text[:100]}` is missing or endless{who} {when}. That comes of a "
            "blank persona field, a figure not yet published, a mean over nobody, x / 0, or "
            "runaway growth. Write otherwise(x, VALUE) around that part, or set bounds."
        )
