"""Targets for what games send. Each spoils a sound exchange, and uses what is read as anna would."""

import io
import json
import struct
from types import SimpleNamespace

import numpy as np

from anna.godot.baking import geometry
from anna.godot.baking.geometry_2d import outline_2d
from anna.godot.baking.shapes import Shape
from anna.godot.bridge.launch import BaseLaunch
from anna.godot.bridge.wire import MAX_HELLO_BYTES, Kind, Wire
from anna.nav.levels.view import View
from anna.plugins.godot.agents import agent_spec as own_spec
from anna.plugins.godot.agents import link as own_link
from anna.plugins.godot.godot_rl import agent_spec as rl_spec
from anna.plugins.godot.godot_rl import frames as rl_frames
from anna.plugins.godot.godot_rl.wire import SyncWire
from anna.plugins.godot.odisea import link as odisea_link
from anna.plugins.godot.odisea.frames import NARROW, WIDE
from tests.fuzz.mutations import ODD_NUMBERS, spoilt_bytes, spoilt_json

AGENT = {"node": "Car", "script": "res://agent.gd"}
CAST = {
    "interface": {
        "senses": [
            {"name": "rays", "kind": "vector", "shape": [3]},
            {"name": "eye", "kind": "image", "shape": [1, 2, 2]},
        ],
        "actions": [
            {"name": "gear", "kind": "discrete", "size": 3},
            {"name": "steer", "kind": "continuous", "size": 1},
        ],
    },
    "agents": [AGENT, AGENT],
    "episode_seconds": 10,
    "tick_rate": 60,
}
ENV_INFO = {
    "n_agents": 2,
    "observation_space": {
        "obs": {"space": "box", "size": [2]},
        "door": {"space": "discrete", "size": 3},
        "eye_2d": {"space": "box", "size": [1, 2, 2]},
    },
    "action_space": {"gear": {"action_type": "discrete", "size": 3}},
    "agent_policy_names": ["a", "a"],
}
SHAPES = {
    "box": [1, 2, 3],
    "sphere": [1],
    "capsule": [0.5, 2, 1],
    "cylinder": [1, 2],
    "convex": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1],
    "concave": [0, 0, 0, 1, 0, 0, 0, 1, 0],
    "heightmap": [2, 2, 0, 1, 0, 1],
    "plane": [0, 1, 0, 0],
}
SHAPES_2D = {
    "polygon": [0, 0, 0, 1, 0, 1, 0, 1, 1],
    "segments": [0, 0, 0, 1, 1, 1],
    "boundary": [0, 0, 0, 0, 1, 1],
}


def connection(data):
    """One on which these bytes have come, and then its end."""
    incoming = io.BytesIO(data)
    ignored = dict.fromkeys(("sendall", "settimeout", "gettimeout", "close"), lambda *_: None)
    return SimpleNamespace(makefile=lambda _: incoming, recv=incoming.read, **ignored)


def exchange(rng, frames, header=lambda kind, size: struct.pack("<II", kind, size)):
    """The bytes of (kind, payload) pairs, with one payload or the whole stream spoilt."""
    data, chosen = b"", rng.randrange(len(frames) + 1)
    for index, (kind, payload) in enumerate(frames):
        if index == chosen:
            payload = (spoilt_json if kind == Kind.MESSAGE else spoilt_bytes)(rng, payload)
        elif kind == Kind.MESSAGE:
            payload = json.dumps(payload).encode()
        data += header(kind, len(payload)) + payload
    return spoilt_bytes(rng, data) if chosen == len(frames) else data


def floats(*numbers):
    return np.array(numbers, "<f4").tobytes()


def bridge(rng):
    frames = [(Kind.MESSAGE, {"protocol": 1, "token": "a"}), (Kind.NUMBERS, floats(1, 2, 3))]
    wire = Wire(connection(exchange(rng, frames)))
    assert isinstance(wire.receive_message(MAX_HELLO_BYTES), dict)
    assert wire.receive_numbers(3).shape == (3,)


def own_agents(rng):
    frames = [
        (Kind.MESSAGE, CAST),
        (Kind.MESSAGE, {"metrics": ["laps"]}),
        (Kind.OUTCOME, floats(1, *[0.5] * 8, 1, 4, 1, 0, 0, 0, 7) + bytes(12)),
        (Kind.PICTURE, floats(2, 1) + bytes(6)),
        (Kind.MESSAGE, {"fault": {"agent": AGENT, "method": "observe", "complaint": "is odd"}}),
        (Kind.MESSAGE, {"parameters": ["laps"]}),
    ]
    launch = BaseLaunch(scene="res://main.tscn", log_dir=None)
    link = own_link.Link(launch, SimpleNamespace(getsockname=lambda: ("", 0)))
    link.welcome(Wire(connection(exchange(rng, frames))), {"protocol": 1})
    link.wait_for_scene()
    spec: own_spec.AgentSpec = link.spec
    spec.episode_limit(4)
    link.act(np.array([spec.interface.action_space.sample() for _ in spec.agents]))
    step = link.outcome().step
    assert np.isfinite(step.reward).all() and spec.interface.observation_space is not None
    assert link.picture(100).ndim == 3
    link.outcome()


def godot_rl(rng):
    seen = {"obs": [0.5, 1], "door": 2, "eye_2d": "00ff00ff"}
    reply = {"obs": [seen, seen], "reward": [0, 1], "done": [False, True], "info": [{}, {"is_success": True}]}
    frames = [(Kind.MESSAGE, ENV_INFO), (Kind.MESSAGE, reply)]
    wire = SyncWire(connection(exchange(rng, frames, lambda _, size: struct.pack("<I", size))))
    spec = rl_spec.AgentSpec.of(wire.receive_message(), None, "the game")
    reader = rl_frames.Frames(spec, 0)
    assert reader.observation_space is not None
    assert np.isfinite(reader.outcome(wire.receive_message()).reward).all()


def odisea(rng):
    frame = {"obs": [0.5] * 12, "reward": 1, "done": True, "done_reason": "success"}
    if layout := rng.choice([NARROW, WIDE, None]):
        data = spoilt_bytes(rng, layout.pack(*[0.5] * (layout.size // 4), 0) * 3)
    else:
        data = (json.dumps(frame).encode() + b"\n") * 2 + spoilt_json(rng, frame) + b"\n"
    link = odisea_link.Link(connection(data))
    for read in (link.greet(), link.receive()):
        assert len(read.obs) in (12, 13) and read.ending and read.is_finite in (True, False)


def _spoilt_geometry(rng, shapes, sizes):
    """anna's own script lists the colliders, but a level may give any number as a size or a pose."""
    poses = np.tile(np.eye(4, 3, dtype="f4"), (2, 2, 1, 1))
    changed = rng.choice([shapes[0].numbers[sizes], poses[0, 0], poses[1, 0]])
    for _ in range(rng.choice([1, 3, 20])):
        changed.flat[rng.randrange(changed.size)] = rng.choice(ODD_NUMBERS)
    return geometry.Geometry(
        physics=rng.choice(list(geometry.Physics)),
        major=rng.choice([3, 4]),
        shapes=shapes,
        layers=np.ones(2, np.uint32),
        hazards=np.zeros(2, bool),
        part_colliders=np.arange(2),
        part_shapes=np.arange(2),
        body_poses=poses[0],
        own_poses=poses[1],
        markers=np.zeros((0, 3)),
    )


def colliders(rng):
    shapes = [Shape(kind, np.array(numbers, "f4"), margin=0.04) for kind, numbers in SHAPES.items()]
    shapes = rng.sample(shapes, 2)
    sizes = {"capsule": slice(2), "heightmap": slice(2, None)}.get(shapes[0].kind, slice(None))
    level = _spoilt_geometry(rng, shapes, sizes)
    triangles, owners, surfaces = geometry.triangulate(level)
    geometry.distorted_colliders(level)
    assert np.isfinite(triangles).all() and len(triangles) == len(owners) == len(surfaces)


def colliders_2d(rng):
    shapes = [
        Shape(kind, np.float32([*corners, 0, 0, 0, 2, 2, 2]), corners=len(corners) // 3, one_way=is_one_way)
        for kind, corners in SHAPES_2D.items()
        for is_one_way in (False, True)
    ]
    level = _spoilt_geometry(rng, rng.sample(shapes, 2), slice(None))
    triangles, *by_triangle = outline_2d(level, View(rng.choice(["side", "top-down"]), 32))
    assert np.isfinite(triangles).all() and {len(each) for each in by_triangle} == {len(triangles)}
