"""Tries leaps in the twin as a clumsy pilot would take them, to learn how much margin each leaves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anna.nav.level import Level
from anna.nav.paths.hops import Hops, hops_of
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import UP, Body, Y
from anna.nav.twin.kernels import survey as kernels
from anna.nav.twin.world import DeviceWorld

# The share of its strength that the body has, and the metres that it is off to the side.
_TRIALS = ((1.0, 0.0), (0.8, 0.0), (0.9, 0.25), (0.9, -0.25))
_NEAR = 1.5  # metres from its aim within which a leap succeeds


class Trials:
    def __init__(self, level: Level, walkable: Walkable, body: Body, speed: float) -> None:
        self._world = DeviceWorld(level, body)
        self._world.load(kernels, "path finding")
        self._walkable, self._body, self._speed = walkable, body, speed

    def are_possible(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return self.failures(firsts, seconds, _TRIALS[:1]) == 0

    def failures(
        self, firsts: np.ndarray, seconds: np.ndarray, trials: Sequence[tuple[float, float]] = _TRIALS
    ) -> np.ndarray:
        """Return the share of the trials that fail, for each leap between two grid nodes."""
        grid, patches, body = self._walkable.grid, self._walkable.patches, self._body
        starts, aims = grid.points[firsts], grid.points[seconds]
        sides = np.cross(aims - starts, UP) * (not body.view.is_side)
        sides /= np.linalg.norm(sides, axis=1, keepdims=True) + 1e-6
        successes = np.zeros(len(firsts))
        for strength, aside in trials:
            weaker = replace(
                body,
                acceleration=strength * body.acceleration,
                air_acceleration=strength * body.air_acceleration,
                jump_speed=strength**0.2 * body.jump_speed,
            )
            self._world.take_measures(weaker)
            hops = Hops(self._world, grid, patches, weaker, strength * self._speed)
            tried, landings = hops.play(
                hops_of(len(firsts), start=starts + aside * sides, aim=aims + aside * sides)
            )
            floors, misses = hops.floor_of(landings), landings["feet"] - aims[tried]
            is_there = (np.linalg.norm(misses, axis=1) < _NEAR) & (np.abs(misses[:, Y]) < body.height / 2)
            is_there &= (floors >= 0) & (patches[floors] == patches[seconds[tried]])
            successes += np.bincount(tried, is_there, len(firsts)) > 0
        return 1 - successes / len(trials)
