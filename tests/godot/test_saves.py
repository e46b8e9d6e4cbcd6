"""However anna starts a game, and wherever Godot would keep user://, the developer's saves are safe."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from anna.core.errors import InputError, RunError
from anna.godot import saves, user_data
from anna.godot.engines import find_engine, installed_engines
from anna.godot.project import find_project
from anna.plugins.godot.export import exporter
from tests.conftest import engine_path
from tests.godot.launchers import flatpak, with_variables
from tests.godot.levels import Sketch
from tests.networks import CASES
from tests.plugins.godot.agents import games as agents
from tests.plugins.godot.agents.test_places import PACKER, run
from tests.plugins.godot.godot_rl import games as godot_rl
from tests.plugins.godot.odisea import games as odisea
from tests.plugins.godot.projects import script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are scripts")

# As early as a game can save. It also notes that it ran.
SAVER = """extends Node
func _init():
	if ConfigFile.new().save("user://slot.save") == OK:
		ConfigFile.new().save(OS.get_environment("HOME") + "/ran")
"""
SETTINGS = """
[application]
config/name="Game"
config/use_custom_user_dir=true
config/custom_user_dir_name="Studio/Game"
[autoload]
Saver="*res://saver.gd"
"""
ITS_OWN_FOLDER = 'XDG_DATA_HOME="$HOME/saves"'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    for name in ("XDG_DATA_HOME", "FLATPAK_USER_DIR"):
        monkeypatch.delenv(name, raising=False)
    return home


def saving(root):
    (root / "saver.gd").write_text(SAVER)
    with (root / "project.godot").open("a") as file:
        file.write(SETTINGS)


def outcome(home):
    """Whether the game ran, and the saves that it left."""
    return (home / "ran").exists(), list(home.rglob("slot.save"))


def pilot(root, engine, launcher):
    sketch = Sketch(root, str(launcher))
    sketch.floor()
    sketch.settings += SETTINGS
    sketch.write("saver.gd", SAVER)
    with sketch.pilots():
        pass


def own_agents(root, engine, launcher):
    game = agents.Game(root, engine).write(agents.PLAIN)
    saving(root)
    with game.open(games=1, godot_bin=str(launcher)):
        pass


def sync_node(root, engine, launcher):
    game = godot_rl.Game(engine, root=root)
    saving(root)
    with godot_rl.opened(episodes=1, scene=game.scene, godot_bin=str(launcher)):
        pass


def odisea_game(root, engine, launcher):
    saving(shutil.copytree(odisea.GAME, root))
    level = next(root.rglob("TestScene_RL.tscn"))
    with odisea.started(scene=str(level), godot_bin=str(launcher)):
        pass


WAYS = [(pilot, "godot3"), (own_agents, "godot4"), (sync_node, "godot4"), (odisea_game, "godot3")]


@pytest.mark.parametrize(("play", "engine"), WAYS)
def test_a_flatpak_plays_with_saves_of_its_own(play, engine, home, tmp_path):
    play(tmp_path / "game", engine, flatpak(home, engine_path(engine)))
    assert outcome(home) == (True, [])


@pytest.mark.parametrize(("play", "engine"), WAYS)
def test_a_launcher_that_insists_on_the_real_saves_runs_no_script(play, engine, home, tmp_path):
    launcher = with_variables(tmp_path / "godot", ITS_OWN_FOLDER, engine_path(engine))
    with pytest.raises(InputError, match=f"(?s)overwrite your saves.*{home}/saves.*ANNA_ALLOW_REAL_SAVES"):
        play(tmp_path / "game", engine, launcher)
    assert outcome(home) == (False, [])


def test_importing_is_refused_too_unless_the_user_gives_up_the_saves(cli, home, tmp_path, monkeypatch):
    game = agents.Game(tmp_path / "game", "godot3").write(agents.PLAIN)
    saving(game.root)
    launcher = with_variables(tmp_path / "godot", ITS_OWN_FOLDER, game.engine)
    line = "preimport --scene", game.scene, "--godot-bin", launcher
    assert "overwrite your saves" in cli(*line, code=2).err
    assert outcome(home) == (False, [])
    monkeypatch.setenv("ANNA_ALLOW_REAL_SAVES", "1")
    cli(*line)
    assert outcome(home) == (True, [home / "saves/Studio/Game/slot.save"])


def test_an_engine_that_cannot_be_checked_is_not_trusted(home, tmp_path):
    blind = '#!/bin/sh\ncase "$*" in */anna-project-*) echo Invalid project path; exit 1 ;; esac\n'
    launcher = script(tmp_path / "godot", f'{blind}{ITS_OWN_FOLDER} exec "{engine_path("godot3")}" "$@"\n')
    with pytest.raises(RunError, match=r"(?s)cannot check that your saves are safe.*Invalid project path"):
        pilot(tmp_path / "game", "godot3", launcher)
    assert outcome(home) == (False, [])


def test_on_macos_the_game_gets_a_home_that_lacks_only_the_saves(home, tmp_path, monkeypatch):
    monkeypatch.setattr(user_data, "_IS_MACOS", True)
    (home / "Library/Application Support").mkdir(parents=True)
    (home / "Library/godot").symlink_to(engine_path("godot4"))
    (home / "ran").symlink_to(tmp_path / "ran")
    by_home_alone = 'XDG_DATA_HOME="$HOME/Library/Application Support"'
    pilot(
        tmp_path / "game", "godot4", with_variables(tmp_path / "godot", by_home_alone, "$HOME/Library/godot")
    )
    assert outcome(home) == (True, [])
    assert (home / "Library/godot").exists()


def test_an_export_is_stopped_before_it_plays_with_the_real_saves(home, tmp_path):
    game, pack = godot_rl.Game("godot3"), tmp_path / "game.pck"
    project = find_project(game.root)
    paths = json.dumps([project.res_path(file) for file in project.files()])
    Path("pack.gd").write_text(PACKER.format(pack=pack, paths=paths))
    run(game, "-s", tmp_path / "pack.gd")
    program = with_variables(tmp_path / "game.sh", ITS_OWN_FOLDER, game.engine, f"--main-pack {pack}")
    with pytest.raises(InputError, match=r"game\.sh does not keep user://"), godot_rl.opened(scene=program):
        pass


def test_games_that_start_together_share_one_check(tmp_path):
    launcher = with_variables(tmp_path / "godot", f'echo "$1" >> "{tmp_path}/calls";', engine_path("godot3"))
    engine = find_engine(None, str(launcher))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(saves.check_engine, [engine] * 3))
    assert (tmp_path / "calls").read_text().split().count("-s") == 1


def test_a_users_flatpak_is_found_and_checks_an_export(home):
    launcher, case = flatpak(home, engine_path("godot4")), CASES["every activation"]
    assert launcher in [engine.path for engine in installed_engines()]
    obs = case.batch()
    (trial,) = exporter.export(case.job("policy", "godot4", str(launcher))).try_out(obs)
    case.assert_followed_by(trial, obs)
