"""The yards, walls, ramps and hazards that the benchmarks' levels are made of."""

import math
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from anna.godot.projects.level_writer import SceneWriter, numbers, transform
from anna.nav.levels.actors import Vector


class LevelWriter(SceneWriter):
    def wall(
        self, start: tuple[float, float], end: tuple[float, float], height: float = 3.0, base: float = 0.0
    ) -> None:
        """From one (x, z) to another. A low one is a hurdle."""
        dx, dz = end[0] - start[0], end[1] - start[1]
        at = (start[0] + dx / 2, base + height / 2, start[1] + dz / 2)
        name, colour = ("Wall", "wall") if height > 1 else ("Hurdle", "accent")
        self.box(name, at, (0.5, height, math.hypot(dx, dz) + 0.5), colour, math.degrees(math.atan2(dx, dz)))

    def yard(self, side: float) -> None:
        """A square floor with a wall around it."""
        half = side / 2
        self.box("Floor", (0, -0.5, 0), (side, 1, side), "floor")
        corners = [(-half, -half), (half, -half), (half, half), (-half, half)]
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            self.wall(start, end)

    def ramp(self, foot: Vector, top: Vector, width: float) -> None:
        """A slab whose upper face runs from the middle of one edge to the middle of the other."""
        run = np.subtract(top, foot)
        yaw = math.degrees(math.atan2(-run[0], -run[2]))
        pitch = math.degrees(math.atan2(run[1], math.hypot(run[0], run[2])))
        under = Rotation.from_euler("YX", (yaw, pitch), degrees=True).apply((0, -0.2, 0))
        x, y, z = foot + run / 2 + under
        self.box("Ramp", (x, y, z), (width, 0.4, float(np.linalg.norm(run))), "accent", yaw, pitch)

    def slab(
        self, name: str, at: Vector, size: Vector, holes: list[tuple[Vector, Vector]], colour: str
    ) -> None:
        """A CSG box with boxes cut out of it, each given by its centre in the world and its size."""

        def measures(size: Vector) -> dict[str, str]:
            sides = dict(zip(("width", "height", "depth"), (f"{side:.2f}" for side in size), strict=True))
            return {**sides, "material": self.material(colour)}

        slab = self.node(name, "CSGBox", ".", transform=transform(at), use_collision="true", **measures(size))
        for centre, hole in holes:
            x, y, z = np.subtract(centre, at)
            self.node("Hole", "CSGBox", slab, transform=transform((x, y, z)), operation="2", **measures(hole))

    def mesh(self, name: str, triangles: np.ndarray) -> None:
        """Concave collision, from triangles that are anticlockwise seen from the front."""
        shape = self.resource(
            "ConcavePolygonShape", data=f"PoolVector3Array( {numbers(triangles[:, ::-1])} )"
        )
        self.collider(name, "StaticBody", shape, transform((0, 0, 0)))

    def hazard(self, at: Vector, size: Vector) -> None:
        self.collider("Hazard", "Area", self.box_shape(size), transform(at), group="anna_hazard")

    def save(self, path: Path) -> Path:
        path.write_text(self.text())
        return path
