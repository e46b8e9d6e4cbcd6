"""The twin: the stock pilot simulated on a level's baked triangles, with no engine."""

from concurrent.futures import Executor, Future

import numpy as np
import warp as wp

from anna.nav.kernels import drive
from anna.nav.pilot import CONTROL_WIDTH, GROUNDED, RAYS, YAW, Body
from anna.nav.world import DeviceWorld


class TwinPilots:
    """A group of pilots. Given an executor, they play there while the caller thinks: kernels free the GIL."""

    def __init__(
        self, world: DeviceWorld, body: Body, count: int, repeat: int, executor: Executor | None = None
    ) -> None:
        world.load(drive, "the twin")
        self.count = count
        self._world = world
        self._repeat = repeat
        self._executor = executor
        self._playing: Future[None] | None = None
        self._ticks = world.array(np.zeros(count), wp.int32)
        self._controls = world.array(np.zeros((count, CONTROL_WIDTH)), wp.float32)
        self._senses = world.array(np.zeros((count, RAYS + len(body.rays))), wp.float32)
        inputs = [world.data, world.array(np.array(body.rays), wp.vec4), self._ticks, self._controls, self._senses]
        self._launch = wp.launch(drive.drive, count, inputs, device=world.device, record_cmd=True)

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        senses = self.sense()
        senses[rows] = 0
        senses[rows, : YAW + 1] = poses
        senses[rows, GROUNDED] = 1
        ticks = np.full(self.count, -1, np.int32)
        ticks[rows] = 0
        self._senses.assign(senses)
        self._ticks.assign(ticks)
        self._launch.launch()
        return self._senses.numpy()[rows]

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        self._controls.assign(controls)
        self._ticks.assign(np.where(active, self._repeat, -1).astype(np.int32))
        if self._executor:
            self._playing = self._executor.submit(self._launch.launch)
        else:
            self._launch.launch()

    def sense(self) -> np.ndarray:
        self._wait()
        return self._senses.numpy().copy()

    def close(self) -> None:
        self._wait()

    def _wait(self) -> None:
        if playing := self._playing:
            self._playing = None
            playing.result()
