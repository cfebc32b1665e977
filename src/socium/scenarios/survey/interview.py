"""Taking agents through a questionnaire, in as few waves as its logic allows."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from socium.behaviors.contexts import trait
from socium.behaviors.perception import Worded, answers, doing
from socium.behaviors.turns import Turn
from socium.behaviors.wording import Wording
from socium.engine.items import Choice, Item, parts
from socium.expressions.frame import Frame
from socium.scenarios.survey.piping import filled
from socium.scenarios.survey.routing import PERSONA, Route
from socium.scenarios.survey.spec import SurveyParams
from socium.tables.columns import Codes, encode

Trail = tuple[tuple[str, str], ...]
"""An agent's answers so far that may be recalled: each item's name, and its line."""


class Interview:
    """The frame's actions are filled in by whoever asks, between one wave and the next."""

    def __init__(
        self, params: SurveyParams, routes: Sequence[Route], frame: Frame, wording: Wording
    ) -> None:
        self.params, self.routes, self.frame, self.wording = params, routes, frame, wording
        self._latest = len(routes) if params.recall == "all" else params.recall
        self._named = {name for route in routes for name in route.recalls}
        self._trails = Worded[Trail]([()], np.zeros(len(frame), np.int64))

    def waves(self, of_all: bool) -> Iterator[list[Turn]]:
        """`of_all` asks everyone everything."""
        for due in self._in_turn() if self._latest else self._by_need():
            asked = [
                (
                    route,
                    agents
                    if of_all or route.is_for_all
                    else agents[route.asks(self.frame)[agents]],
                )
                for route, agents in due
            ]
            turns = [
                turn
                for route, agents in asked
                if len(agents)
                for turn in self._turns(route, agents)
            ]
            yield turns
            for turn in turns:
                if self._latest or turn.item.name in self._named:
                    self._remember(turn)

    def _by_need(self) -> Iterator[list[tuple[Route, Codes]]]:
        """With no recall, order tells nothing, so a question waits only for what it reads."""
        waves, everyone = dict[str, int](), np.arange(len(self.frame))
        for route in self.routes:
            waves[route.item.name] = 1 + max((waves.get(n, -1) for n in route.reads), default=-1)
        for wave in range(max(waves.values()) + 1):
            yield [(route, everyone) for route in self.routes if waves[route.item.name] == wave]

    def _in_turn(self) -> Iterator[list[tuple[Route, Codes]]]:
        places, index = self._places(), {route.item.name: route for route in self.routes}
        for turn in range(len(self.routes)):
            due = (name for name, own in places.items() if np.any(own == turn))
            yield [
                (
                    index[name],
                    np.flatnonzero(np.broadcast_to(places[name] == turn, len(self.frame))),
                )
                for name in due
            ]

    def _places(self) -> dict[str, Codes]:
        """Each item's place in each agent's order, or in everyone's."""
        places = {route.item.name: np.array([n]) for n, route in enumerate(self.routes)}
        written = {name: int(own[0]) for name, own in places.items()}
        for run in self.params.shuffled():
            luck = [self.frame.draws.uniform(f"order {len(run)} {len(u)} {u[0]}") for u in run]
            for unit, own in zip(run, luck, strict=True):
                ahead = sum(len(u) * (other < own) for u, other in zip(run, luck, strict=True))
                for name in unit:
                    places[name] = places[name] - written[unit[0]] + written[run[0][0]] + ahead
        return places

    def _turns(self, route: Route, agents: Codes) -> Iterator[Turn]:
        """One for each way in which its words come out."""
        item, trails = route.item, self._trails

        def recalled(place: int) -> tuple[str, ...]:
            return tuple(line for _, line in self._kept(trails[agents[place]], route.recalls))

        lines = None
        if self._latest or route.recalls:
            lines = Worded.of([trails.of_agent[agents]], len(agents), recalled)
        if "{" not in self.wording.term(item.question) and not route.profiles:
            yield Turn(item, agents, lines)
            return
        items = self._as_put(route, agents)
        order = np.argsort(items.of_agent, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(items.of_agent[order])) + 1):
            theirs = lines and Worded(lines.distinct, lines.of_agent[own])
            yield Turn(items[own[0]], agents[own], theirs)

    def _kept(self, trail: Trail, named: Container[str]) -> Trail:
        first = len(trail) - self._latest
        return tuple(own for n, own in enumerate(trail) if n >= first or own[0] in named)

    def _as_put(self, route: Route, agents: Codes) -> Worded[Item]:
        item, own = route.item, route.profiles[0] if len(route.profiles) == 1 else {}
        text = self.wording.term(item.question)
        texts = filled(text, agents, lambda name: self._source(own.get(name, name)))
        if len(route.profiles) < 2:
            return Worded([replace(item, question=own) for own in texts.distinct], texts.of_agent)
        assert isinstance(item, Choice)
        # The profiles are the options themselves, so the orders that cancel a bias reorder them.
        shown = [{n: self._source(column) for n, column in own.items()} for own in route.profiles]

        def put(place: int) -> Item:
            profiles = (
                " ".join(
                    trait(self.wording, name, own[agents[place]]) for name, own in each.items()
                )
                for each in shown
            )
            return replace(
                item, question=texts[place], options=tuple(profiles), drawn_as=item.options
            )

        apart = [own.of_agent[agents] for each in shown for own in each.values()]
        return Worded.of([texts.of_agent, *apart], len(agents), put)

    def _source(self, name: str) -> Worded[str]:
        frame, term = self.frame, self.wording.term
        if name in frame.state.agents:
            return Worded([*map(term, frame.scenario.labels[name])], frame.state[name])
        if name.startswith(PERSONA):
            roster = frame.scenario.roster
            codes, levels = encode(roster.field(name.removeprefix(PERSONA)))
            unknown = self.wording.phrase("unknown")
            return Worded([*map(term, levels), unknown], codes[roster.places(frame.state.ids)])
        part = next(p for route in self.routes for p in parts(route.item) if p.name == name)
        return answers(part, frame.actions[name], self.wording)

    def _remember(self, turn: Turn) -> None:
        trails, agents, name = self._trails, turn.agents, turn.item.name
        given = [
            doing(part, self.frame.actions[part.name][agents], self.wording)
            for part in parts(turn.item)
        ]

        def extended(place: int) -> Trail:
            trail = trails[agents[place]]
            if line := " ".join(own[place] for own in given if own[place]):
                trail = (*trail, (name, line))
            return self._kept(trail, self._named)

        made = Worded.of(
            [trails.of_agent[agents], *(own.of_agent for own in given)], len(agents), extended
        )
        trails.of_agent[agents] = len(trails.distinct) + made.of_agent
        trails.distinct.extend(made.distinct)
