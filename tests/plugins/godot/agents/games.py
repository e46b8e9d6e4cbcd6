"""Small games with agents of their own, for either generation."""

import textwrap
from contextlib import contextmanager

from anna.core.registry import Registry
from anna.godot.project import find_project
from anna.plugins.godot.init.addon import install_addon
from anna.plugins.godot.init.project_file import add_autoload
from anna.training.api import make_request
from anna.training.scenes.opening import configure, open_scene
from tests.conftest import engine_path

EXTENDS = 'extends "res://addons/anna/agent.gd"\n'
PLAIN = """
func declare():
    sense_vector("x", 2)
    action_discrete("move", 3)
    episode_seconds = 0.2
    independent = true
func reset():
    pass
func observe():
    return {"x": [0.5, 1]}
func act(action, delta):
    add_reward(action.move * delta)
"""
AGENT = '[node name="{name}" type="Node" parent="{parent}"]\nscript = ExtResource( 1 )\n'
SQUARE = """
[node name="Mark" type="Polygon2D" parent="."]
color = Color( 1, 0, 0, 1 )
polygon = PoolVector2Array( -50, -50, 50, -50, 50, 50, -50, 50 )
"""
SMALL_AND_PLAIN = """
[display]
window/size/width=64
window/size/height=64
window/size/viewport_width=64
window/size/viewport_height=64
[rendering]
renderer/rendering_method="gl_compatibility"
quality/driver/driver_name="GLES2"
"""


class Game:
    def __init__(self, root, engine, settings=""):
        self.root, self.engine = root, engine_path(engine)
        self.scene = root / "game.tscn"
        root.mkdir(exist_ok=True)
        version = 5 if engine == "godot4" else 4
        application = '[application]\nconfig/name="t"\nrun/main_scene="res://game.tscn"\n'
        (root / "project.godot").write_text(f"config_version={version}\n{application}{settings}")
        install_addon(find_project(root))
        add_autoload(find_project(root))

    def write(self, script, nodes="", resources="", root="Node2D"):
        (self.root / "agent.gd").write_text(EXTENDS + textwrap.dedent(script))
        nodes = nodes or AGENT.format(name="Agent", parent=".")
        self.scene.write_text(
            '[gd_scene format=2]\n[ext_resource path="res://agent.gd" type="Script" id=1]\n'
            f'{resources}\n[node name="Game" type="{root}"]\n{nodes}'
        )
        return self

    @property
    def flags(self):
        return "--scene", self.scene, "--godot-bin", self.engine

    @contextmanager
    def open(self, games=3, purpose="eval", **settings):
        asked = {"scene": self.scene, "godot_bin": self.engine, "action_repeat": 1, **settings}
        config = configure(make_request(Registry(), asked))
        with open_scene(config, purpose, 0, self.root.parent / "logs", games) as scene:
            scene.start()
            yield scene
