"""A level's triangles on a Warp device, ready for the kernels."""

import logging
import math
from types import ModuleType
from typing import Any

import numpy as np
import warp as wp

from anna.core.system.kernels import load_kernels, rows_of, start_warp
from anna.core.system.notices import ONCE
from anna.nav.level import FARTHEST, Level, Surface
from anna.nav.levels.actors import Actor, Kind
from anna.nav.levels.outlines import edges_of
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.triggers import triggers_of
from anna.nav.pilot import Body
from anna.nav.twin.cells import Cells
from anna.nav.twin.kernels.outlines import Outlines
from anna.nav.twin.kernels.queries import CARRIER_SHIFT, Triangles
from anna.nav.twin.kernels.sight import Boxes, Packet
from anna.nav.twin.kernels.solids import VIEWS, Carrier, Volume, World
from anna.nav.twin.voxels import Voxels

log = logging.getLogger(__name__)

_CHUNK = 4096  # items in one launch, which Ctrl-C cannot interrupt
_PARKING_GAP = 40.0  # metres, which is more than any ray reaches


class DeviceWorld:
    """A level uploaded to a Warp device. It owns the meshes and arrays that `data` points to."""

    def __init__(self, level: Level, body: Body, device: str = "cpu") -> None:
        start_warp()
        if device == "cuda" and not wp.is_cuda_available():  # PyTorch may find one all the same
            log.warning("NVIDIA Warp finds no CUDA device, so the twin runs on the CPU.", extra=ONCE)
            device = "cpu"
        self.level, self.device = level, device
        self.platforms, self.triggers = platforms_of(level), triggers_of(level)
        self._meshes: list[wp.Mesh] = []
        self.data = data = World()
        data.dt, data.view = 1 / level.tick_rate, VIEWS.index(level.view.name)
        self.take_measures(body)

        carriers = [*level.numbers_of(Kind.PLATFORM), *level.numbers_of(Kind.CONVEYOR)]
        flags = level.surfaces.astype(np.int32)
        for number, owner in enumerate(carriers, 1):
            flags[level.owners == owner] |= number << CARRIER_SHIFT
        solids, hazards = level.scenery(body.collision_mask), level.hazards()
        data.has_hazards = bool(hazards.any())
        if level.view.is_2d:
            data.outlines = self._outline(level.triangles[solids], flags[solids])
            whole = flags[hazards] & ~int(Surface.ONE_WAY | Surface.PASSABLE)  # a hazard harms from any side
            whole[(whole & Surface.TWO_SIDED) == 0] |= int(Surface.SOLID)  # and within, even if one-way
            data.hazard_outlines = self._outline(level.triangles[hazards], whole)
        else:
            data.solids = data.decks = self._upload(level.triangles[solids], flags[solids])
            data.boxes = self._sort(level.triangles[solids], flags[solids])
            data.hazards = self._upload(level.triangles[hazards], flags[hazards])
        if data.has_hazards:
            corners = level.triangles[hazards]
            data.hazard_low, data.hazard_high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        self._add_carriers(
            [level.actors[owner] for owner in carriers], flags, level.stops(body.collision_mask)
        )
        self._add_triggers()

    def take_measures(self, body: Body) -> None:
        for name in _MEASURES:
            setattr(self.data, name, getattr(body, name))

    def _sort(self, triangles: np.ndarray, flags: np.ndarray) -> Boxes:
        boxes = Boxes()
        if voxels := Voxels.of(triangles):
            boxes.origin, boxes.size = wp.vec3(*voxels.origin), wp.vec3(*voxels.size)
            boxes.density, boxes.shape = wp.vec3(*1 / voxels.size), wp.vec3i(*voxels.shape)
            boxes.first, boxes.faces = self.array(voxels.first, wp.int32), self.array(voxels.faces, wp.int32)
            packets = voxels.packets(triangles, (flags & Surface.TWO_SIDED) != 0)
            boxes.packets = self.array(packets.reshape(-1).view(rows_of(Packet, 0).dtype), Packet)
        return boxes

    def _outline(self, triangles: np.ndarray, flags: np.ndarray) -> Outlines:
        edges, flags = edges_of(triangles, flags, self.level.view)
        cells, outlines = Cells.of(edges), Outlines()
        outlines.ends, outlines.surfaces = (
            self.array(edges.reshape(-1, 4), wp.vec4),
            self.array(flags, wp.int32),
        )
        outlines.origin, outlines.cell = wp.vec2(*cells.origin), cells.cell
        outlines.shape = wp.vec2i(*cells.shape)
        outlines.first, outlines.members = (
            self.array(cells.first, wp.int32),
            self.array(cells.members, wp.int32),
        )
        return outlines

    def array(self, values: np.ndarray, dtype: Any) -> wp.array:
        return wp.array(values, dtype=dtype, device=self.device)

    def run(self, kernel: wp.Kernel, *arguments: object) -> None:
        """Launch `kernel(world, *arguments)` in chunks, with a thread per row of the array arguments."""
        count = len(next(each for each in arguments if isinstance(each, wp.array)))
        for first in range(0, count, _CHUNK):
            last = min(first + _CHUNK, count)
            own = [each[first:last] if isinstance(each, wp.array) else each for each in arguments]
            wp.launch(kernel, last - first, [self.data, *own], device=self.device)

    def load(self, kernels: ModuleType, purpose: str) -> None:
        load_kernels(kernels, purpose, self.device)

    def _upload(self, faces: np.ndarray, flags: np.ndarray) -> Triangles:
        if not len(faces):  # a query on an empty mesh crashes Warp
            faces, flags = np.eye(3)[None] - FARTHEST, np.zeros(1)
        corners = faces.reshape(-1, 3)
        mesh = wp.Mesh(self.array(corners, wp.vec3), self.array(np.arange(len(corners)), wp.int32))
        self._meshes.append(mesh)
        triangles = Triangles()
        triangles.mesh = mesh.id
        triangles.surfaces = self.array(flags, wp.int32)
        return triangles

    def _add_carriers(self, actors: list[Actor], flags: np.ndarray, stops: np.ndarray) -> None:
        rows = rows_of(Carrier, len(actors))
        for row, actor in zip(rows, actors, strict=True):
            row["ticks"], row["top"] = len(actor.track), actor.pose[3]
            row["drift"], row["spin"] = actor.vector, actor.spin
        rows["first"] = rows["ticks"].cumsum() - rows["ticks"]
        if platforms := self.platforms:
            spacing = 2 * max(each.radius for each in platforms) + _PARKING_GAP
            lots = np.ndindex((math.ceil(len(platforms) ** (1 / 3)),) * 3)
            for row, each, lot in zip(rows, platforms, lots, strict=False):
                row["top"], row["rise"], row["radius"] = each.top, each.rise, each.radius
                row["low"], row["high"] = (
                    each.path.min(axis=0) - each.radius,
                    each.path.max(axis=0) + each.radius,
                )
                row["parking"] = spacing * np.array(lot) - each.top
            faces = np.concatenate([each.faces for each in platforms])
            faces = faces[stops[faces]]
            numbers = (flags[faces] >> CARRIER_SHIFT) - 1
            if self.level.view.is_2d:
                self.data.deck_outlines = self._outline(self.level.triangles[faces], flags[faces])
                counts = np.bincount(numbers[(flags[faces] & Surface.EDGE) != 0], minlength=len(rows))
                rows["first_edge"], rows["end_edge"] = counts.cumsum() - counts, counts.cumsum()
            else:
                parked = self.level.triangles[faces] + rows["parking"][numbers, None]
                self.data.decks = self._upload(parked, flags[faces])
            self.data.poses = self.array(np.concatenate([each.track for each in actors]), wp.transform)
        self.data.platforms = len(platforms)
        self.data.carriers = self.array(rows, Carrier)

    def _add_triggers(self) -> None:
        rows = rows_of(Volume, len(self.triggers))
        for row, each in zip(rows, self.triggers, strict=True):
            row["low"], row["high"], row["count"] = each.low, each.high, len(each.planes)
            row["teleports"], row["vector"] = each.teleports, each.actor.vector
        rows["first"] = rows["count"].cumsum() - rows["count"]
        self.data.triggers = self.array(rows, Volume)
        self.data.planes = self.array(
            np.vstack([np.zeros((0, 4)), *(t.planes for t in self.triggers)]), wp.vec4
        )


_MEASURES = (
    *("radius", "height", "step_height", "min_floor_normal", "gravity", "jump_speed", "max_fall_speed"),
    *("acceleration", "air_acceleration", "air_jumps", "air_jump_speed", "jump_cut"),
)
