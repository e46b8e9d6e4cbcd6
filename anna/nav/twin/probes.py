"""Batched ray casts against a level's triangles, for the playtest."""

import numpy as np
import warp as wp

from anna.nav.level import Level
from anna.nav.pilot import Body
from anna.nav.twin.kernels import probes as kernels
from anna.nav.twin.world import DeviceWorld


class Probes:
    def __init__(self, level: Level, body: Body) -> None:
        self._world = DeviceWorld(level, body)
        self._world.load(kernels, "the playtest")
        is_2d = level.view.is_2d
        self._look = kernels.look_in_2d if is_2d else kernels.look
        self._sound = kernels.sound_in_2d if is_2d else kernels.sound

    def look(self, starts: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """Cast rays. Return 1 where a ray first hits the front of a face, -1 for a back, and 0 for no hit."""
        world = self._world
        facings = world.array(np.zeros(len(starts)), wp.int32)
        world.run(self._look, world.array(starts, wp.vec3), world.array(spans, wp.vec3), facings)
        return facings.numpy()

    def sound(self, feet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances down from `feet` to the first solid and the first hazard, 0 if touching."""
        depths = wp.empty(len(feet), wp.vec2, self._world.device)
        self._world.run(self._sound, self._world.array(feet, wp.vec3), depths)
        solid, hazard = depths.numpy().T
        return solid, hazard
