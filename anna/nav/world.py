"""A level's triangles on a Warp device, ready for the kernels."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType

import numpy as np
import warp as wp

from anna.core.files import cache_dir
from anna.nav.kernels.motion import World
from anna.nav.kernels.queries import Triangles
from anna.nav.kernels.sight import Boxes
from anna.nav.level import Level, Surface
from anna.nav.pilot import Body
from anna.nav.voxels import Voxels

log = logging.getLogger(__name__)


class DeviceWorld:
    """Owns the meshes that `data` points to."""

    def __init__(self, level: Level, body: Body, device: str = "cpu") -> None:
        _start_warp()
        self.device = device
        self._meshes: list[wp.Mesh] = []
        hazards = (level.surfaces & Surface.HAZARD) != 0
        self.data = World()
        self.data.solids = self._upload(level, level.stops(body.collision_mask))
        self.data.has_hazards = bool(hazards.any())
        self.data.hazards = self._upload(level, hazards) if hazards.any() else self.data.solids
        self.data.dt = 1 / level.tick_rate
        for name in _MEASURES:
            setattr(self.data, name, getattr(body, name))

    @cached_property
    def boxes(self) -> Boxes:
        """The solids again, sorted for the pilots' rays."""
        boxes = Boxes()
        if voxels := Voxels.of(self._meshes[0].points.numpy().reshape(-1, 3, 3)):
            boxes.origin, boxes.shape = wp.vec3(*voxels.origin), wp.vec3i(*voxels.shape)
            boxes.first, boxes.faces = self.array(voxels.first, wp.int32), self.array(voxels.faces, wp.int32)
            boxes.edges = self.array(voxels.edges, wp.mat33)
        return boxes

    def array(self, values: np.ndarray, dtype: type) -> wp.array:
        return wp.array(values, dtype=dtype, device=self.device)

    def run(self, kernel: wp.Kernel, items: wp.array, *arguments: object) -> None:
        """Run a kernel that takes the world first, once for each item."""
        wp.launch(kernel, len(items), [self.data, items, *arguments], device=self.device)

    def load(self, kernels: ModuleType, purpose: str) -> None:
        """Load a module of kernels, saying so if it has to be compiled first."""
        module = wp.get_module(kernels.__name__)
        compiled = (
            cache_dir() / "kernels" / f"{module.get_module_identifier()}.{self.device}.{wp.__version__}"
        )
        if not compiled.exists():
            log.info("Compiling the kernels for %s. This takes a few seconds, once.", purpose)
        wp.load_module(kernels, device=self.device)
        compiled.touch()

    def _upload(self, level: Level, chosen: np.ndarray) -> Triangles:
        corners = level.triangles[chosen].reshape(-1, 3)
        mesh = wp.Mesh(self.array(corners, wp.vec3), self.array(np.arange(len(corners)), wp.int32))
        self._meshes.append(mesh)
        triangles = Triangles()
        triangles.mesh = mesh.id
        triangles.surfaces = self.array(level.surfaces[chosen].astype(np.int32), wp.int32)
        return triangles


_MEASURES = ("radius", "height", "step_height", "min_floor_normal", "gravity", "jump_speed", "max_fall_speed")


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """Warp's native library warns on every machine without CUDA, past Python's `sys.stderr`."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _start_warp() -> None:
    (cache_dir() / "kernels").mkdir(parents=True, exist_ok=True)
    if wp.config.kernel_cache_dir is None:
        wp.config.kernel_cache_dir = str(cache_dir() / "kernels")
        wp.config.log_level = wp.LOG_WARNING
        with _muted_stderr():
            wp.init()
