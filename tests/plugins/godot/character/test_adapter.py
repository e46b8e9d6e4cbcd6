"""What anna reads from a character's files. No engine runs."""

from textwrap import dedent

import pytest

from anna.core.errors import InputError
from anna.plugins.godot.character.adapter import write_adapter
from anna.plugins.godot.character.guess import VIEWPORT_CAMERA, guess
from tests.godot.levels import make_project

SCENE = """\
[gd_scene format=3]
[ext_resource type="Script" path="res://hero.gd" id="1_a"]
[ext_resource type="PackedScene" path="res://rig.tscn" id="2_b"]
[node name="Hero" type="CharacterBody3D"]
script = ExtResource("1_a")
[node name="Rig" parent="." instance=ExtResource("2_b")]
"""
RIG = """\
[gd_scene format=3]
[ext_resource type="Script" path="res://rig.gd" id="1"]
[node name="CameraRig" type="Node3D"]
script = ExtResource("1")
[node name="Eye" type="Camera3D" parent="."]
"""
STICK = 'var v = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")\n'


def hero(root, code, actions=None, **files):
    bound = (
        f'{name}={{\n"events": [Object(InputEventKey,"keycode":{key})]\n}}\n'
        for name, key in (actions or {}).items()
    )
    files = {
        "hero.tscn": SCENE,
        "rig.tscn": RIG,
        "hero.gd": dedent(code),
        **{f"{k}.gd": v for k, v in files.items()},
    }
    return make_project(root, "config_version=5\n[input]\n" + "".join(bound), files), root / "hero.tscn"


@pytest.mark.parametrize(
    ("code", "rig", "turned", "frame"),
    [
        ("velocity = Vector3(v.x, 0, v.y)", "", None, None),
        ("rotate_y(-event.relative.x)\nvelocity = transform.basis * v", "", ".", "."),
        ("velocity = $Rig.global_basis * v", "rotation.y -= event.relative.x", "Rig", "Rig/Eye"),
        ("@onready var neck := %Rig\nneck.rotate_y(event.relative.x)\nneck.basis * v", "", "Rig", "Rig/Eye"),
        ("velocity = $Rig.basis * v", "yaw -= event.relative.x\nrotation.y = yaw", None, "Rig/Eye"),
        ("get_viewport().get_camera_3d().basis * v", "", None, VIEWPORT_CAMERA),
        ("# rotate_y(event.relative.x)\n$Skin.basis = Basis.looking_at(v)", "", None, None),
    ],
)
def test_what_turns_and_what_movement_is_relative_to(tmp_path, code, rig, turned, frame):
    guessed = guess(*hero(tmp_path, STICK + code, rig=rig))
    assert (guessed.turned, guessed.frame) == (turned, frame)


def test_actions_are_known_by_their_names_or_their_keys(tmp_path):
    keys = {
        "look_left": 0,
        "look_up": 0,
        "lewo": 65,
        "prawo": 68,
        "naprzód": 87,
        "skok": 32,
        "Run": 0,
        "roll": 0,
    }
    polls = "".join(f'Input.is_action_pressed("{name}")\n' for name in keys)
    guessed = guess(*hero(tmp_path, "extends Walker", keys | {"jump": 0}, base=f"class_name Walker\n{polls}"))
    assert guessed.actions == {
        "left": "lewo",
        "right": "prawo",
        "forward": "naprzód",
        "jump": "skok",
        "sprint": "Run",
    }
    assert not guessed.analogue


def test_turning_the_mesh_to_its_motion_is_not_tank_steering(tmp_path):
    code = """
        if Input.is_action_pressed("ui_left"):
            way.x -= 1
            $Skin.rotation.y = PI / 2
        if Input.is_action_pressed("ui_right"):
            $Skin.rotation.y = -PI / 2
            way.x += 1
        """
    assert guess(*hero(tmp_path, code)).actions == {"left": "ui_left", "right": "ui_right"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"left": 65, "right": 68, "jump": 87}, {"left": "left", "right": "right", "jump": "jump"}),
        ({"run_left": 65, "run_right": 68}, {"left": "run_left", "right": "run_right"}),
    ],
)
def test_no_action_has_two_roles(tmp_path, keys, expected):
    project, scene = hero(tmp_path, "".join(f'Input.is_action_pressed("{name}")\n' for name in keys), keys)
    scene.write_text(SCENE.replace("CharacterBody3D", "CharacterBody2D"))
    assert guess(project, scene).actions == expected


def test_an_adapter_says_what_was_guessed_and_is_never_overwritten(tmp_path):
    path = write_adapter(*hero(tmp_path, STICK))
    assert "It has no action to jump." in path.read_text()
    path.write_text("mine")
    assert write_adapter(*hero(tmp_path, STICK)).read_text() == "mine"


def test_a_scene_without_a_body_is_refused(tmp_path):
    project, _ = hero(tmp_path, "")
    with pytest.raises(InputError, match="has no character body"):
        write_adapter(project, tmp_path / "rig.tscn")
