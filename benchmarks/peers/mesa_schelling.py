"""Mesa's own Schelling example, collecting each agent's group, place and happiness every step.

Its grid has edges, and it fills each cell by chance, so the printed count is only near AGENTS.
Usage: mesa_schelling.py AGENTS STEPS
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Iterator

from mesa import DataCollector
from mesa.examples.basic.schelling.model import Schelling, SchellingScenario

DENSITY = 0.9


def like_shares(model: Schelling) -> Iterator[float]:
    for agent in model.agents:
        if alike := [other.type == agent.type for other in agent.cell.neighborhood.agents]:
            yield sum(alike) / len(alike)


def main(agents: int, steps: int) -> None:
    side = math.ceil(math.sqrt(agents / DENSITY))
    scenario = SchellingScenario(
        width=side, height=side, density=DENSITY, minority_pc=0.5, homophily=0.4, radius=1, rng=1
    )
    model = Schelling(scenario)
    # One reporter for (x, y) is faster than two, and the example's summaries are not needed.
    model.datacollector = DataCollector(
        agent_reporters={"group": "type", "xy": lambda a: a.cell.coordinate, "happy": "happy"}
    )
    started = time.perf_counter()
    model.run_for(steps)
    seconds = time.perf_counter() - started
    result = {
        "agents": len(model.agents),
        "steps": steps,
        "seconds": seconds,
        "like_share": statistics.fmean(like_shares(model)),
        "content": model.happy / len(model.agents),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
