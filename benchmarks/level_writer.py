"""Writing levels as `.tscn` files that Godot 3 and Godot 4 both load."""

import math
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

Vector = tuple[float, float, float]

COLOURS = {"floor": (0.45, 0.5, 0.45), "wall": (0.72, 0.7, 0.66), "accent": (0.85, 0.55, 0.2)}


def _numbers(values: object) -> str:
    return ", ".join(f"{round(value, 5) + 0.0:.7g}" for value in np.ravel(np.asarray(values, float)).tolist())


def _transform(at: Vector, yaw: float = 0.0, pitch: float = 0.0) -> str:
    basis = Rotation.from_euler("YX", (yaw, pitch), degrees=True).as_matrix()
    return f"Transform( {_numbers(basis)}, {_numbers(at)} )"


class LevelWriter:
    def __init__(self, name: str) -> None:
        self._resources: dict[str, int] = {}
        self._names: dict[str, int] = {}
        self._nodes = [f'[node name="{name}" type="Spatial"]\n']

    def box(
        self, name: str, at: Vector, size: Vector, colour: str = "wall", yaw: float = 0.0, pitch: float = 0.0
    ) -> None:
        shape = self._resource("BoxShape", extents=f"Vector3( {_numbers(np.divide(size, 2))} )")
        mesh = self._resource(
            "CubeMesh", material=self._material(colour), size=f"Vector3( {_numbers(size)} )"
        )
        body = self._collider(name, "StaticBody", shape, _transform(at, yaw, pitch))
        self._node("Mesh", "MeshInstance", body, mesh=mesh)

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
            return {**sides, "material": self._material(colour)}

        slab = self._node(
            name, "CSGBox", ".", transform=_transform(at), use_collision="true", **measures(size)
        )
        for centre, hole in holes:
            x, y, z = np.subtract(centre, at)
            self._node(
                "Hole", "CSGBox", slab, transform=_transform((x, y, z)), operation="2", **measures(hole)
            )

    def mesh(self, name: str, triangles: np.ndarray) -> None:
        """Concave collision, from triangles that are anticlockwise seen from the front."""
        shape = self._resource(
            "ConcavePolygonShape", data=f"PoolVector3Array( {_numbers(triangles[:, ::-1])} )"
        )
        self._collider(name, "StaticBody", shape, _transform((0, 0, 0)))

    def hazard(self, at: Vector, size: Vector) -> None:
        shape = self._resource("BoxShape", extents=f"Vector3( {_numbers(np.divide(size, 2))} )")
        self._collider("Hazard", "Area", shape, _transform(at), group="anna_hazard")

    def marker(self, name: str, group: str, at: Vector) -> None:
        self._node(name, "Spatial", ".", group, transform=_transform(at))

    def save(self, path: Path) -> Path:
        header = f"[gd_scene load_steps={len(self._resources) + 1} format=2]\n"
        resources = [text.replace("#", str(number), 1) for text, number in self._resources.items()]
        path.write_text("\n".join([header, *resources, *self._nodes]))
        return path

    def _collider(self, name: str, kind: str, shape: str, transform: str, group: str = "") -> str:
        body = self._node(name, kind, ".", group, transform=transform)
        self._node("Shape", "CollisionShape", body, shape=shape)
        return body

    def _material(self, colour: str) -> str:
        return self._resource("SpatialMaterial", albedo_color=f"Color( {_numbers(COLOURS[colour])}, 1 )")

    def _resource(self, kind: str, **properties: str) -> str:
        text = f'[sub_resource type="{kind}" id=#]\n' + "".join(f"{k} = {v}\n" for k, v in properties.items())
        return f"SubResource( {self._resources.setdefault(text, len(self._resources) + 1)} )"

    def _node(self, name: str, kind: str, parent: str, group: str = "", **properties: str) -> str:
        count = self._names[f"{parent}/{name}"] = self._names.get(f"{parent}/{name}", 0) + 1
        name += str(count) if count > 1 else ""
        groups = f' groups=["{group}"]' if group else ""
        lines = "".join(f"{key} = {value}\n" for key, value in properties.items())
        self._nodes.append(f'[node name="{name}" type="{kind}" parent="{parent}"{groups}]\n{lines}')
        return name
