"""Writing 3D levels as `.tscn` text. Types go by Godot 3's names, and are respelt for Godot 4."""

import numpy as np
from scipy.spatial.transform import Rotation

from anna.nav.levels.actors import ZERO, Vector

COLOURS = {
    "floor": (0.45, 0.5, 0.45),
    "wall": (0.72, 0.7, 0.66),
    "accent": (0.85, 0.55, 0.2),
    "pad": (0.25, 0.8, 0.35),
    "target": (1.0, 0.85, 0.1),
    "player": (0.2, 0.45, 0.9),
}
_RENAMED = {
    "Spatial": "Node3D",
    "KinematicBody": "CharacterBody3D",
    "CubeMesh": "BoxMesh",
    "SpatialMaterial": "StandardMaterial3D",
    "Transform": "Transform3D",
    "PoolVector3Array": "PackedVector3Array",
}
_GAIN_3D = ("Area", "Body", "Camera", "Instance", "Light", "Shape")  # the ends of types' names


def numbers(values: object) -> str:
    return ", ".join(f"{round(value, 5) + 0.0:.7g}" for value in np.ravel(np.asarray(values, float)).tolist())


def vector(values: object) -> str:
    return f"Vector3( {numbers(values)} )"


def transform(at: object = ZERO, yaw: float = 0.0, pitch: float = 0.0, scale: object = 1.0) -> str:
    """The angles are in degrees. `scale` is along the parent's axes."""
    basis = Rotation.from_euler("YX", (yaw, pitch), degrees=True).as_matrix()
    return f"Transform( {numbers(np.reshape(np.asarray(scale), (-1, 1)) * basis)}, {numbers(at)} )"


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class SceneWriter:
    """Godot 4 also loads what is written for Godot 3, unless it has scripts or capsules."""

    def __init__(self, name: str, major: int = 3) -> None:
        self.major = major
        self._resources: dict[tuple[str, str], int] = {}
        self._names: dict[str, int] = {}
        self._nodes = [f'[node name={quoted(name)} type="{self._type("Spatial")}"]\n']
        self._connections: list[str] = []

    def box(
        self, name: str, at: Vector, size: Vector, colour: str = "wall", yaw: float = 0.0, pitch: float = 0.0
    ) -> None:
        body = self.collider(name, "StaticBody", self.box_shape(size), transform(at, yaw, pitch))
        self.show(body, "CubeMesh", colour, size=vector(size))

    def marker(self, name: str, group: str, at: Vector) -> str:
        return self.node(name, "Spatial", ".", group, transform=transform(at))

    def collider(
        self, name: str, kind: str, shape: str, pose: str, group: str = "", **properties: str
    ) -> str:
        body = self.node(name, kind, ".", group, transform=pose, **properties)
        self.node("Shape", "CollisionShape", body, shape=shape)
        return body

    def show(self, parent: str, kind: str, colour: str, pose: str = "", **measures: str) -> None:
        """Add a primitive mesh."""
        mesh = self.resource(kind, material=self.material(colour), **measures)
        self.node("Mesh", "MeshInstance", parent, **({"transform": pose} if pose else {}), mesh=mesh)

    def box_shape(self, size: Vector) -> str:
        if self.major == 3:
            return self.resource("BoxShape", extents=vector(np.divide(size, 2)))
        return self.resource("BoxShape", size=vector(size))

    def material(self, colour: str) -> str:
        return self.resource("SpatialMaterial", albedo_color=f"Color( {numbers(COLOURS[colour])}, 1 )")

    def script(self, code: str) -> str:
        """Build a script into the scene, which then works wherever it is moved."""
        return self.resource("GDScript", **{"script/source": quoted(code)})

    def resource(self, kind: str, **properties: str) -> str:
        key = (self._type(kind), self._lines(properties))
        return f"SubResource( {self._id(self._resources.setdefault(key, len(self._resources) + 1))} )"

    def node(self, name: str, kind: str, parent: str, group: str = "", **properties: str) -> str:
        """Add a node, and return its name, which has a number if a sibling has taken `name`."""
        count = self._names[f"{parent}/{name}"] = self._names.get(f"{parent}/{name}", 0) + 1
        name += str(count) if count > 1 else ""
        groups = f" groups=[{quoted(group)}]" if group else ""
        header = f'[node name={quoted(name)} type="{self._type(kind)}" parent={quoted(parent)}{groups}]\n'
        self._nodes.append(header + self._lines(properties))
        return name

    def connect(self, node: str, signal: str) -> None:
        """Connect a node's signal to its own method, `_on_` and the signal's name."""
        ends = f"from={quoted(node)} to={quoted(node)}"
        self._connections.append(f'[connection signal="{signal}" {ends} method="_on_{signal}"]\n')

    def text(self) -> str:
        header = f"[gd_scene load_steps={len(self._resources) + 1} format={self.major - 1}]\n"
        resources = [
            f'[sub_resource type="{kind}" id={self._id(number)}]\n{lines}'
            for (kind, lines), number in self._resources.items()
        ]
        return "\n".join([header, *resources, *self._nodes, *self._connections])

    def _id(self, number: int) -> str:
        return str(number) if self.major == 3 else f'"{number}"'

    def _type(self, name: str) -> str:
        if self.major == 3:
            return name
        return _RENAMED.get(name, f"{name}3D" if name.endswith(_GAIN_3D) else name)

    def _lines(self, properties: dict[str, str]) -> str:
        parts = ((key, *value.partition("(")) for key, value in properties.items())
        return "".join(
            f"{key} = {self._type(head) if head in _RENAMED else head}{bracket}{rest}\n"
            for key, head, bracket, rest in parts
        )
