"""From a project, from an export, on Play in the editor, and with no trainer at all."""

import json
import re
import socket
import struct
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anna.core.errors import InputError
from anna.godot.bridge.editor_handshake import editor_handshake
from anna.godot.bridge.peer import listen
from anna.godot.project import find_project
from anna.godot.projects.addon_files import has_agent
from anna.godot.projects.exported import read_export
from anna.plugins.godot.init.addon import install_addon
from anna.training.models.model_file import read_model
from tests.godot.levels import Sketch, place
from tests.platforms import ON_WINDOWS
from tests.plugins.godot.agents.games import AGENT, EXTENDS, PLAIN, SMALL_AND_PLAIN, SQUARE, Game
from tests.plugins.godot.test_names import kind_of

SHORT = "--timesteps 300 --action-repeat 1"
TALKER = PLAIN + 'func _ready():\n    print("ready ", is_driven(), " ", parameter("size", 3))\n'
PACKER = """extends SceneTree
func _initialize():
    var packer = PCKPacker.new()
    packer.pck_start("{pack}", 32)
    for path in {paths}:
        packer.add_file(path, path)
    packer.flush(false)
    quit()
"""


def engine_line(game, *arguments):
    return [game.engine, *["--headless"] * game.engine.endswith("4"), *map(str, arguments)]


def run(game, *arguments):
    line = engine_line(game, "--path", game.root, *arguments)
    return subprocess.run(
        line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120
    ).stdout


def game_for(folder, godot_bin, script=PLAIN):
    return Game(folder / "game", Path(godot_bin).name).write(script)


def test_with_no_trainer_the_game_just_runs_even_past_a_stale_invitation(tmp_path, godot_bin):
    game = game_for(tmp_path, godot_bin, TALKER)
    output = run(game, "--quit")
    assert "alse 3" in output
    assert not re.search("ERROR|WARNING", output.replace("ERROR: VisualServer attempted", ""))

    with socket.create_server(("127.0.0.1", 0)) as silent:
        stale = find_project(game.root).import_cache / "anna_invitation.json"
        stale.parent.mkdir(exist_ok=True)
        stale.write_text(json.dumps({"port": silent.getsockname()[1], "token": "old"}))
        assert "alse 3" in run(game, "--quit")
    assert not stale.exists()


def test_one_press_of_play_serves_a_whole_curriculum(tmp_path, cli, godot_bin):
    script = PLAIN.replace("action.move * delta", 'parameter("pay", 0) * delta * 60')
    game = game_for(tmp_path, godot_bin, script)
    file = find_project(game.root).import_cache / "anna_invitation.json"
    modes, done = [], threading.Event()

    def press_play():
        while not file.exists():
            if done.wait(0.05):
                return
        modes.append(file.stat().st_mode & 0o777)
        run(game)

    stages = "".join(
        f'[[stages]]\nscene = "game/game.tscn"\ngodot.parameters.pay = {pay}\n' for pay in (1, 2)
    )
    Path("anna.toml").write_text(f"[godot]\nready_timeout_sec = 60\n{stages}")
    player = threading.Thread(target=press_play)
    player.start()
    try:
        trained = cli(f"curriculum {SHORT} --no-launch --eval-episodes 2 --json")
    finally:
        done.set()
        player.join()
    assert trained.err.count("Press Play") == 1
    assert [stage["mean_return"] for stage in trained.json["stages"]] == pytest.approx([12, 24])
    assert modes == [0o600]
    assert not file.exists()


def test_an_export_trains_and_its_pack_plays_the_model(tmp_path, cli, godot_bin):
    game = game_for(tmp_path, godot_bin)
    pack, program = tmp_path / "build" / "my game.pck", tmp_path / "build" / "my game.x86_64"
    pack.parent.mkdir()
    paths = [find_project(game.root).res_path(file) for file in find_project(game.root).files()]
    (tmp_path / "pack.gd").write_text(PACKER.format(pack=pack, paths=json.dumps(paths)))
    run(game, "-s", tmp_path / "pack.gd")
    program.write_text(f'#!/bin/sh\nexec "{game.engine}" --main-pack "{pack}" "$@"\n')
    program.chmod(0o755)
    game.root.rename(tmp_path / "gone")

    model = cli(f"train {SHORT} --json --scene", program).json["model"]
    about = read_model(Path(model)).manifest.about
    assert (about["task"], about["interface"]["senses"][0]["name"]) == ("agent", "x")
    played = cli(
        "eval --episodes 3 --no-baselines --json --model", model, "--scene", pack, "--godot-bin", game.engine
    )
    assert played.json["mean_length"] == 12


def test_a_playtest_says_why_it_cannot_use_an_agents_model(tmp_path, cli):
    game = game_for(tmp_path, "godot3")
    model = cli("train --timesteps 16 --num-envs 1 --json", *game.flags).json["model"]
    for flags in (game.flags, game.flags[2:]):
        refusal = cli("playtest --model", model, *flags, code=2).err
        assert "only a model of anna's pilot" in refusal
        assert "leave out --model" in refusal


def test_only_a_program_with_a_pack_is_an_export(tmp_path, cli):
    program = tmp_path / "game.x86_64"
    program.write_bytes(b"#!/bin/sh\n")
    program.chmod(0o755)
    assert "holds no pack" in cli("train --scene", program, code=2).err
    assert "no exported game" in cli("train --scene other.pck", code=2).err
    pack = b"GDPC" + struct.pack("<II", 2, 4) + bytes(100)
    program.write_bytes(b"program" + pack + struct.pack("<Q", len(pack)) + b"GDPC")
    assert read_export(program).major == 4
    assert cli("train --dry-run --json --scene", program).json["timesteps"]  # and it starts nothing
    if not ON_WINDOWS:
        program.chmod(0o644)
        with pytest.raises(InputError, match="chmod"):
            read_export(program)


def test_a_video_comes_from_the_engine(tmp_path, cli):
    mover = PLAIN.replace("add_reward(action.move * delta)", 'get_node("../Mark").position.x -= 3')
    game = Game(tmp_path / "game", "godot4", SMALL_AND_PLAIN).write(
        mover, SQUARE + AGENT.format(name="A", parent=".")
    )
    model = cli(f"train {SHORT} --json", *game.flags).json["model"]
    cli("eval --episodes 1 --no-baselines --video play.gif --model", model, "--godot-bin", game.engine)
    with Image.open("play.gif") as film:
        areas = []
        for index in (0, film.n_frames - 1):
            film.seek(index)
            areas.append((np.array(film.convert("RGB"))[..., 0] > 200).sum())
    assert areas[0] > areas[1] > 0


def test_a_scene_has_an_agent_through_instances_and_base_classes_but_not_by_naming_another(tmp_path):
    game = Game(tmp_path / "game", "godot4").write(PLAIN)
    using = '[gd_scene format=3]\n[ext_resource type="Script" path="{}" id="1"]\n'
    files = {
        "base.gd": f"class_name Racer\n{EXTENDS}",
        "heir.gd": "extends Racer\n",
        "menu.gd": 'func play():\n\tget_tree().change_scene_to_file("res://game.tscn")\n',
        "spawner.gd": 'const BOT = preload("game.tscn")\n',
        **{f"{name}.tscn": using.format(f"res://{name}.gd") for name in ("heir", "menu", "spawner")},
        "level.tscn": using.format("res://game.tscn"),
    }
    for name, text in files.items():
        (game.root / name).write_text(text)
    found = {file.stem for file in game.root.glob("*.tscn") if has_agent(find_project(game.root), file)}
    assert found == {"game", "heir", "spawner", "level"}


def test_the_stock_pilot_plays_a_level_with_no_agent_while_a_trainer_waits_for_play(tmp_path, godot_bin):
    sketch = Sketch(tmp_path / "game", godot_bin)
    sketch.settings += '[autoload]\nAnnaLink="*res://addons/anna/anna.gd"\n'
    sketch.floor()
    project = sketch.launch().project
    install_addon(project)
    assert kind_of(str(project.file(sketch.launch().scene))) == "pilot"
    with listen(None) as waiting, editor_handshake(project, waiting.getsockname()[1], "token"):
        with sketch.pilots() as pilots:
            assert len(place(pilots, (1, 0, 1, 0)))
        with pytest.raises(TimeoutError):
            waiting.accept()
