"""SocioVerse2's step loop and DuckDB panel, on bounded-confidence opinions around a ring.

The package ships no study, so this is the smallest one on its four base classes. Everyone at once
takes the mean of their own opinion and their two neighbours' that are within CONFIDENCE of it.
Usage: socioverse_opinion.py AGENTS STEPS
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas  # noqa: F401  The store imports it late, which would count as its work.
from socioverse.abc import DecisionModel, EnvironmentProvider, MetricCollector, PopulationProvider
from socioverse.engine import LongitudinalSimulator
from socioverse.io import DuckDbTrajectoryStore
from socioverse.schemas import Action, Observation, Persona, ScheduledEvent

CONFIDENCE = 0.15


class People(PopulationProvider):
    def __init__(self, agents: int) -> None:
        self.agents = agents

    def build(self, seed: int) -> list[Persona]:
        return [Persona(agent_id=str(place)) for place in range(self.agents)]


class Ring(EnvironmentProvider):
    def __init__(self, agents: int) -> None:
        self.agents = agents

    def reset(self, seed: int) -> None:
        draws = random.Random(seed)
        self.opinions = [draws.random() for _ in range(self.agents)]

    def advance_to(self, t: int) -> list[ScheduledEvent]:
        # The loop's first call marks the end of set-up, which includes storing step 0.
        if t == 1:
            self.started = time.perf_counter()
        return []

    def observe_batch(self, agent_ids: list[str], t: int, round_idx: int = 0) -> list[Observation]:
        return [
            Observation(agent_id=agent, step=t, local_information=self._view(int(agent)))
            for agent in agent_ids
        ]

    def apply(self, actions: list[Action]) -> None:
        for action in actions:
            self.opinions[int(action.agent_id)] = action.payload["opinion"]

    def agent_state(self, agent_id: str) -> dict[str, float]:
        return {"opinion": self.opinions[int(agent_id)]}

    def _view(self, place: int) -> dict[str, float]:
        sides = {"left": place - 1, "own": place, "right": (place + 1) % self.agents}
        return {side: self.opinions[at] for side, at in sides.items()}


class BoundedConfidence(DecisionModel):
    def decide_batch(self, obs: list[Observation], memories: dict[str, Any]) -> list[Action]:
        return [self._adopt(seen) for seen in obs]

    def _adopt(self, seen: Observation) -> Action:
        view = seen.local_information
        close = [opinion for opinion in view.values() if abs(opinion - view["own"]) <= CONFIDENCE]
        payload = {"opinion": sum(close) / len(close)}
        return Action(
            agent_id=seen.agent_id, step=seen.step, kind="adopt", payload=payload, source="rule"
        )


class Variance(MetricCollector):
    def collect(self, env: Ring, actions: list[Action], t: int) -> dict[str, float]:
        return {"variance": float(np.var(env.opinions))}


def main(agents: int, steps: int) -> None:
    ended: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        history = LongitudinalSimulator(
            env=(ring := Ring(agents)),
            population=People(agents),
            decision=BoundedConfidence(),
            collector=Variance(),
            store=DuckDbTrajectoryStore(Path(folder) / "study.duckdb"),
            n_steps=steps,
            on_step=lambda t, metrics: ended.append(time.perf_counter()),
        ).run()
        closed = time.perf_counter()
        files = {path.name: path.stat().st_size for path in sorted(Path(folder).iterdir())}
    result = {
        "agents": agents,
        "steps": steps,
        "seconds": ended[-1] - ring.started,
        # Every step is already committed, so the closing export is not charged to the loop.
        "closing_seconds": closed - ended[-1],
        "variance": history.rows[-1]["variance"],
        # The panel is stored three times over, step 0 included, so the total alone would mislead.
        "rows": agents * (steps + 1),
        "bytes": sum(files.values()),
        "bytes_by_file": files,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
