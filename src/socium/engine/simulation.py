"""Everything that a run reads, apart from its behaviour."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from socium.engine.draws import SETUP, Draws
from socium.engine.interventions import Intervention, briefing_at, settings_at
from socium.engine.networks import Links, Network, NetworkSpec, connect
from socium.engine.scenario import Scenario
from socium.engine.state import State, followed_by
from socium.errors import Withheld
from socium.population.roster import Roster
from socium.schema import Section
from socium.signals.bundle import Bundle


@dataclass(frozen=True)
class _Absent:
    reason: str

    def __getattr__(self, name: str) -> Any:
        raise Withheld(self.reason)


@dataclass(frozen=True)
class Simulation:
    scenario: type[Scenario[Any]]
    params: Section
    roster: Roster
    bundle: Bundle
    interventions: Sequence[Intervention]
    seed: int
    steps: int
    replicates: int
    links: Links | None = None
    """From the study's own edge list."""
    _network: dict[int, Network] = field(default_factory=dict, init=False)

    def scenario_at(self, step: int) -> Scenario[Any]:
        params = self.params_with(settings_at(self.interventions, step))
        briefing = briefing_at(self.interventions, self.bundle, step)
        scenario = self.scenario(params, self.roster, briefing.latest())
        scenario._briefing, scenario._step = briefing, max(step, 0)
        return scenario

    def params_with(self, settings: dict[str, Any]) -> Section:
        return self.scenario._with_settings(self.params, settings) if settings else self.params

    def setup(self, replicate: int) -> State:
        blank = self.placed(State(ids=self.roster.ids), replicate)
        draws = Draws(self.seed, replicate, SETUP, ids=blank.ids)
        return followed_by(blank, self.scenario_at(SETUP)._founded(blank, draws), "setup")

    def placed(self, state: State, replicate: int) -> State:
        """With what is never stored, since it never changes."""
        network: Any
        try:
            network = self.network(replicate)
        except Withheld as reason:  # Most measures can be worked out without it.
            network = _Absent(str(reason))
        return replace(state, founders=len(self.roster), network=network)

    def network(self, replicate: int) -> Network | None:
        if not isinstance(wanted := getattr(self.params, "network", None), NetworkSpec):
            return None
        if (network := self._network.get(replicate)) is None:
            self._network.clear()  # One at a time, so that memory does not grow with replicates.
            draws = Draws(self.seed, replicate, SETUP)
            network = self._network[replicate] = connect(wanted, self.roster, draws, self.links)
        return network
