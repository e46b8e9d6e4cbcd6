"""What is wrong with a character or its adapter is named before any training."""

import pytest

from anna.core.errors import InputError

ADAPTER = "third_person_anna.gd"


@pytest.mark.parametrize(
    ("engine", "file", "old", "new", "said"),
    [
        ("godot3", ADAPTER, "func drive(", "func drive((", "The adapter .* has errors"),
        ("godot4", ADAPTER, "func drive(", "func drive((", "The adapter .* has errors"),
        ("godot3", ADAPTER, '"CameraPivot"', '"Neck"', "The adapter .* fails when it runs"),
        ("godot4", ADAPTER, "controls.jump)", "controls.leap)", "(?s)fails when it runs.*leap"),
        ("godot3", ADAPTER, "func drive(", "func steer(", r"has no function drive\("),
        (
            "godot3",
            ADAPTER,
            "(body, controls)",
            "(controls, body = null, c = 0, d = 0)",
            "fails when it runs",
        ),
        ("godot3", ADAPTER, 'press("sprint"', 'press("sprnt"', "(?s)presses 'sprnt'.*Did you mean 'sprint'"),
        ("godot3", ADAPTER, "MANY_BODIES = false", "MANY_BODIES = true", "has MANY_BODIES, and presses"),
        ("godot3", ADAPTER, "ADAPTER_VERSION = 1", "ADAPTER_VERSION = 2", "another version of anna"),
        ("godot3", ADAPTER, "stick.y)", "-stick.y)", "moves 180 degrees off its heading"),
        (
            "godot3",
            "third_person.gd",
            "direction * speed",
            "direction * 0",
            "does not move when it is driven",
        ),
        ("godot3", "third_person.gd", "var gravity = 20.0", "var gravity = 0.0", "does not fall"),
        ("godot3", "third_person.tscn", "shape = SubResource( 1 )", "", "has no collision shape"),
    ],
)
def test_a_fault_is_named(make, engine, file, old, new, said):
    game = make(engine)
    game.adapt()
    game.edit(file, old, new)
    with pytest.raises(InputError, match=said):
        game.measure()


def test_a_wrong_guess_says_how_to_get_an_adapter(make, cli, monkeypatch):
    game = make("godot3")
    game.edit("third_person.gd", "direction * speed", "direction * -speed")
    monkeypatch.chdir(game.root)
    smoke = cli("smoke --scene level.tscn --character third_person --godot-bin", game.godot_bin, code=1)
    assert "anna init --character res://third_person.tscn" in " ".join(smoke.out.split())


def test_smoke_names_a_character_that_does_not_move(make, cli, monkeypatch):
    game = make("godot3")
    game.adapt()
    game.edit(ADAPTER, "stick.y)", "0)")
    monkeypatch.chdir(game.root)
    smoke = cli("smoke --scene level.tscn --character third_person --godot-bin", game.godot_bin, code=1)
    assert "does not move when it is driven" in " ".join(smoke.out.split())


@pytest.mark.parametrize(
    ("character", "said"),
    [
        ("heroes/third_person.tscn", "Did you mean res://third_person.tscn?"),
        ("nobody.tscn", "There is no character at nobody.tscn"),
    ],
)
def test_a_missing_character(make, cli, monkeypatch, character, said):
    monkeypatch.chdir(make().root)
    assert said in " ".join(cli("train --scene level.tscn --character", character, code=2).err.split())
