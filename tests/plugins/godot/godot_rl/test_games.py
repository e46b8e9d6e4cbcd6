"""Stand-in games in real engines of both eras."""

import json
import re
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anna.core.errors import SceneLostError
from anna.core.registry import Registry
from anna.godot.project import find_project
from anna.plugins.godot.godot_rl import game as game_module
from anna.plugins.godot.pilot.scene import LevelScene
from anna.training.api import make_request
from anna.training.models.model_file import read_model
from anna.training.scenes.opening import open_scene
from tests.plugins.godot.agents.test_places import PACKER, engine_line, run
from tests.plugins.godot.godot_rl.games import ADDON, Game, free_port, opened
from tests.plugins.godot.projects import files, script

CLOCK = "func pay(delta):\n\treturn delta * 60\n"  # a point for each tick of the usual length
EYE = """
func get_obs_space():
	return {"eye_2d": {"space": "box", "size": [3, 36, 40]}}  #4
	return {"eye_2d": {"space": "box", "size": [40, 36, 4]}}  #3

var eye = SubViewport.new()  #4
var eye = Viewport.new()  #3

func _enter_tree():
	eye.size = Vector2(40, 36)
	eye.render_target_update_mode = eye.UPDATE_ALWAYS
	eye.render_target_v_flip = true  #3
	var patch = ColorRect.new()
	patch.color = Color(1, 0, 0)
	patch.size = Vector2(10, 20)  #4
	patch.rect_size = Vector2(10, 20)  #3
	eye.add_child(patch)
	add_child(eye)

func get_obs():
	return {"eye_2d": eye.get_texture().get_image().get_data().hex_encode()}  #4
	return {"eye_2d": eye.get_texture().get_data().get_data().hex_encode()}  #3
"""
GROWING_BAR = """
var bar = ColorRect.new()

func _enter_tree():
	bar.color = Color(1, 0, 0)
	add_child(bar)

func pay(_delta):
	bar.size = Vector2(bar.size.x + 0.5, 10)  #4
	bar.rect_size = Vector2(bar.rect_size.x + 0.5, 10)  #3
	return 0.0
"""
SCORER = """
var ticks_played = 0
func pay(delta):
	ticks_played += 1
	if {}:
		print("result ", {})
		get_tree().quit()
	return .pay(delta)  #3
	return super.pay(delta)  #4
"""


def shipped(cli, game, model, script, agents=16):
    """What each agent prints, in the game alone with the exported node in place of its sync node."""
    cli("export --format gdscript --model", model, "--out", game.root / "policy", "--godot-bin", game.engine)
    Game(game.engine, script, agents=[""] * agents)
    game.scene.write_text(game.scene.read_text().replace(f"{ADDON}/sync.gd", "policy/sync.gd"))
    output = run(game, "--fixed-fps", 60)
    assert "SCRIPT ERROR" not in output, output
    return [json.loads(each) for each in re.findall(r"result (.*)", output)]


def idle(scene):
    return scene.step(np.zeros((scene.rows, 4), np.float32))


def test_a_game_is_detected_learns_mixed_actions_resumes_and_ships(cli, godot_bin):
    game = Game(godot_bin, agents=[""] * 16)
    trained = cli("train --timesteps 12k --num-envs 2 --json", *game.flags).json
    manifest = read_model(Path(trained["model"])).manifest
    assert (manifest.about["task"], manifest.action_repeat, manifest.tick_rate) == ("godot-rl", 8, 60)
    names = [action["name"] for action in manifest.about["interface"]["actions"]]
    assert names == (["name", "push"] if game.major == 3 else ["push", "name"])
    played = cli("eval --episodes 32 --json --model", trained["model"], "--godot-bin", godot_bin).json
    assert played["mean_length"] == 4
    assert played["mean_return"] > 0.3 > played["baselines"]["constant"]["mean_return"]
    assert played.get("success_rate") == (1 if game.major == 4 else None)
    resumed = cli("train --timesteps 13k --num-envs 2 --resume --json", *game.flags).json
    assert resumed["resumed_from"] >= 12_000
    reward = shipped(cli, game, trained["model"], SCORER.format("ticks_played == 640", "reward / 20"))
    assert np.mean(reward) > played["mean_return"] - 0.1


def test_speed_leaves_the_physics_alone_and_every_process_has_its_own_seed(godot_bin, caplog):
    rate = "[physics]\ncommon/physics_fps=30\ncommon/physics_ticks_per_second=30\n"
    game = Game(godot_bin, CLOCK, sync="speed_up = 0.51", settings=rate)
    with game.open(num_envs=2, action_repeat=5) as scene:
        first = scene.reset(0).obs
        assert idle(scene).reward == pytest.approx([5] * 4)  # not the 15 ticks that follow a reset
        scene.close()
        scene.start()
        again = scene.reset(0).obs
    assert "60 ticks a second, in place of the project's 30" in caplog.text
    assert len({row.tobytes() for row in (*first, *again)}) == 8
    with game.open(num_envs=2, action_repeat=5) as scene:
        np.testing.assert_array_equal(scene.reset(0).obs, first)
    with game.open("eval", 2**30, action_repeat=5) as scene:
        assert not np.array_equal(scene.reset(0).obs, first[:2])


def test_an_unannounced_restart_is_cut_where_the_controller_says(caplog):
    game = Game("godot4", "func _init():\n\tepisode_ticks = 9999\n", agents=["reset_after = 77"])
    with game.open() as scene:
        scene.reset(0)
        steps = [idle(scene) for _ in range(20)]
    ages = [step.obs[0, 1] * 32 for step in steps if step.truncated[0]]
    assert len(ages) == 2
    assert max(ages) <= 16
    assert "80 ticks with no `done`" in caplog.text


def test_a_scripts_error_explains_the_silence(godot_bin):
    game = Game(godot_bin)
    sync = game.root / ADDON / "sync.gd"
    sync.write_text(sync.read_text().replace("_say(reply)", "_say(reply if _ticks < 30 else reply.gone)"))
    with game.open(**{"godot.step_timeout_sec": 1}) as scene, pytest.raises(SceneLostError) as lost:
        scene.reset(0)
        idle(scene)
    assert re.search(r"(?s)stalled.*A script failed at res://.*sync.gd:\d+.*gone", str(lost.value))


def test_training_outlives_a_killed_game(cli):
    script = """
    func get_info():
        if Engine.get_physics_frames() > 400 and not FileAccess.file_exists("res://died"):
            FileAccess.open("res://died", FileAccess.WRITE).close()
            OS.kill(OS.get_process_id())
        return {}
    """
    trained = cli("train --timesteps 400 --json", *Game("godot4", script).flags)
    assert "Restarting (1 of 5)" in trained.err
    assert trained.json["timesteps"] >= 400


def test_a_scene_that_never_connects_says_what_it_needs(cli, monkeypatch):
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")  # which has as little time to start
    game = Game("godot3")
    (game.root / ADDON / "sync.gd").write_text("extends Node\n")
    refused = cli("train --bridge godot-rl --set godot.ready_timeout_sec=0.5", *game.flags, code=1)
    assert "needs a Sync node" in refused.err


def test_the_stock_pilot_plays_its_level_without_the_sync_node():
    game = Game("godot4")
    config = make_request(Registry(), {"scene": game.scene, "bridge": "anna"}).resolve()
    with open_scene(config, "plan", 0, Path("logs")) as scene:
        assert (type(scene), scene.pinned["bridge"], config.run.action_repeat) == (LevelScene, "anna", 4)


def test_the_addons_csharp_does_not_stop_a_stock_engine(cli, monkeypatch):
    monkeypatch.delenv("ANNA_PREIMPORT_BEFORE_TRAIN")
    game = Game("godot4", f'func run_onnx():\n\treturn load("res://{ADDON}/onnx/Inference.cs")\n')
    (game.root / ADDON / "onnx").mkdir()
    (game.root / ADDON / "onnx/Inference.cs").write_text("class Inference {}")
    (game.root / "Game.csproj").touch()
    assert cli("train --timesteps 16 --json", *game.flags).json["engine"] == "godot"


@pytest.mark.parametrize("engine", ["godot3-window", "godot4"])
def test_a_cameras_picture_arrives_unscrambled(engine):
    game = Game(
        engine, EYE, agents=[""], settings='[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    )
    with game.open() as scene:
        red, green = scene.reset(0).obs["eye_2d"][0, :2]
    expected = np.zeros((36, 40), bool)
    expected[:20, :10] = True
    np.testing.assert_array_equal((red > 250) & (green < 5), expected)


@pytest.mark.parametrize("engine", ["godot3-window", "godot4"])
def test_a_video_shows_the_games_window_step_by_step(cli, engine):
    small = "[display]\nwindow/size/{0}width=96\nwindow/size/{0}height=80\n"
    settings = small.format("viewport_" * (engine == "godot4"))
    settings += '[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    game = Game(engine, GROWING_BAR, agents=[""], settings=settings)
    cli("train --timesteps 16 --model-out m.zip", *game.flags)
    cli("eval --model m.zip --episodes 2 --no-baselines --video play.gif", *game.flags)
    with Image.open("play.gif") as gif:
        assert gif.size == (96, 80)
        frames = [gif.seek(n) or np.asarray(gif.convert("RGB")) for n in range(gif.n_frames)]
    reds = [int(((frame[..., 0] > 200) & (frame[..., 1] < 50)).sum()) for frame in frames]
    assert len(set(reds)) > 2
    assert reds == sorted(reds)


def test_an_export_is_detected_and_keeps_its_own_action_repeat(tmp_path, cli):
    game = Game("godot4", sync="action_repeat = 4")
    project, pack, program = find_project(game.root), tmp_path / "my game.pck", tmp_path / "my game.x86_64"
    paths = json.dumps([project.res_path(file) for file in project.files()])
    Path("pack.gd").write_text(PACKER.format(pack=pack, paths=paths))
    run(game, "-s", tmp_path / "pack.gd")
    program.write_text(f'#!/bin/sh\nexec "{game.engine}" --main-pack "{pack}" "$@"\n')
    program.chmod(0o755)
    game.root.rename("gone")

    model = cli("train --timesteps 64 --json --scene", program).json["model"]
    line = f"eval --episodes 2 --no-baselines --json --model {model} --godot-bin {game.engine} --scene"
    assert cli(line, pack).json["mean_length"] == 8
    assert cli(line, pack, "--action-repeat", 16).json["mean_length"] == 2


def test_an_export_that_takes_no_scene_argument_starts_in_the_packed_scene(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    game, build = Game("godot4"), tmp_path / "build"
    (game.root / "three.tscn").write_text(Game("godot4", agents=[""] * 3, root="other").scene.read_text())
    project = find_project(game.root)
    paths = json.dumps([project.res_path(file) for file in project.files()])
    refusal = 'case "$*" in *.tscn*) echo compiled without support for path overrides; exit 1 ;; esac'
    pack = '"$(dirname "$(realpath "$0")")/game.pck"'
    template = f'#!/bin/sh\n{refusal}\nexec "{game.engine}" --main-pack {pack} "$@"\n'
    program = script(build / "game.x86_64", template)
    Path("pack.gd").write_text(PACKER.format(pack=build / "game.pck", paths=paths))
    run(game, "-s", tmp_path / "pack.gd")
    (build / "override.cfg").write_text('[application]\nconfig/name="mine"\n')
    before = files(build)

    with opened(scene=program, num_envs=1, **{"godot.packed_scene": "res://three.tscn"}) as scene:
        assert scene.rows == 3
    assert files(build) == before
    assert not list(tmp_path.glob("cache/exports/*"))


def test_one_press_of_play_serves_a_whole_job(cli, godot_bin, monkeypatch):
    assert game_module.USUAL_PORT == 11008
    game, port, waiting, statuses = Game(godot_bin), free_port(), threading.Event(), []
    invite = game_module._say_how_to_start
    monkeypatch.setattr(game_module, "_say_how_to_start", lambda launch: (invite(launch), waiting.set()))

    def press_play():
        if waiting.wait(60):
            line = engine_line(game, "--path", game.root, "--fixed-fps", 60, f"--port={port}")
            statuses.append(subprocess.run(line, capture_output=True, timeout=120).returncode)

    player = threading.Thread(target=press_play)
    player.start()
    Path("anna.toml").write_text(
        "[godot]\nready_timeout_sec = 60\n" + '[[stages]]\nscene = "game/game.tscn"\n' * 2
    )
    try:
        trained = cli(f"curriculum --timesteps 64 --no-launch --port {port} --eval-episodes 2 --json")
    finally:
        player.join()
    assert trained.err.count("Waiting for the game") == 1
    assert [stage["mean_length"] for stage in trained.json["stages"]] == [4, 4]
    assert statuses == [0]
