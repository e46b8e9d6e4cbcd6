"""`--also`: one model on several levels, each with its own pilot and its own score."""

import pytest

from anna.nav.generating.blueprint import Block, Blueprint
from anna.nav.settings import PilotSettings
from anna.plugins.godot.generated.writing import scene_text
from anna.plugins.godot.names import levels_named
from anna.toolkit.settings import request_for
from anna.training.scenes.opening import configure, open_scene
from tests.conftest import engine_path
from tests.godot.levels import make_project

SHORT = "--cpu-threads 1 --set episode_seconds=4 --json"


@pytest.fixture
def game(tmp_path, monkeypatch):
    """A project with two yards, whose players run at 4 and 8 m/s."""
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("GODOT_BIN", engine_path("godot3"))
    files = {"levels/notes.txt": ""}
    for name, speed in {"slow": 4, "fast": 8}.items():
        plan = Blueprint(
            name, PilotSettings(walk_speed=3, sprint_speed=speed), [Block((0, 0, 0), (12, 1, 12))]
        )
        files[f"levels/{name}.tscn"] = scene_text(plan, (0, 0, 0), 3)
    return make_project(tmp_path / "my [game]", "config_version=4\n", files).root


def by_level(score):
    levels = score["coverage"]["levels"]
    return [(each["scene"].rpartition("/")[2], each["engine"], each["episodes"]) for each in levels]


def test_every_level_is_trained_checked_resumed_and_scored(cli, game, monkeypatch, tmp_path):
    monkeypatch.chdir(game / "levels")
    checked = "--set verify_episodes=5 --set fine_tune_seconds=0"
    run = cli(f"train --scene slow.tscn --also *.tscn --timesteps 2k {checked} {SHORT}").json
    assert by_level(run["verification"]["real"]) == [("slow.tscn", "godot", 3), ("fast.tscn", "godot", 2)]

    monkeypatch.chdir(tmp_path)
    resumed = cli("train --resume --timesteps 4k --no-verify --run-dir", run["run_dir"])
    assert "Level 2 of 2" in resumed.err

    line = f"eval --engine twin --episodes 4 {SHORT} --model"
    scored = cli(line, run["model"])
    assert by_level(scored.json) == [("slow.tscn", "twin", 2), ("fast.tscn", "twin", 2)]
    assert list(scored.json["baselines"]) == ["random"]
    alone = cli(line, run["model"], "--no-baselines", "--scene", game / "levels/fast.tscn")
    assert "Scoring only" in alone.err
    assert "sprints at 8" in " ".join(alone.err.split())

    (game / "levels/fast.tscn").unlink()
    assert "they are gone" in " ".join(cli(line, run["model"], "--no-baselines").err.split())


@pytest.mark.parametrize("engine", ["twin", "godot"])
def test_each_level_has_an_equal_group_and_its_own_pilot(game, engine):
    levels = {"scene": game / "levels/slow.tscn", "also": ["res://levels/fast.tscn", "arena"]}
    sizes = {"twin_agents": 13, "agents_per_game": 4, "cpu_threads": 2}
    config = configure(request_for({**levels, **sizes, "engine": engine, "jump_height": 2}, ()))
    with open_scene(config, "train", 0) as scene:
        for _ in range(2):  # as after a lost game
            scene.close()
            scene.start()
        assert [(task.pilots.count, task.rules.sprint_speed) for task in scene.tasks] == [
            (4, 4),
            (4, 8),
            (4, 9),
        ]
        assert [task.rules.body.rise for task in scene.tasks] == pytest.approx([2, 2, 2])
        assert (scene.engine, len(scene.reset(0).obs)) == (engine, 12)


def test_paths_in_the_settings_file_start_from_its_folder(game, monkeypatch):
    (game / "levels/anna.toml").write_text('also = ["f*.tscn", "maze", "slow"]\n')
    (below := game / "levels/below").mkdir()
    monkeypatch.chdir(below)
    names = levels_named(request_for({}, ()).run_settings().also, "arena")
    assert names == [str(game / "levels/fast.tscn"), "maze", str(game / "levels/slow.tscn")]


def test_mistakes_are_explained(cli, game, monkeypatch):
    monkeypatch.chdir(game)
    (game / "menu.tscn").write_text('[gd_scene format=2]\n[node name="Menu" type="Spatial"]\n')
    for flags, words in {
        "--also caves/*.tscn": "No scene matches",
        "--also levels/fsat.tscn": "Did you mean",
        "--also maze --render": "plays one level",
        "--also maze --set plays=agents": "adds levels for the pilot",
        "--also menu": "menu.tscn: ",
        "--set also=[1]": "",
    }.items():
        assert words in " ".join(cli(f"train --scene arena {flags}", code=2).err.split())
