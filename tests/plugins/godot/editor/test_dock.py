"""The dock in the real editor. One editor serves one long story, since it takes seconds to start."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from anna.plugins.godot.playtest.gate.baseline import Baseline
from tests.conftest import engine_path
from tests.plugins.godot.agents.test_init import EXAMPLES, LIST_WARNINGS
from tests.plugins.godot.editor.editors import PATIENCE, Editor
from tests.plugins.godot.playtest.games import yard
from tests.samples.test_samples import COINS, SAMPLES

COIN = "[b]Töwer Coin"  # the planted fault, with markup that must stay text


@pytest.fixture
def game(tmp_path, cli):
    """The example with its coin on a tower, and a 2D level with the sample of a playtest's overlay."""
    root = tmp_path / "mój projekt's"
    yard(root, engine_path("godot4"), coins=COINS)
    shutil.copytree(
        EXAMPLES / "courtyard", root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "a*")
    )
    level = root / "courtyard.tscn"
    level.write_text(level.read_text().replace("TowerCoin", COIN), "utf-8")
    (root / "agents/playtests/level").mkdir(parents=True)
    shutil.copy(SAMPLES / "overlay.json", root / "agents/playtests/level")
    (root / "anna.toml").write_text("episodes = 16\n[godot.playtest]\nseconds = 1\n")
    with (root / "project.godot").open("a") as settings:
        settings.write(_strict_for_the_dock(tmp_path))
    cli("init --editor", root)
    return root


def _strict_for_the_dock(folder):
    """Settings that make every warning in the dock's scripts an error."""
    (folder / "list.gd").write_text(LIST_WARNINGS)
    command = [engine_path("godot4"), "--headless", "-s", folder / "list.gd"]
    warnings = re.findall(r"^debug/(.*)$", subprocess.check_output(command, text=True), re.MULTILINE)
    rules = 'gdscript/warnings/directory_rules={"res://": 0, "res://addons/anna_editor": 1}'
    return "\n".join(["[debug]", rules, *(f"{key}=2" for key in warnings), ""])


@pytest.fixture
def editor(game, tmp_path):
    editor = Editor(
        game,
        tmp_path,
        HOME=str(tmp_path),
        XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        PATH=os.pathsep.join(each for each in os.get_exec_path() if not shutil.which("anna", path=each)),
        GODOT_BIN=engine_path("godot4"),
        ANNA_PREIMPORT_BEFORE_TRAIN="0",
        ANNA_DISABLE_PLUGINS="tensorboard",
        ANNA_CPU_THREADS="1",
    )
    yield editor
    editor.kill()


def test_a_day_in_the_editor(editor, game, cli):
    scenes = {path: path.read_bytes() for path in game.glob("*.tscn")}
    assert [editor.enable(is_on) for is_on in (False, True)] == [False, True]
    _a_missing_or_old_anna_is_named(editor, game, cli)
    _playtest_leads_to_the_fault(editor)
    _accept_adds_it_to_the_baseline(editor, game)
    _edits_can_be_undone(editor)
    _stop_saves_the_model(editor, game)
    _a_2d_finding_is_shown(editor)
    _a_failure_shows_annas_message(editor, game)
    _quitting_ends_the_job(editor, game)
    assert {path: path.read_bytes() for path in game.glob("*.tscn")} == scenes
    assert editor.errors == []


def _a_missing_or_old_anna_is_named(editor, game, cli):
    record = game / ".godot/anna_editor.json"
    record.unlink()
    editor.open("res://courtyard.tscn")
    assert "uv tool install" in editor.see("anna was not found.")
    old = "import json; print(json.dumps(dict(error='No such option', exit_code=2))); exit(2)"
    record.write_text(json.dumps({"command": [sys.executable, "-c", old]}))
    editor.press("Look again")
    assert "uv tool install" in editor.see("too old")
    cli("init --editor", game)
    editor.press("Look again")


def _playtest_leads_to_the_fault(editor):
    before, facts = editor.scene_text(), editor.see("Objectives:")
    assert "Player: Player" in facts and "runs at 5 m/s" in facts and "Hazards: Lava" in facts
    editor.press("Playtest")
    assert "has changed" not in editor.see("The level has 1 fault.")
    assert editor.off_centre([5.5, 4.6, -1.5]) > 50
    editor.choose(f"1. no path to goal: {COIN}")
    assert editor.selection() == [f"Coins/{COIN}"]
    assert editor.off_centre([5.5, 4.6, -1.5]) < 2
    assert f"Coins/{COIN}\n" in editor.texts()
    assert editor.overlay_meshes() >= 3 and editor.scene_text() == before


def _accept_adds_it_to_the_baseline(editor, game):
    editor.press("Accept")
    editor.see("1. (accepted)")
    (accepted,) = Baseline.load(game / "playtest-baseline.toml").levels["res://courtyard.tscn"].accepted
    assert (accepted.kind, accepted.name) == ("no_path_to_goal", f"Coins/{COIN}")


def _edits_can_be_undone(editor):
    before = editor.scene_text()
    editor.press("Ignore")
    assert re.search(r'Coin" type="Area3D".* groups=\["anna_ignore"\]', editor.scene_text())
    editor.press("Train")
    assert "unsaved changes" in editor.dismiss_dialog()
    editor.undo()
    editor.press("Add navigator")
    editor.see("Done.")
    added = editor.scene_text()
    assert "res://ai/courtyard/navigator.gd" in added and 'target_path = NodePath("../Player")' in added
    assert editor.selection() == ["Navigator"]
    editor.undo()
    assert editor.scene_text() == before


def _stop_saves_the_model(editor, game):
    (game / "anna.toml").write_text('from_scratch = true\ntimesteps = "1000M"\nppo.rollout = 1024\n')
    editor.press("Train")
    editor.see("return")
    running = editor.descendants()
    editor.press("Stop")
    editor.see("Continue with:")
    assert running and _all_end(running)
    editor.see("Model: courtyard.zip")
    assert json.loads((game / "agents/models/courtyard.meta.json").read_text())["timesteps"] > 0


def _a_2d_finding_is_shown(editor):
    editor.open("res://level.tscn")
    editor.see("coin: 2 of 3")
    editor.choose("1. no path to goal: Coin3")
    assert editor.selection() == ["Coin3"] and editor.off_centre(list(COINS[2])) < 2
    assert editor.overlay_meshes() == 0


def _a_failure_shows_annas_message(editor, game):
    (game / "anna.toml").write_text("gama = 0.9\n")
    editor.press("Playtest")
    assert "Did you mean" in editor.see("Unknown setting")
    (game / "anna.toml").write_text("episodes = 16\n")
    editor.press("")  # the button that reads the scene again


def _quitting_ends_the_job(editor, game):
    editor.press("Playtest")
    editor.see(" s, objectives ")
    running = editor.descendants()
    editor.quit()
    assert len(running) > 1 and _all_end(running)
    findings = json.loads((game / "agents/playtests/level/findings.json").read_text())
    assert findings["search"]["ended"] == "interrupted"


def _all_end(processes):
    deadline = time.monotonic() + PATIENCE
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.2)
    return not any(map(_is_alive, processes))


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
