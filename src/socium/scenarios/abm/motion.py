"""Agents who move through continuous space by a heading and a speed."""

import numpy as np

from socium.engine.items import Actions
from socium.engine.planes import Points, bearing, towards
from socium.engine.state import Columns, State


def place(state: State) -> Points:
    return np.asarray(state["x"] + 1j * state["y"])


def velocity(state: State) -> Points:
    return np.asarray(state["vx"] + 1j * state["vy"])


def motion(at: Points, moving: Points) -> Columns:
    return {"x": at.real, "y": at.imag, "vx": moving.real, "vy": moving.imag}


def wanted_velocity(state: State, actions: Actions) -> Points:
    """Without a heading or a speed, an agent keeps the one that it had."""
    heading, speed = actions["heading"], actions["speed"]
    if (lost := np.isnan(heading)).any():
        heading = np.where(lost, bearing(velocity(state)), heading)
    if (lost := np.isnan(speed)).any():
        speed = np.where(lost, np.abs(velocity(state)), speed)
    return np.asarray(speed * towards(heading))
