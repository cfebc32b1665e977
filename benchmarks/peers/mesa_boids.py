"""Mesa's own BoidFlockers example, collecting each bird's position and heading every step.

Two accidents of Mesa's neighbour search take most of its time at 10,000 birds, so they are mended
here unless --shipped is given. The flight is the same, and each bird still measures every other.
Usage: mesa_boids.py AGENTS STEPS [--shipped]
"""

import argparse
import json
import math
import time

import numpy as np
from mesa import DataCollector
from mesa.examples.basic.boid_flockers.agents import Boid
from mesa.examples.basic.boid_flockers.model import BoidFlockers, BoidsScenario
from mesa.experimental.continuous_space import ContinuousSpace
from numpy.typing import NDArray

AREA_PER_BIRD = 12_000


def mend(space: ContinuousSpace) -> None:
    def within(point: NDArray[np.float64], radius: float) -> tuple[list[Boid], NDArray[np.float64]]:
        # Mesa walks the whole mask in Python.
        distances, birds = space.calculate_distances(point)
        near = np.flatnonzero(distances <= radius)
        return [birds[index] for index in near], distances[near]

    space.get_agents_in_radius = within
    # NumPy is slow to broadcast over rows of two, and fast over two long columns.
    space.agent_positions = space._agent_positions = np.asfortranarray(space.agent_positions)


def main(agents: int, steps: int, shipped: bool) -> None:
    unit = math.sqrt(agents * AREA_PER_BIRD / (4 * 3))
    sides = {"width": 4 * unit, "height": 3 * unit}
    model = BoidFlockers(
        BoidsScenario(population_size=agents, vision=50, separation=25, speed=6, rng=1, **sides)
    )
    if not shipped:
        mend(model.space)
    # The collector would deep-copy an array, but keeps a tuple as it is.
    collector = DataCollector(
        agent_reporters={"xy": lambda bird: tuple(bird.position.tolist()), "heading": "angle"}
    )
    started = time.perf_counter()
    for _ in range(steps):
        model.step()
        collector.collect(model)
    seconds = time.perf_counter() - started
    # A bird's direction has unit length only once it has met another.
    directions = np.array(model.agents.get("direction"))
    headings = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    result = {
        "agents": agents,
        "steps": steps,
        "seconds": seconds,
        "polarisation": float(np.linalg.norm(headings.mean(axis=0))),
        # Polarisation stays near zero over a short run, whatever the rule; crowding does not.
        "neighbours": sum(len(bird.neighbors) for bird in model.agents) / agents,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", type=int)
    parser.add_argument("steps", type=int)
    parser.add_argument("--shipped", action="store_true")
    main(**vars(parser.parse_args()))
