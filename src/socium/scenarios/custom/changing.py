"""Giving variables and actions their values. A value that is missing by accident is an error.

The world holds a group's variable with one value for each group, and each member has a copy.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from socium.engine.items import Actions, parts
from socium.engine.state import Columns, State
from socium.errors import SociumError
from socium.expressions import recall
from socium.expressions.arithmetic import rounded
from socium.expressions.frame import Frame
from socium.expressions.terms import is_missing
from socium.scenarios.custom.outline import Slot
from socium.scenarios.custom.program import Program
from socium.scenarios.custom.spec import Action, Variable
from socium.tables.columns import Codes, code_type

_LARGEST_WHOLE = 2.0**53
_TYPES = {"yes_no": bool, "number": float}
_MEMBERSHIP = Variable(start="0", type="whole")


def started(program: Program, frame: Frame) -> State:
    outline = program.outline
    for name in program.start_order:
        if name in outline.starts:
            frame = changed(program, frame, {name: outline.starts[name]}, np.True_)
        else:
            numbers = program.group(name).of(frame).astype(np.int64)
            frame = frame.after([name], state=frame.state.updated(**{name: numbers}))
    made = frame.state.agents
    in_order = replace(frame.state, agents={n: made[n] for n in outline.sections if n in made})
    return recall.recorded(in_order, outline.recalled)


def changed(program: Program, frame: Frame, slots: Mapping[str, Slot], chosen: Any) -> Frame:
    """The values are all worked out first."""
    outline, state = program.outline, frame.state
    agents, world, touched = dict(state.agents), dict(state.world), set(slots)
    for name, slot in slots.items() if chosen.any() else ():
        values, who = _assigned(program, frame, name, np.True_ if slot.is_world else chosen, slot)
        dtype: Any = code_type(slot.options) if slot.options else _TYPES[str(slot.kind)]
        dtype = np.int64 if outline.variables.get(name, _MEMBERSHIP).type == "whole" else dtype
        if group := outline.owners.get(name):
            world[_key(name)] = _by_group(frame, name, slot, values, who, dtype)
            touched.add(group)
            continue
        kept, shape = (world, ()) if slot.is_world else (agents, len(frame))
        values = np.where(who, values, kept[name]) if name in kept else values
        kept[name] = np.broadcast_to(values, shape).astype(dtype)
    for name, group in outline.owners.items():
        if group in touched and _key(name) in world:
            agents[name] = _copied(world[_key(name)], agents, group, slots.get(group))
            touched.add(name)
    return frame.after(touched, state=replace(state, agents=agents, world=world))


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


def _assigned(program: Program, frame: Frame, name: str, who: Any, slot: Slot) -> tuple[Any, Any]:
    """The new values, and who gets them."""
    outline = program.outline
    variable = outline.variables.get(name, _MEMBERSHIP)
    values = _bounded(program.value(slot, frame), slot, variable, variable.type == "whole")
    unusable = _unusable(slot, values)
    # Whoever made no decision changes nothing by it.
    actions = program.term(slot).reads & outline.model.actions.keys()
    is_copy = slot.node.form == "name" and slot.node.value in actions
    if actions and not slot.is_world and (is_copy or unusable.any()):
        who = who & (program.acted(frame, actions) | ~(unusable | is_copy))
    if variable.type != "whole" and (slot.has_none or outline.starts[name].has_none):
        unusable = np.isinf(values)
    _refuse(slot, unusable & who, frame)
    return values, who


def _key(name: str) -> str:
    return f"(by group) {name}"


def _by_group(frame: Frame, name: str, slot: Slot, values: Any, who: Any, dtype: Any) -> Any:
    """A group takes the value if any of its members is chosen."""
    numbers, who = frame.state[str(slot.group)], np.broadcast_to(who, len(frame))
    before = frame.state.world.get(_key(name), np.zeros(numbers.max(initial=0) + 1, dtype))
    numbers, values = numbers[who], np.broadcast_to(values, len(frame))[who].astype(dtype)
    (table := before.copy())[numbers] = values
    if not np.array_equal(table[numbers], values, equal_nan=True):
        raise SociumError(
            f"{slot.place}: each {slot.group} has one value of {name}, and `{slot.text[:100]}` "
            f"differs between its members. Sum them up, as with sum(x, among={slot.group})."
        )
    return table


def _copied(table: Any, agents: Columns, group: str, move: Slot | None) -> Any:
    numbers = agents[group]
    if move and ((numbers < 0) | (numbers >= len(table))).any():
        raise SociumError(
            f"{move.place}: each {group} has a number from 0 to {len(table) - 1}, and this gives "
            f"another. For that of another agent, write someone({group})."
        )
    return table[numbers]


def _bounded(values: Any, slot: Slot, limits: Variable | Action, is_whole: bool) -> Any:
    if slot.kind == "number" and (limits.min is not None or limits.max is not None):
        values = np.clip(values, limits.min, limits.max)
    return np.where(abs(values) < _LARGEST_WHOLE, rounded(values), np.nan) if is_whole else values


def _unusable(slot: Slot, values: Any) -> Any:
    if slot.kind == "number":
        return ~np.isfinite(values)
    return is_missing(slot.kind or "yes_no", values)


def _refuse(slot: Slot, unusable: Any, frame: Frame) -> None:
    if np.any(unusable):
        who = f" for {np.count_nonzero(unusable):,} agents" * bool(np.ndim(unusable))
        when = "at the start" if slot.role == "start" else f"at step {frame.scenario._step}"
        raise SociumError(
            f"{slot.place}: `{slot.text[:100]}` is missing or endless{who} {when}. That comes of a "
            "blank persona field, a figure not yet published, a mean over nobody, x / 0, or "
            "runaway growth. Write otherwise(x, VALUE) around that part, or set bounds."
        )
