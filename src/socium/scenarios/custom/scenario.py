"""The scenario that carries out a model from a spec."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar
from weakref import WeakKeyDictionary, proxy

import numpy as np
from pydantic import RootModel

from socium.engine.draws import Draws
from socium.engine.items import Actions, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, Scenario, View
from socium.engine.state import Mask, State
from socium.errors import SociumError
from socium.expressions import recall
from socium.expressions.frame import Frame
from socium.expressions.terms import Level
from socium.population.roster import Roster
from socium.scenarios.custom import account, changing, outside
from socium.scenarios.custom.outline import Outline, Slot
from socium.scenarios.custom.program import Program
from socium.scenarios.custom.situation import Blank, filled
from socium.scenarios.custom.spec import Changes, CustomParams, Figure
from socium.schema import Section, parse
from socium.stats.keyed import Floats
from socium.tables.columns import places_in


class Custom(Scenario[CustomParams]):
    """Each model has a subclass, from `scenario_of`."""

    Params = CustomParams
    outline: ClassVar[Outline]
    _programs: ClassVar["WeakKeyDictionary[Roster, dict[outside.Offered, Program]]"]
    _opening: Frame | None = None
    """Kept so that the rule and the updates work out nothing twice."""
    _each: tuple[State, Actions, dict[str, Any]] | None = None

    @cached_property
    def program(self) -> Program:
        programs = self._programs.setdefault(self.roster, {})
        if (signals := outside.offered(self._briefing)) not in programs:
            programs[signals] = Program(self.outline, proxy(self.roster), signals)
        return programs[signals]

    @classmethod
    def _with_settings(cls, params: Section, settings: Mapping[str, Any]) -> Section:
        assert isinstance(params, CustomParams)
        given = parse(RootModel[dict[str, Figure]], settings, "set").root
        for name, value in given.items():
            if isinstance(value, bool) != isinstance(params.parameters[name], bool):
                wanted = "a number" if isinstance(value, bool) else "true or false"
                raise SociumError(f"set.{name}: this parameter takes {wanted}.")
        return params.model_copy(update={"parameters": params.parameters | given})

    def items(self) -> list[Item]:
        return self.outline.items

    def measures(self) -> list[Measure]:
        return self.outline.measures

    def _founded(self, blank: State, draws: Draws) -> State:
        return changing.started(self.program, self._frame(blank, draws))

    def acting(self, state: State, draws: Draws) -> Mask | None:
        if not self.outline.items:
            return np.zeros(len(state), bool)
        if not (slot := self.outline.acting):
            return None
        return np.broadcast_to(self.program.value(slot, self._opened(state, draws)), len(state))

    def observe(self, state: State, draws: Draws) -> View:
        frame = self._opened(state, draws)
        return {name: self._seen(name, slot, frame) for name, slot in self.outline.view.items()}

    def describe(self, view: View, say: Say) -> list[str]:
        model, slots = self.outline.model, self.outline.view

        def fill(blank: Blank) -> str:
            value = view[blank.expression]
            if options := self.program.term(slots[blank.expression]).options:
                value = say(options[value]) if value >= 0 else None
            return blank.filled(value)

        if model.situation:
            told = (own for own in model.situation if not own.when or view[f"when {own.when}"])
            return [filled(own.say, fill) for own in told]
        return [f"{account.heading(model, name)}: {fill(Blank(name))}." for name in model.observes]

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        opening = self._opening = self._opened(state, draws).after(actions, actions=actions)
        frame = opening.after((), opening=opening)
        for update in self.outline.updates:
            chosen = self.program.value(update.when, frame) if update.when else np.True_
            frame = changing.changed(self.program, frame, update.values, chosen)
        seen = {own.text: self.program.value(own, opening) for own in self.outline.seen_by_measures}
        return recall.recorded(recall.with_seen(frame.state, seen), self.outline.recalled)

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        whole, everyones, chosen = state.part_of or (state, actions, None)
        frame = self._frame(
            whole, Draws(0, 0, 0), actions=everyones, subgroup=chosen, has_ended=True
        )
        found, places = {}, None if chosen is None else np.flatnonzero(chosen)
        for name, (slot, where) in self.outline.tallies.items():
            counted: Any = self.program.value(where, frame) if where else np.True_
            if (level := self.program.term(slot).level) is Level.AGENT:
                values = self._of_each(name, slot, frame)
            elif np.ndim(counted) and level is Level.WORLD:
                among = counted if chosen is None else counted & chosen
                counted, values = np.True_, self.program.value(slot, replace(frame, subgroup=among))
            else:
                values = self.program.value(slot, frame)
            if places is not None:
                counted, values = (v.take(places) if np.ndim(v) else v for v in (counted, values))
            is_each = np.ndim(values) and not where
            found[name] = values if is_each else np.where(counted, values, np.nan)
        return found

    def change(self, state: State, chosen: Mask, draws: Draws, /, **values: str) -> State:
        """Give variables new values, for the chosen agents or for the world."""
        slots = self.outline.setting(values, "args", "change")
        return changing.changed(self.program, self._frame(state, draws), slots, chosen).state

    change.arguments = Changes  # type: ignore[attr-defined]

    def _rule(self, view: View, draws: Draws) -> Actions:
        """It reads the moment that `observe` was last given, and so can look at other agents."""
        frame = self._opening
        assert frame is not None
        ids = frame.state.ids
        in_order = isinstance(frame.by_id, slice)
        places = np.searchsorted(ids, draws.ids) if in_order else places_in(ids, draws.ids)
        return changing.decided(self.program, frame, places)

    def _explain(self, view: View, say: Say) -> str:
        return account.rule_told(self.outline, self.params.parameters)

    def _reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        assert self.outline.reward
        frame = self._frame(state, draws, actions=actions, opening=self._opening, has_ended=True)
        gains = np.broadcast_to(self.program.value(self.outline.reward, frame), len(state))
        return np.where(np.isfinite(gains), gains, 0)

    def _of_each(self, name: str, slot: Slot, frame: Frame) -> Any:
        """A measure's value for each agent, which all subgroups of one state share."""
        # Truth values are quicker than 0 and 1 to pick from and to average, and give the same mean.
        if self.program.term(plain := replace(slot, kind=None)).kind == "yes_no":
            slot = plain
        if frame.subgroup is None:
            return self.program.value(slot, frame)
        if not (self._each and self._each[0] is frame.state and self._each[1] is frame.actions):
            self._each = frame.state, frame.actions, {}
        if name not in (known := self._each[2]):
            known[name] = self.program.value(slot, replace(frame, subgroup=None))
        return known[name]

    def _seen(self, name: str, slot: Slot, frame: Frame) -> Any:
        if self.outline.sections.get(name) != "observes":
            return self.program.value(slot, frame)
        program = self.program
        return frame.kept(name, program.term(slot).reads, lambda: program.value(slot, frame))

    def _frame(self, state: State, draws: Draws, **more: Any) -> Frame:
        # A strong reference would form a circle, and keep each step's arrays until a collection.
        return Frame(proxy(self), self.params.parameters, state, draws, **more)

    def _opened(self, state: State, draws: Draws) -> Frame:
        if self._opening is None or self._opening.state is not state:
            self._opening = self._frame(state, draws)
        return self._opening


def scenario_of(model: CustomParams) -> type[Custom]:
    """Models that differ only in their parameters' values share a class."""
    kinds = {name: False if isinstance(v, bool) else 0 for name, v in model.parameters.items()}
    return _subclass(model.model_copy(update={"parameters": kinds}).model_dump_json())


@lru_cache(64)
def _subclass(written: str) -> type[Custom]:
    outline = Outline(CustomParams.model_validate_json(written))
    model, has_rule = outline.model, len(outline.rules) == len(outline.items)
    elsewhere = outline.names_in("seen", "update", "measure", "reward")
    ruling = outline.names_in("rule")
    parts = {
        "outline": outline,
        "_programs": WeakKeyDictionary(),
        "changeable": tuple(name for name in model.parameters if name in elsewhere | ruling),
        "rule_only": tuple(name for name in model.parameters if name in ruling - elsewhere),
        "labels": {n: own for n in (*model.agents, *outline.owners) if (own := outline.options(n))},
    }
    optional = {"rule": has_rule, "explain": bool(outline.rules), "reward": bool(outline.reward)}
    parts |= {name: getattr(Custom, f"_{name}") for name, given in optional.items() if given}
    return type("Custom", (Custom,), parts)
