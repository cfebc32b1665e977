"""Challet and Zhang's minority game: everyone picks a side, and the smaller side wins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Mask, State
from socium.scenarios.abm.classic import SHARES, Classic, share_of
from socium.schema import Section
from socium.stats.keyed import Floats

SIDE = Choice("side", "Which room do you choose?", ("The left room", "The right room"))


class MinorityGameParams(Section):
    """Players hold fixed random tables from the last winners to a side, and score each table."""

    memory: int = Field(5, ge=1, le=30, description="How many past winners all can see.")
    strategies: int = Field(2, ge=1, le=10, description="Tables for each player.")


class MinorityGame(Classic[MinorityGameParams]):
    Params = MinorityGameParams
    sentences = {
        **SHARES,
        "left": "left",
        "right": "right",
        "game": "Each day $players people choose between two rooms, and those in the emptier room "
        "win. On the last days, oldest first, the winning room was: $winners.",
        "game_story": "Each day a crowd chooses between two rooms, and those in the emptier room "
        "win. Lately the left room has won on $left of the days, and yesterday the $last one won.",
        "hunch": "Rules of thumb that you have: $tables. Of them, pointing to the $best room: "
        "$agreeing, including the one with the best record.",
        "rule": "Follow the rule of thumb with the best record.",
    }

    def items(self) -> list[Item]:
        return [SIDE]

    def measures(self) -> list[Measure]:
        return [
            Measure("volatility", "Volatility (squared imbalance per player)", over=("settled",)),
            Measure("won", "Share of players who won", share=True, over=()),
        ]

    def setup(self, draws: Draws) -> State:
        scores = {f"score_{n}": np.zeros(self.size, int) for n in range(self.params.strategies)}
        history = int(draws.common("history") * 2**self.params.memory)
        return State(scores | {"won": np.zeros(self.size, bool)}).with_world(history=history)

    def observe(self, state: State, draws: Draws) -> View:
        advice, count = self._advice(state, draws), self.params.strategies
        records = [state[f"score_{n}"] + draws.uniform("tie", item=str(n)) for n in range(count)]
        best = advice[np.argmax(records, axis=0), np.arange(len(state))]
        days = {f"day_{n}": int(state.world["history"]) >> n & 1 for n in range(self.params.memory)}
        return {"best": best, "agreeing": (advice == best).sum(axis=0)} | days

    def describe(self, view: View, say: Say) -> list[str]:
        winners = ", ".join(say(_ROOMS[side]) for side in self._winners(view))
        game = say("game", players=self.size, winners=winners)
        return [game, self._hunch(view, view["agreeing"], say)]

    def narrate(self, view: View, say: Say) -> list[str]:
        winners = self._winners(view)
        left, last = share_of(winners.count(0), len(winners), say), say(_ROOMS[winners[-1]])
        agreeing = share_of(view["agreeing"], self.params.strategies, say)
        return [say("game_story", left=left, last=last), self._hunch(view, agreeing, say)]

    def rule(self, view: View, draws: Draws) -> Actions:
        return {"side": view["best"]}

    def explain(self, view: View, say: Say) -> str:
        return say("rule")

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        lead = _lead(actions)
        winner = int(lead < 0 if lead else draws.common("even") < 0.5)
        scores = {
            f"score_{n}": state[f"score_{n}"] + (advice == winner)
            for n, advice in enumerate(self._advice(state, draws))
        }
        history = (2 * int(state.world["history"]) + winner) % 2**self.params.memory
        return state.updated(**scores, won=actions["side"] == winner).with_world(history=history)

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        players = int((actions["side"] >= 0).sum())
        return {
            "volatility": _lead(actions) ** 2 / players if players else None,
            "won": state["won"],
        }

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        return state["won"].astype(float)

    @operation
    def forget(self, state: State, chosen: Mask, draws: Draws) -> State:
        """Wipe the record of the chosen players' tables."""
        names = (f"score_{n}" for n in range(self.params.strategies))
        return state.updated(**{name: state[name] * ~chosen for name in names})

    def _advice(self, state: State, draws: Draws) -> NDArray[Any]:
        """A table's entry is a lasting draw, so no table has to be stored."""
        entries = (f"{n} {state.world['history']}" for n in range(self.params.strategies))
        return np.array([draws.lasting().uniform("table", item=e) < 0.5 for e in entries], np.int8)

    def _winners(self, view: View) -> list[int]:
        return [view[f"day_{n}"] for n in reversed(range(self.params.memory))]

    def _hunch(self, view: View, agreeing: object, say: Say) -> str:
        best = say(_ROOMS[view["best"]])
        return say("hunch", tables=self.params.strategies, agreeing=agreeing, best=best)


_ROOMS = ("left", "right")


def _lead(actions: Actions) -> int:
    """How many more chose the right room than the left."""
    return int((actions["side"] == 1).sum() - (actions["side"] == 0).sum())
