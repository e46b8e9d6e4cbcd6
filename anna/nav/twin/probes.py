"""Questions about a level's triangles, for many points at once."""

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

    def look(self, starts: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """1 where a line first meets the front of a face, -1 the back of one, and 0 where it is free."""
        world = self._world
        facings = world.array(np.zeros(len(starts)), wp.int32)
        world.run(kernels.look, world.array(starts, wp.vec3), world.array(spans, wp.vec3), facings)
        return facings.numpy()

    def sound(self, feet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Metres down to the first solid, and to the first hazard. 0 where a pilot would touch one."""
        depths = wp.empty(len(feet), wp.vec2, self._world.device)
        self._world.run(kernels.sound, self._world.array(feet, wp.vec3), depths)
        solid, hazard = depths.numpy().T
        return solid, hazard
