"""Stand-in games in a real engine, and a mock of one for faults and odd frames."""

import json
import re
import socket
import struct
import textwrap
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from anna.core.registry import Registry
from anna.training.api import make_request
from anna.training.scenes.opening import configure, open_scene
from tests.conftest import engine_path

ADDON = "addons/godot_rl_agents"
SCENE = f"""[gd_scene format=2]
[ext_resource path="res://agent.gd" type="Script" id=1]
[ext_resource path="res://{ADDON}/sync.gd" type="Script" id=2]
[node name="Game" type="Node2D"]
"""
NODE = '[node name="{}" type="Node" parent="."]\nscript = ExtResource( {} )\n{}\n'


@contextmanager
def opened(purpose="eval", seed=0, episodes=None, **settings):
    config = configure(make_request(Registry(), settings))
    with open_scene(config, purpose, seed, Path("logs"), episodes) as scene:
        scene.start()
        yield scene


class Game:
    """`script` extends the stand-in controller. `agents` holds the properties of each, as a scene does."""

    def __init__(self, engine, script="", agents=("", ""), sync="", settings="", root="game"):
        self.root, self.engine = Path(root).absolute(), engine_path(Path(engine).name)
        self.major = 4 if self.engine.endswith("4") else 3
        self.scene = self.root / "game.tscn"
        (self.root / ADDON).mkdir(parents=True, exist_ok=True)
        for name in ("sync.gd", "controller.gd"):
            self._write(f"{ADDON}/{name}", Path(__file__).with_name(name).read_text())
        self._write("agent.gd", f'extends "res://{ADDON}/controller.gd"\n{textwrap.dedent(script)}')
        application = '[application]\nconfig/name="t"\nrun/main_scene="res://game.tscn"\n'
        self._write("project.godot", f"config_version={self.major + 1}\n{application}{settings}")
        nodes = [NODE.format(f"Agent{index}", 1, each) for index, each in enumerate(agents)]
        self._write("game.tscn", SCENE + "".join(nodes) + NODE.format("Sync", 2, sync))

    @property
    def flags(self):
        return "--scene", self.scene, "--godot-bin", self.engine

    def open(self, *arguments, **settings):
        return opened(*arguments, scene=self.scene, godot_bin=self.engine, **settings)

    def _write(self, name, text):
        (self.root / name).write_text(re.sub(rf"(?m)^.*#{7 - self.major}\n", "", text))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def framed(message):
    payload = message if isinstance(message, bytes) else json.dumps(message).encode()
    return struct.pack("<I", len(payload)) + payload


BOX = {"obs": {"space": "box", "size": [2]}}
EYE_SPACE = {"eye_2d": {"space": "box", "size": [3, 36, 40]}} | BOX
STEER = {"steer": {"action_type": "continuous", "size": 1}}


class Mock(threading.Thread):
    """Connects as a game on Play does. `step` gives what to change in a step's reply, or its raw bytes."""

    def __init__(self, step=lambda count: {}, agents=1, obs=None, **info):
        super().__init__(daemon=True)
        self.port, self.heard = free_port(), []
        self._step, self._obs = step, [obs or {"obs": [0, 0]}] * agents
        self._info = {"n_agents": agents, "observation_space": BOX, "action_space": STEER, **info}
        self._over = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self.join()

    @property
    def flags(self):
        return "--bridge", "godot-rl", "--no-launch", "--port", self.port

    @contextmanager
    def open(self, **settings):
        with self, opened(bridge="godot-rl", launch=False, port=self.port, **settings) as scene:
            yield scene

    def run(self):
        while not self._over.wait(0.01):
            with (
                suppress(OSError),
                socket.create_connection(("127.0.0.1", self.port)) as link,
                link.makefile("rb") as incoming,
            ):
                while header := incoming.read(4):
                    self.heard.append(json.loads(incoming.read(*struct.unpack("<I", header)).decode("ascii")))
                    link.sendall(self._answer(self.heard[-1]["type"]))

    def _answer(self, kind):
        count = len(self._obs)
        if kind == "action":
            change = self._step(sum(each["type"] == kind for each in self.heard) - 1)
            usual = {"type": "step", "obs": self._obs, "reward": [1] * count, "done": [False] * count}
            return change if isinstance(change, bytes) else framed(usual | change)
        rest = {"env_info": self._info, "reset": {"obs": self._obs}, "call": {"returns": [0.016667] * count}}
        return framed({"type": kind, **rest[kind]}) if kind in rest else b""
