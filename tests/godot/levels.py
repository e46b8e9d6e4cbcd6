"""Throwaway Godot projects, written for either generation from one description."""

import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import numpy as np
import psutil

from anna.godot.baking.bake import bake
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import launch_pilots
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.nav.pilot import Body

SCENE = "res://level.tscn"
BODY = Body(
    radius=0.4,
    height=1.8,
    step_height=0.3,
    min_floor_normal=0.7,
    gravity=20.0,
    jump_speed=7.0,
    max_fall_speed=30.0,
    collision_mask=1,
    rays=((1.0, 0.0, 0.0, -10.0), (1.0, 10.0, 0.0, 0.0), (1.0, 0.0, -2.0, 0.0)),
)
WALK = (6, 0, 0, 0)
STAND = (0, 0, 0, 0)
PHYSICS = {3: "Bullet", 4: "Jolt Physics"}
# No test reads a game's text, and laying it out takes over half of the start of Godot 4's editor.
_NO_TEXT = '[internationalization]\nrendering/text_driver="Dummy"\n'

# Scripts in the tests are written for Godot 3.
_GODOT_4_SPELLING = {
    r"\bSpatial\b": "Node3D",
    r"\bKinematicBody\b": "CharacterBody3D",
    r"\b(StaticBody|RigidBody|Area|CollisionShape|\w+Shape|CSG[A-Z]\w+)\b": r"\g<1>3D",
    r"\bPlaneShape3D\b": "WorldBoundaryShape3D",
    r"\bTransform\(": "Transform3D(",
    r"\bPool(Vector3Array)": r"Packed\1",
    r"\bPoolRealArray": "PackedFloat32Array",
    r"\bchange_scene\b": "change_scene_to_file",
    r"\bmove_and_slide\(.*\)": "move_and_slide()",
    r"\bset_cell_item\((\w+, \w+, \w+)": r"set_cell_item(Vector3i(\1)",
}


def descendants():
    return set(psutil.Process().children(recursive=True))


def place(pilots, *poses):
    return pilots.place(np.arange(len(poses)), np.array(poses, np.float32))


def play(pilots, controls, decisions=1):
    """Every decision's senses, with all pilots on the same controls."""
    history = []
    for _ in range(decisions):
        pilots.drive(np.tile(np.float32(controls), (pilots.count, 1)), np.ones(pilots.count, bool))
        history.append(pilots.sense())
    return np.array(history)


def make_project(root, settings="config_version=5\n", files=None):
    for name, text in {"project.godot": settings, **(files or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="")
    return find_project(root)


def transform(at=(0, 0, 0), basis=None):
    numbers = [*np.ravel(np.eye(3) if basis is None else basis), *at]
    return f"Transform( {', '.join(f'{number:.6f}' for number in numbers)} )"


class Sketch:
    """A project with one level, in Godot 3's scene format, which both generations load."""

    def __init__(self, root: Path, godot_bin: str, physics: str | None = None):
        self.root = root
        self.engine = find_engine(None, godot_bin)
        self.settings = f'[physics]\n3d/physics_engine="{physics or PHYSICS[self.engine.major]}"\n'
        self._external = []
        self._resources = []
        self._nodes = []
        self._root_script = ""

    def write(self, name, text):
        text = dedent(text).lstrip("\n")
        if self.engine.major == 4 and name.endswith(".gd"):
            for old, new in _GODOT_4_SPELLING.items():
                text = re.sub(old, new, text)
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def node(self, path, kind="Spatial", *, at=(0, 0, 0), basis=None, group=None, code=None, **properties):
        parent, _, name = path.rpartition("/")
        groups = f' groups=["{group}"]' if group else ""
        if kind not in ("Node", "Label"):
            properties["transform"] = transform(at, basis)
        if code:
            properties["script"] = self._script(name, kind, code)
        self._nodes.append(
            _section(f'node name="{name}" type="{kind}" parent="{parent or "."}"{groups}', properties)
        )

    def instance(self, name, scene, at, **properties):
        header = f'node name="{name}" parent="." instance={self._refer(scene, "PackedScene")}'
        self._nodes.append(_section(header, {"transform": transform(at), **properties}))

    def shape(self, kind, **properties):
        self._resources.append(
            _section(f'sub_resource type="{kind}" id={len(self._resources) + 1}', properties)
        )
        return f"SubResource( {len(self._resources)} )"

    def body(self, path, shape, kind="StaticBody", **properties):
        self.node(path, kind, **properties)
        self.node(f"{path}/Shape", "CollisionShape", shape=shape)

    def box(self, path, size, at, kind="StaticBody", **properties):
        extents = f"Vector3( {size[0] / 2}, {size[1] / 2}, {size[2] / 2} )"
        self.body(path, self.shape("BoxShape", extents=extents), kind, at=at, **properties)

    def floor(self):
        self.box("Floor", (40, 1, 40), (0, -0.5, 0))

    def character(self, path, at, **properties):
        """An upright capsule, 0.3 m in radius and 1.6 m tall, with its feet at `at`."""
        lies_along_z = self.engine.major == 3
        self.node(path, "KinematicBody", at=at, **properties)
        self.node(
            f"{path}/Shape",
            "CollisionShape",
            at=(0, 0.8, 0),
            basis=[[1, 0, 0], [0, 0, -1], [0, 1, 0]] if lies_along_z else None,
            shape=self.shape("CapsuleShape", radius=0.3, height=1.0 if lies_along_z else 1.6),
        )

    def script(self, code):
        self._root_script = f"script = {self._script('level', 'Spatial', code)}\n"

    def save(self, name="level.tscn"):
        root = f'[node name="Level" type="Spatial"]\n{self._root_script}'
        self.write(
            name, "\n".join(["[gd_scene format=2]\n", *self._external, *self._resources, root, *self._nodes])
        )
        self.write("project.godot", f"config_version={self.engine.major + 1}\n\n{_NO_TEXT}{self.settings}")
        return find_project(self.root)

    def save_branch(self, node, name):
        """A scene with this node, the only one at the top, as its root."""
        nodes = "\n".join(self._nodes).replace(' parent="."', "").replace(f'parent="{node}"', 'parent="."')
        nodes = nodes.replace(f'parent="{node}/', 'parent="')
        self.write(name, "\n".join(["[gd_scene format=2]\n", *self._external, *self._resources, nodes]))

    def launch(self, **options):
        launch = Launch(
            engine=self.engine, project=self.save(), scene=SCENE, log_dir=self.root.parent / "logs"
        )
        return replace(launch, **options)

    def pilots(self, count=1, repeat=1, body=BODY, **options):
        (pilots,) = launch_pilots(self.launch(**options), body, games=1, count=count, repeat=repeat)
        return closing(pilots)

    def bake(self, ignore=(), **options):
        return bake(self.engine, self.save(), SCENE, ignore, self.root.parent / "logs", **options)

    def _script(self, name, kind, code):
        self.write(f"{name}.gd", f"extends {kind}\n{dedent(code)}")
        return self._refer(f"{name}.gd", "Script")

    def _refer(self, name, kind):
        self._external.append(
            f'[ext_resource path="res://{name}" type="{kind}" id={len(self._external) + 1}]\n'
        )
        return f"ExtResource( {len(self._external)} )"


def _section(header, properties):
    return f"[{header}]\n" + "".join(f"{name} = {value}\n" for name, value in properties.items())
