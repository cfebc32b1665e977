"""Firms bid for a share of each of many markets, round after round."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from socium.engine.design import Account, Design
from socium.engine.draws import Draws
from socium.engine.items import Actions, Item, Number
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, Scenario, View
from socium.engine.state import Mask, State
from socium.scenarios.languages import shipped
from socium.scenarios.procurement import auction, tenders, wording
from socium.scenarios.procurement.spec import ProcurementParams
from socium.scenarios.procurement.tenders import Tenders
from socium.stats.keyed import Floats
from socium.tables.columns import Codes

BID = Number("bid", wording.QUESTION, low=0, high=100, within=2.5)
_RESULTS = ("asked", "cutoff", "beaten", "price")
_SUMS = ("profit", "revenue", "listed")


class Procurement(Scenario[ProcurementParams]):
    """An agent is one firm in one market, and a step is one sealed tender in every market.

    A firm knows its own cost, the tender's terms and the last round's cut-off prices. It never
    learns a rival's cost, or who won in reality. Prices in the panel are parts of the market's own
    ceiling.
    """

    Params = ProcurementParams
    _members_are = "bidders"
    changeable = ("payment", "ceiling", "share", "extra_winners", "adjustment")
    rule_only = ("adjustment",)
    sentences = wording.SENTENCES
    _rule_reads_inputs = True

    @classmethod
    def translated(cls, language: str) -> Mapping[str, str]:
        return shipped(__package__, language)

    def items(self) -> list[Item]:
        return [BID]

    def measures(self) -> list[Measure]:
        return [
            Measure("price", "Ratio of winning prices to the markets' ceilings", share=True),
            Measure("filled", "Share of lots that found a supplier", share=True),
            Measure("spending", "Ratio of spending to its level at the ceilings", share=True),
            Measure("margin", "Ratio of firms' profit to their revenue", headline=False),
            Measure(
                "efficient", "Share of winners that break even lowest", share=True, headline=False
            ),
            Measure("bidding", "Share of firms that bid", share=True, headline=False),
        ]

    def setup(self, draws: Draws) -> State:
        tenders.check(self.roster)
        given, ids = self._tenders, draws.ids
        error = np.exp(self.params.cost_error * draws.normal("cost"))
        return State(
            {
                "unit_cost": given.cost[ids] / given.ceiling[ids] * error,
                "won": np.zeros(len(ids), bool),
                "efficient": np.zeros(len(ids), bool),
                **{name: np.full(len(ids), np.nan) for name in _RESULTS},
                **{name: np.zeros(len(ids)) for name in _SUMS},
                # Each firm's even part of its market's lots, and of its worth at the ceiling.
                "lots": self._winners(ids) / given.bidders[ids],
                "worth": (given.volume * given.ceiling / given.bidders)[ids],
            }
        )

    def acting(self, state: State, draws: Draws) -> Mask:
        """A firm stays out if even a win at the ceiling would leave it worse off."""
        return self._floor(state) <= self.params.ceiling

    def observe(self, state: State, draws: Draws) -> View:
        """Prices are in per cent of the ceiling in force."""
        ids, scale = state.ids, 100 / self.params.ceiling
        is_known = ~np.isnan(state["asked"])
        beaten = np.fmin(state["beaten"], self.params.ceiling)
        last = {"last_bid": state["asked"], "last_cutoff": state["cutoff"], "last_beaten": beaten}
        return {
            "cost": scale * state["unit_cost"],
            "break_even": scale * self._floor(state),
            "outside_price": scale,
            "bidders": self._tenders.bidders[ids],
            "winners": self._winners(ids),
            "share": self._share(ids),
            "presence": self._tenders.presence[ids],
            "is_uniform": self.params.payment == "uniform",
            "has_bid": is_known,
            "won": state["won"],
            **{name: np.where(is_known, scale * own, 0) for name, own in last.items()},
        }

    def describe(self, view: View, say: Say) -> list[str]:
        return wording.in_figures(view, say)

    def narrate(self, view: View, say: Say) -> list[str]:
        return wording.as_a_story(view, say)

    def rule(self, view: View, draws: Draws) -> Actions:
        params, floor, scale = self.params, view["break_even"], view["outside_price"]
        if view["is_uniform"]:  # Its bid then decides only whether it wins.
            return {"bid": floor.clip(0, 100)}
        aim = auction.aim(view["won"], view["last_beaten"], floor)
        bid = view["last_bid"] + params.adjustment * (aim - view["last_bid"])
        new = ~view["has_bid"] | (params.adjustment == 0)
        low, high = (scale * own for own in params.rivals)
        bid[new] = auction.equilibrium(
            floor[new], 100, view["bidders"][new], view["winners"][new], low, high
        )
        return {"bid": np.maximum(bid, floor).clip(0, 100)}

    def explain(self, view: View, say: Say) -> str:
        return wording.rule(self.params, view, say)

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        given, ids, top = self._tenders, state.ids, self.params.ceiling
        market, winners, lots = given.market[ids], self._winners(ids), draws.uniform("tie")
        asked = actions["bid"] / 100 * top
        won, cutoff, beaten = auction.cleared(market, asked, winners, lots)
        price = np.fmin(beaten, top) if self.params.payment == "uniform" else asked
        lot, outside = self._sales(ids)
        worth = (given.volume * given.ceiling)[ids]
        sold, paid = worth * (won * lot + outside), np.where(won, price, 1)
        floor = self._floor(state)
        dearest = auction.cleared(market, floor, winners, lots)[1]
        return state.updated(
            won=won,
            efficient=won & (floor <= dearest),
            asked=asked,
            cutoff=cutoff,
            beaten=beaten,
            price=np.where(won, price, np.nan),
            revenue=sold * paid,
            profit=sold * (paid - state["unit_cost"]),
            listed=sold,
            lots=winners / given.bidders[ids],
        )

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        def part(above: Floats, below: Floats) -> float:
            return math.fsum(above) / whole if (whole := math.fsum(below)) else np.nan

        return {
            "price": state["price"],
            # A subgroup, such as the cheapest firms, can win more than its even part.
            "filled": min(part(state["won"], state["lots"]), 1),
            "spending": max(1 - part(state["listed"] - state["revenue"], state["worth"]), 0),
            "margin": part(state["profit"], state["revenue"]),
            "efficient": np.where(state["won"], state["efficient"], np.nan),
            "bidding": ~np.isnan(actions["bid"]),
        }

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        """What winning added to each unit's profit, so that all markets weigh the same."""
        return np.where(state["won"], state["price"] - self._floor(state), 0)

    def _account(self, design: Design) -> Account:
        return Account(wording.account(self.params, self._tenders))

    def _cautions(self, design: Design) -> list[str]:
        return wording.cautions(self._tenders, design)

    def _floor(self, state: State) -> Floats:
        """The price at which a firm earns as much by winning as by losing."""
        lot, outside = self._sales(state.ids)
        return np.asarray((state["unit_cost"] * lot + outside) / (lot + outside))

    def _sales(self, ids: Codes) -> tuple[Floats, Floats]:
        """As parts of the market's volume: a lot, and what the firm sells in any case."""
        share = self._share(ids)
        return share / self._winners(ids), (1 - share) * self._tenders.presence[ids]

    def _share(self, ids: Codes) -> Floats:
        given = self.params.share
        return self._tenders.share[ids] if given is None else np.full(len(ids), given)

    def _winners(self, ids: Codes) -> Codes:
        return np.maximum(
            self._tenders.winners[ids].astype(np.int64) + self.params.extra_winners, 1
        )

    @cached_property
    def _tenders(self) -> Tenders:
        return Tenders.of(self.roster)
