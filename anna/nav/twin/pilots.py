"""Runs pilots (anna's stock characters) in the twin (anna's own simulation of the level)."""

from concurrent.futures import Executor, Future

import numpy as np
import warp as wp

from anna.nav.pilot import CONTROL_WIDTH, YAW, Body, sense_width
from anna.nav.twin.kernels import drive
from anna.nav.twin.kernels.state import Pilot
from anna.nav.twin.world import DeviceWorld


class TwinPilots:
    """A batch of simulated characters. With an executor, each step runs in a thread, free of the GIL."""

    def __init__(
        self, world: DeviceWorld, body: Body, count: int, repeat: int, executor: Executor | None = None
    ) -> None:
        world.load(drive, "the twin")
        self.count = count
        self._world = world
        self._repeat = repeat
        self._executor = executor
        self._playing: Future[None] | None = None
        self._on_host = [
            wp.zeros(count, wp.int32, "cpu"),
            wp.zeros((count, CONTROL_WIDTH), wp.float32, "cpu"),
            wp.zeros((count, sense_width(body, world.level)), wp.float32, "cpu"),
        ]
        self._ticks, self._controls, self._senses = (array.numpy() for array in self._on_host)
        self._on_device = [array.to(world.device) for array in self._on_host]  # on the CPU, the same arrays
        self._rays = world.array(np.array(body.rays), wp.vec4)
        self._pilots = wp.zeros(count, Pilot, world.device)
        inputs = [world.data, self._rays, self._pilots, *self._on_device]
        self._kernel = wp.launch(drive.drive, count, inputs, device=world.device, record_cmd=True)

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        self._wait()
        self._senses[rows, : YAW + 1] = poses
        self._ticks[:] = drive.SKIP
        self._ticks[rows] = 0
        self._play()
        return self._senses[rows]

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        self._controls[:] = controls
        self._ticks[:] = np.where(active, self._repeat, drive.SKIP)
        if self._executor:
            self._playing = self._executor.submit(self._play)
        else:
            self._play()

    def sense(self) -> np.ndarray:
        self._wait()
        return self._senses.copy()

    def close(self) -> None:
        self._wait()

    def _play(self) -> None:
        if self._world.device == "cpu":
            self._kernel.launch()
            return
        for on_device, on_host in zip(self._on_device, self._on_host, strict=True):
            wp.copy(on_device, on_host)
        self._kernel.launch()
        wp.copy(self._on_host[-1], self._on_device[-1])
        wp.synchronize_device(self._world.device)

    def _wait(self) -> None:
        if playing := self._playing:
            self._playing = None
            playing.result()
