"""How settings, a model's own among them, reach 2D levels."""

from dataclasses import replace
from pathlib import Path

import pytest

from anna import Request
from anna.core.registry import Registry
from anna.toolkit.playing import RandomPolicy, play
from anna.training.api import request_for
from anna.training.courses.plan import make_plan
from anna.training.models.model import with_model
from anna.training.models.model_file import read_model
from anna.training.scenes.opening import open_scene
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.godot.levels_2d import ROAMER, RUNNER, Sketch2D, vector

TRAIN = "train --engine twin --timesteps 64 --no-verify --json"
EVAL = "eval --engine twin --episodes 4 --max-steps 5 --no-baselines --json"


@pytest.fixture(autouse=True)
def _plain(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.setenv("GODOT_BIN", engine_path("godot4"))

    def make(name, size, code=RUNNER):
        flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
        flat.room(-12 * size, -8 * size, 12 * size, 0)
        flat.player(0, -size / 8, size, code)
        flat.save(f"{name}.tscn")
        return f"--scene game/{name}.tscn"

    return make


def said(result):
    return " ".join(result.err.split())


def test_a_model_measures_a_player_of_another_size_or_view_again(level, cli):
    cli(f"{TRAIN} {level('large', 128)} --set max_slope=30 --model-out large.zip")
    small = said(cli(f"{EVAL} {level('small', 8)} --model large.zip"))
    assert "runs at 64 px/s" in small
    assert "slopes of 30°" in small
    cli(f"{TRAIN} --scene game/small.tscn --also side-view --init-model large.zip --model-out both.zip")
    assert "runs at 64 px/s" in said(cli(f"{EVAL} --model both.zip"))

    cli(f"{TRAIN} {level('above', 8, ROAMER)} --model-out above.zip")
    assert "you or the model set" not in said(cli(f"{EVAL} --scene game/small.tscn --model above.zip"))


def test_a_models_measures_stay_out_of_levels_with_nothing_to_measure(level, cli):
    cli(f"{TRAIN} {level('large', 128)} --model-out large.zip")
    bare = level("bare", 8, "")
    assert "runs at 64 px/s" in said(cli(f"{TRAIN} {bare} --init-model large.zip"))
    cli(f"{EVAL} --scene generated-2d --model large.zip")


def test_a_model_from_before_a_setting_existed_takes_it(cli):
    file = read_model(Path(cli(f"{TRAIN} --scene arena").json["model"]))
    del file.manifest.about["pilot"]["jump_cut"], file.manifest.pinned["godot.pilot.jump_cut"]
    request = Request(Registry(), {"godot.pilot.jump_cut": 0.5, "engine": "twin"})
    with open_scene(with_model(request, file).resolve(), "train", 0) as scene:
        assert scene.unwrapped.rules.body.jump_cut == 0.5


@pytest.mark.parametrize(("setting", "size"), [({"height": 12}, 24), ({"radius": 20}, 40)])
def test_the_scale_follows_both_sides_of_the_pilot(setting, size, level):
    level("level", 32)
    settings = {"scene": "game/level.tscn", "engine": "twin", "godot": {"pilot": setting}}
    with open_scene(request_for(settings).resolve(), "train", 0) as scene:
        assert scene.unwrapped.rules.level.view.pixels == pytest.approx(size, abs=0.1)


def test_levels_are_not_generated_for_a_2d_player(cli):
    assert "writes only 3D" in said(cli("generate --out levels --scene side-view", code=2))
    assert not Path("levels").exists()


@pytest.mark.parametrize("job", ["curriculum", "harness"])
@pytest.mark.parametrize(("scene", "model"), [("top-down", "pretrained-2d"), ("arena", "pretrained")])
def test_the_first_stage_chooses_the_pretrained_pilot(job, scene, model, tmp_path):
    make_project(tmp_path)  # with no main scene
    request = request_for({"init_model": "pretrained", "stages": [{"scene": scene}]})
    assert make_plan(request, job).position.started_from == model


def test_random_2d_levels_are_played_by_the_2d_pilot_and_trained_from_nothing(cli):
    assert cli(f"{EVAL} --model pretrained --scene generated-2d").json["model"] == "pretrained-2d"
    assert make_plan(request_for({"scene": "generated-2d"}), "train").start is None


def test_a_bundled_level_keeps_its_view(cli):
    line = f"{EVAL} --model pretrained --scene"
    assert "--view" not in said(cli(f"{line} side-view --view 2d"))
    for wrong in ("side-view --view top-down", "arena --view 2d", "generated-2d --view side"):
        assert "is always" in said(cli(f"{line} {wrong}", code=2))


def test_a_misfit_names_the_view_only_where_it_can_be_set(level, cli):
    line = f"{EVAL} --model " + cli(f"{TRAIN} --scene arena").json["model"]
    own = said(cli(f"{line} {level('level', 32)}", code=2))
    assert "such as pretrained-2d. If it is 3D, add --view 3d." in own
    assert "--view" not in said(cli(f"{line} --scene top-down", code=2))


def test_a_model_brings_its_view_only_to_its_own_level(cli, tmp_path, monkeypatch):
    scene = '[gd_scene format=3]\n[node name="Level" type="Node2D"]\n'
    make_project(tmp_path / "game", files={"own.tscn": scene, "other.tscn": scene})
    file = read_model(Path(cli(f"{TRAIN} --scene side-view --view side").json["model"]))
    monkeypatch.chdir(tmp_path / "game")

    def view(own, **flags):
        manifest = file.manifest.model_copy(update={"scene": str(own)})
        config = with_model(Request(Registry(), flags), replace(file, manifest=manifest)).resolve()
        return config.with_settings({}).run.view

    own = tmp_path / "game/own.tscn"
    assert view(own) == view(own, scene="own") == view("/moved/own.tscn") == "side"
    assert view(own, scene="other") == view(own, scene="arena") == view("/gone.tscn", scene="own") == "auto"


def test_behaviour_is_reported_in_pixels():
    config = request_for({"scene": "top-down", "engine": "twin"}).resolve()
    with open_scene(config, "eval", 0, episodes=4) as scene:
        scene.start()
        figures = scene.summarise(play(scene, RandomPolicy(scene.action_space, 0), 4, 0, 20), {"score": 0})
        size = scene.unwrapped.rules.level.view.pixels
    assert size > 10
    assert figures["speed_score"] == pytest.approx(figures["avg_speed"] / size / 7)
    assert 2 * size < figures["min_target_dist"] < figures["avg_target_dist"]


def test_a_room_of_world_boundaries_is_surveyed_whole(level, tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
    for number, (x, y) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        boundary = flat.shape("WorldBoundaryShape2D", normal=vector(x, y))
        flat.body(f"Wall{number}", boundary, at=(-900 * x, -200 * y))
    flat.box("Crate", 40, 40, 60, 60)
    flat.player(0, 0, 20, ROAMER)
    flat.save()
    request = request_for({"scene": "game/level.tscn", "engine": "twin"})
    with open_scene(request.resolve(), "train", 0) as scene:
        rules = scene.unwrapped.rules
    floor = rules.level.view.shown(rules.routes.walkable.points[rules.routes.region])
    assert (*floor.min(axis=0), *floor.max(axis=0)) == pytest.approx((-900, -200, 900, 200), abs=40)
