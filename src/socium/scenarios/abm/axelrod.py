"""Axelrod's tournament: the prisoner's dilemma, played again and again between the same pairs."""

from typing import Literal, get_args

import numpy as np
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Mask, State
from socium.scenarios.abm.classic import SHARES, Classic, share_of
from socium.schema import Section
from socium.stats.keyed import Floats
from socium.tables.columns import Codes

Strategy = Literal["tit_for_tat", "grudger", "random", "cooperator", "defector"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
MOVE = Choice("move", "What do you do in this game?", ("Cooperate", "Defect"))
LAST, GAMES, DEFECTIONS = range(3)
"""The rows of a round's record: each player's own past against that round's partner."""


class AxelrodParams(Section):
    """In each step every pair plays once. A player meets one partner in each of its rounds."""

    strategies: list[Strategy] = Field(
        list(STRATEGIES), min_length=1, max_length=100, description="Dealt out evenly."
    )
    opponents: int = Field(100, ge=1, le=1000, description="The most partners that a player has.")
    temptation: float = Field(5, description="For defecting against a cooperator.")
    reward: float = Field(3, description="For each, if both cooperate.")
    punishment: float = Field(1, description="For each, if both defect.")
    sucker: float = Field(0, description="For cooperating with a defector.")
    noise: float = Field(0, ge=0, le=1, description="The chance that a move comes out reversed.")


class Axelrod(Classic[AxelrodParams]):
    Params = AxelrodParams
    changeable = ("temptation", "reward", "punishment", "sucker", "noise")
    labels = {"strategy": STRATEGIES}
    sentences = {
        **SHARES,
        "game": "You play a game with the same partner again and again. If both cooperate, each "
        "gets $reward points. If both defect, each gets $punishment. If only one defects, that "
        "one gets $temptation and the other $sucker.",
        "first": "You have not played this partner before.",
        "past": "Your partner has defected in $defections of your $games games.",
        "past_story": "Your partner has defected in $defections of your games.",
        "last": "Last time you $mine, and your partner $theirs.",
        "cooperated": "cooperated",
        "defected": "defected",
        "tit_for_tat": "Your strategy: cooperate first, then do what your partner did last time.",
        "grudger": "Your strategy: cooperate until your partner has defected once, then never "
        "again.",
        "random": "Your strategy: toss a coin.",
        "cooperator": "Your strategy: always cooperate.",
        "defector": "Your strategy: always defect.",
    }

    def rounds(self) -> int:
        return min(self._seats - 1, self.params.opponents)

    def items(self) -> list[Item]:
        return [MOVE]

    def measures(self) -> list[Measure]:
        return [
            Measure("cooperation", "Share of moves that cooperate", share=True, over=("mean",)),
            Measure("payoff", "Mean payoff per game so far"),
        ] + [
            Measure(f"payoff: {name}", f"Mean payoff of {name} players", headline=False)
            for name in dict.fromkeys(self.params.strategies)
        ]

    def setup(self, draws: Draws) -> State:
        dealt = np.array([STRATEGIES.index(name) for name in self.params.strategies])
        agents = {"strategy": dealt[draws.ranks("strategy") % len(dealt)]}
        agents |= {name: np.zeros(self.size) for name in ("score", "points")}
        agents |= {name: np.zeros(self.size, int) for name in ("games", "played", "cooperated")}
        blank = np.zeros((3, self._seats), np.int32)
        return State(agents, {f"round {n}": blank for n in range(self.rounds())})

    def acting(self, state: State, draws: Draws) -> Mask:
        return self._partners(state.ids, draws.round) < self.size

    def observe(self, state: State, draws: Draws) -> View:
        record, partner = (
            state.world[f"round {draws.round}"],
            self._partners(state.ids, draws.round),
        )
        past = {"games": record[GAMES, partner], "defections": record[DEFECTIONS, partner]}
        last = {"mine": record[LAST, state.ids], "theirs": record[LAST, partner]}
        return {"strategy": state["strategy"]} | past | last

    def describe(self, view: View, say: Say) -> list[str]:
        return self._lines(view, say("past", **view), say)

    def narrate(self, view: View, say: Say) -> list[str]:
        often = share_of(view["defections"], view["games"], say)
        return self._lines(view, say("past_story", defections=often), say)

    def rule(self, view: View, draws: Draws) -> Actions:
        coin = draws.uniform("coin") < 0.5
        return {
            "move": np.choose(
                view["strategy"], [view["theirs"], view["defections"] > 0, coin, 0, 1]
            )
        }

    def explain(self, view: View, say: Say) -> str:
        return say(STRATEGIES[view["strategy"]])

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        params, ids, moves = self.params, state.ids, np.full(self._seats, -1)
        slipped = draws.uniform("slip") < params.noise
        moves[ids] = np.where(actions["move"] < 0, -1, actions["move"] ^ slipped)
        mine, theirs = moves[ids], moves[self._partners(ids, draws.round)]
        met = (mine >= 0) & (theirs >= 0)
        table = np.array([[params.reward, params.sucker], [params.temptation, params.punishment]])
        points, record = table[mine, theirs] * met, state.world[f"round {draws.round}"].copy()
        record[LAST, ids[met]] = mine[met]
        record[GAMES, ids[met]] += 1
        record[DEFECTIONS, ids[met]] += mine[met]
        same_step = draws.round > 0
        return state.updated(
            points=points,
            score=state["score"] + points,
            games=state["games"] + met,
            played=state["played"] * same_step + met,
            cooperated=state["cooperated"] * same_step + (met & (mine == 0)),
        ).with_world(**{f"round {draws.round}": record})

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        with np.errstate(invalid="ignore"):
            kind, payoff = state["cooperated"] / state["played"], state["score"] / state["games"]
        return {"cooperation": kind, "payoff": payoff} | {
            f"payoff: {name}": np.where(state["strategy"] == STRATEGIES.index(name), payoff, np.nan)
            for name in self.params.strategies
        }

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        return state["points"]

    @operation
    def convert(self, state: State, chosen: Mask, draws: Draws, *, strategy: Strategy) -> State:
        """Give the chosen players another strategy."""
        return state.updated(
            strategy=np.where(chosen, STRATEGIES.index(strategy), state["strategy"])
        )

    @property
    def _seats(self) -> int:
        """With an odd number of players one seat is empty, and its partner sits the round out."""
        return self.size + self.size % 2

    def _partners(self, ids: Codes, round: int) -> Codes:
        """The circle method, by which every pair meets in exactly one round."""
        hub = self._seats - 1
        return np.select([ids == hub, ids == round], [round, hub], (2 * round - ids) % hub)

    def _lines(self, view: View, past: str, say: Say) -> list[str]:
        payoffs = {name: f"{value:g}" for name, value in self.params if name != "strategies"}
        did = {who: say("defected" if view[who] else "cooperated") for who in ("mine", "theirs")}
        known = [past, say("last", **did)] if view["games"] else [say("first")]
        return [say("game", **payoffs), *known]
