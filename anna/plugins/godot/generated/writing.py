"""A `Blueprint` as a Godot scene: its blocks, pads and targets, a player with its body, and daylight."""

import math
from pathlib import Path

import numpy as np

from anna.godot.player.study import MOVEMENT
from anna.godot.projects.level_writer import SceneWriter, numbers, transform, vector
from anna.nav.episodes.body import make_body
from anna.nav.generating.blueprint import ROUND_SIDES, TICK_RATE, Block, Blueprint
from anna.nav.levels.actors import Vector
from anna.nav.settings import PilotSettings

_SCRIPTS = Path(__file__).parent / "scripts"
_IN_GODOT_3 = {
    "@export": "export",
    "AnimatableBody3D": "KinematicBody",
    "CharacterBody3D": "KinematicBody",
    "Area3D": "Area",
    "var _air_jumps_left": "var velocity: Vector3 = Vector3()\nvar _air_jumps_left",
    "floor_max_angle =": "var floor_max_angle: float =",
    "move_and_slide()": "velocity = move_and_slide(velocity, Vector3.UP, true, 4, floor_max_angle)",
}
_THINNEST = 0.01  # metres; a body that cannot jump gets hurdles of no height, which Godot refuses


def scene_text(plan: Blueprint, start: Vector, major: int) -> str:
    scene = SceneWriter(plan.name, major)
    layers = str(make_body(plan.pilot).collision_mask)
    _add_daylight(scene)
    _add_player(scene, plan.pilot, start)
    for block in plan.blocks:
        if block.seconds:
            _add_platform(scene, block, layers)
        elif min(block.size) >= _THINNEST:
            colour = "wall" if block.size[1] > min(block.size[::2]) else "floor"
            _add_block(scene, block, "Block", "StaticBody", colour, collision_layer=layers)
    for pad in plan.pads:
        settings = {"script": _script(scene, "jump_pad"), "speed": numbers(pad.speed)}
        scene.connect(_add_block(scene, pad.volume, "Pad", "Area", "pad", **settings), "body_entered")
    for target in plan.targets:
        marker = scene.marker("Target", "anna_target", target)
        scene.show(marker, "SphereMesh", "target", radius="0.15", height="0.3")
    return scene.text()


def _script(scene: SceneWriter, name: str) -> str:
    code = (_SCRIPTS / f"{name}.gd").read_text("utf-8")
    for new, old in _IN_GODOT_3.items() if scene.major == 3 else ():
        code = code.replace(new, old)
    return scene.script(code)


def _add_block(scene: SceneWriter, block: Block, name: str, kind: str, colour: str, **more: str) -> str:
    middle = block.turn.apply((0, -block.size[1] / 2, 0)) + block.top
    pose = transform(middle, math.degrees(block.yaw), math.degrees(block.pitch))
    if not block.is_round:
        body = scene.collider(name, kind, scene.box_shape(block.size), pose, **more)
        scene.show(body, "CubeMesh", colour, size=vector(block.size))
        return body
    # A prism with the blueprint's own corners, since Godot's cylinders cannot be oval.
    upright = Block((0, block.size[1] / 2, 0), block.size, is_round=True)
    corners = np.unique(upright.triangles().reshape(-1, 3), axis=0)
    shape = scene.resource("ConvexPolygonShape", points=f"PoolVector3Array( {numbers(corners)} )")
    body = scene.collider(name, kind, shape, pose, **more)
    radius = numbers(0.5 / math.cos(math.pi / ROUND_SIDES))
    unit = {"top_radius": radius, "bottom_radius": radius, "height": "1", "radial_segments": str(ROUND_SIDES)}
    scene.show(body, "CylinderMesh", colour, transform(yaw=180 / ROUND_SIDES, scale=block.size), **unit)
    return body


def _add_platform(scene: SceneWriter, block: Block, layers: str) -> None:
    settings = {
        "collision_layer": layers,
        "script": _script(scene, "platform"),
        "travel": vector(block.travel),
        "seconds": repr(round(TICK_RATE * block.seconds) / TICK_RATE),  # whole ticks, as in its track
    }
    if scene.major == 3:
        settings["motion/sync_to_physics"] = "true"
    kind = "KinematicBody" if scene.major == 3 else "AnimatableBody"
    _add_block(scene, block, "Platform", kind, "accent", **settings)


def _add_player(scene: SceneWriter, pilot: PilotSettings, feet: Vector) -> None:
    body = make_body(pilot)
    movement = {name: repr(value) for name, value in pilot.model_dump(include=MOVEMENT).items()}
    player = scene.node(
        "Player",
        "KinematicBody",
        ".",
        transform=transform(np.add(feet, (0, 0.05, 0))),
        collision_mask=str(body.collision_mask),
        script=_script(scene, "walker"),
        **movement,
    )
    # In Godot 3 a capsule lies along Z, and its height leaves out its caps.
    is_old, radius = scene.major == 3, numbers(body.radius)
    pose = transform((0, body.height / 2, 0), pitch=90 * is_old)
    height = numbers(body.height - 2 * body.radius * is_old)
    shape = scene.resource("CapsuleShape", radius=radius, height=height)
    scene.node("Shape", "CollisionShape", player, transform=pose, shape=shape)
    measures = {"radius": radius, "mid_height" if is_old else "height": height}
    scene.show(player, "CapsuleMesh", "player", pose, **measures)
    behind = transform((0, body.height + 3, 5), pitch=-25)
    scene.node("Camera", "Camera", player, transform=behind, current="true")


def _add_daylight(scene: SceneWriter) -> None:
    scene.node("Sun", "DirectionalLight", ".", transform=transform(yaw=30, pitch=-55), shadow_enabled="true")
    sky = scene.resource(
        "Environment",
        background_mode="1",  # a plain colour
        background_color="Color( 0.55, 0.7, 0.85, 1 )",
        ambient_light_color="Color( 0.5, 0.5, 0.55, 1 )",
        ambient_light_sky_contribution="0.0",
        **({} if scene.major == 3 else {"ambient_light_source": "2"}),  # that colour
    )
    scene.node("Sky", "WorldEnvironment", ".", environment=sky)
