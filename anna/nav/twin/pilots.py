"""Runs pilots (anna's stock characters) in the twin (anna's own simulation of the level)."""

from collections.abc import Callable
from concurrent.futures import Executor, Future

import numpy as np
import warp as wp

from anna.nav.pilot import YAW, Body, sense_width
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
        self.world = world
        self.repeat = repeat
        self._executor = executor
        self._playing: Future[None] | None = None
        self._on_host = [
            wp.zeros(count, wp.int32, "cpu"),
            wp.zeros(count, wp.vec4, "cpu"),
            wp.zeros((count, sense_width(body, world.level)), wp.float32, "cpu"),
        ]
        self._ticks, self._controls, self.senses = (array.numpy() for array in self._on_host)
        self._on_device = [array.to(world.device) for array in self._on_host]  # on the CPU, the same arrays
        rays, pilots = world.array(np.array(body.rays), wp.vec4), wp.zeros(count, Pilot, world.device)
        self.inputs = world.data, rays, pilots  # the first of every kernel that moves them
        inputs = [*self.inputs, *self._on_device]
        self._kernel = wp.launch(drive.drive, count, inputs, device=world.device, record_cmd=True)

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        self.wait()
        self.senses[rows, : YAW + 1] = poses
        self._ticks[:] = drive.SKIP
        self._ticks[rows] = 0
        self._play()
        return self.senses[rows]

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        self._controls[:] = controls
        self._ticks[:] = np.where(active, self.repeat, drive.SKIP)
        self.submit(self._play)

    def sense(self) -> np.ndarray:
        self.wait()
        return self.senses.copy()

    def close(self) -> None:
        self.wait()

    def submit(self, work: Callable[[], None]) -> None:
        """Do some work on the pilots, in their thread if they have one. `wait` waits for it."""
        if self._executor:
            self._playing = self._executor.submit(work)
        else:
            work()

    def wait(self) -> None:
        if playing := self._playing:
            self._playing = None
            playing.result()

    def _play(self) -> None:
        if self.world.device == "cpu":
            self._kernel.launch()
            return
        for on_device, on_host in zip(self._on_device, self._on_host, strict=True):
            wp.copy(on_device, on_host)
        self._kernel.launch()
        wp.copy(self._on_host[-1], self._on_device[-1])
        wp.synchronize_device(self.world.device)
