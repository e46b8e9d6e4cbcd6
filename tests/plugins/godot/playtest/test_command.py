"""`anna playtest` on a level with planted faults and on a sound one, with real engines."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

import anna
from anna.plugins.godot.playtest import playtest
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.play import TIMED_OUT
from benchmarks.playtest import PLANTED, write_project
from tests.conftest import engine_path
from tests.godot.conftest import _leaves_no_process  # noqa: F401
from tests.plugins.godot.agents.games import PLAIN, Game
from tests.plugins.godot.projects import MOVER, remove_engines

QUICK = {"episodes": 256, "verify_episodes": 16, "twin_agents": 256, "episode_seconds": 12, "cpu_threads": 1}
QUICK_FLAGS = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """The faulty level's playtest in Godot 4, with its own training."""
    root = tmp_path_factory.mktemp("my gäme")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
        level, _ = write_project(root, 4)
        (root / "anna.toml").write_text('model_out = "mine.zip"\n')
        return playtest(level, timesteps="300k", from_scratch=True, godot_bin=engine_path("godot4"), **QUICK)


def test_the_planted_faults_are_found_where_they_are_and_godot_confirms_them(faulty):
    assert faulty.engine == "twin"
    assert [each.kind for each in faulty.faults] == list(PLANTED)
    for fault in faulty.faults:
        assert fault.position == pytest.approx(PLANTED[fault.kind], abs=0.6)
        assert fault.confirmed
    assert [(goal["name"], goal["path_found"]) for goal in faulty.goals] == [("Well", True), ("Vault", False)]
    assert faulty.goals[0]["success_rate"] > 0.9


def test_what_the_player_reached_does_not_change_which_goals_have_a_path(faulty):
    missed = [
        LevelFinding(kind=kind, position=faulty.faults[0].position, name=name)
        for kind, name in (("no_longer_reached", "Well"), ("not_reached", "Vault"))
    ]
    assert replace(faulty, by_player=SimpleNamespace(findings=missed)).goals == faulty.goals


def test_all_that_it_writes_is_in_its_own_folder(faulty):
    root = Path(faulty.scene).parent
    assert faulty.folder == root / "agents/playtests/faulty"
    assert all(path.is_relative_to(faulty.folder) for path in root.rglob("*.zip"))
    assert (faulty.folder / ".gdignore").exists()
    stored = json.loads((faulty.folder / "findings.json").read_text())
    assert (stored["version"], stored["faults"], stored["godot"]["episodes"]) == (1, 4, 16)
    assert [Image.open(floor["heat_map"]).format for floor in stored["floors"]] == ["PNG"]


def test_the_gate_weighs_markers_and_godot_as_well_as_the_rate(faulty):
    def with_findings(*findings, **more):
        return replace(faulty, found=replace(faulty.found, findings=list(findings)), **more)

    faulty.enforce()
    with pytest.raises(anna.GateError, match="no path leads to Vault"):
        faulty.enforce(0)
    holed = with_findings(faulty.faults[1])
    holed.enforce(0.5)
    with pytest.raises(anna.GateError, match="has 1 fault"):
        holed.enforce(strict=True)
    with pytest.raises(anna.GateError, match="of the episodes succeed"):
        holed.enforce(1)
    lost = replace(faulty.in_godot, outcomes=faulty.in_godot.outcomes * 0 + TIMED_OUT)
    with pytest.raises(anna.GateError, match=r"0\.0% succeed in Godot"):
        with_findings(in_godot=lost).enforce(0.5)

    played = faulty.found.played
    at_well = (abs(played.goals - (-12, 0, 12)) < 0.5).all(axis=1)
    missed = with_findings(LevelFinding(kind="agent_failed", position=played.goals[0], name="Well"))
    outcomes = played.outcomes * ~at_well + TIMED_OUT * at_well
    with pytest.raises(anna.GateError, match=r"0\.0% reach Well"):
        replace(missed, found=replace(missed.found, played=replace(played, outcomes=outcomes))).enforce(0.5)


def test_a_sound_level_comes_out_clean_in_godot_3(faulty, cli, tmp_path):
    _, sound = write_project(tmp_path, 3)
    stale, texture = tmp_path / "out/floor_2.png", tmp_path / "out/floor_2_normal.png"
    stale.parent.mkdir()
    shutil.copy(faulty.heat_maps[0], stale)
    shutil.copy(faulty.folder / "findings.json", stale.parent)
    texture.touch()
    line = "playtest --strict --min-success 0.8 --out out --godot-bin"
    said = cli(line, engine_path("godot3"), "--scene", sound, "--model", faulty.model, *QUICK_FLAGS).out
    assert "No faults found in the level." in said
    assert "Paths lead to 2 of 2 marked goals." in said
    assert not stale.exists()
    assert texture.exists()


def test_with_no_engine_it_says_so_and_a_model_of_marked_routes_gets_its_report(faulty, cli, monkeypatch):
    remove_engines(monkeypatch)
    # No marked route fits in these episodes, so training on them would be refused.
    marked = ["--set", "tour=false", "--set", "episode_seconds=3"]
    outcome = cli("playtest --min-success 0 --json --model", faulty.model, *QUICK_FLAGS, *marked, code=3)
    assert "Nothing was replayed in Godot, since no Godot was found." in outcome.err
    faults = [each for each in outcome.json["findings"] if each["blame"] == "level"]
    assert [(each["kind"], each["confirmed"]) for each in faults] == [(kind, None) for kind in PLANTED]
    assert "Vault" in outcome.json["error"]


def test_a_level_that_moves_is_played_in_godot(faulty, cli, tmp_path):
    level = Path(shutil.copy(faulty.scene, tmp_path))
    shutil.copy(Path(faulty.scene).with_name("project.godot"), tmp_path)
    (tmp_path / "mover.gd").write_text(MOVER)
    header, rest = level.read_text().replace('"Block"', '"Door"').split("\n", 1)
    rest = rest.replace("-6, 1.5, -6", "-6, 0, -6")
    script = '[ext_resource path="res://mover.gd" type="Script" id=1]'
    mover = '[node name="Mover" type="Node" parent="."]\nscript = ExtResource( 1 )'
    level.write_text(f"{header}\n{script}\n{rest}\n{mover}\n")
    line = "playtest --json --episodes 16 --set episode_seconds=6 --cpu-threads 1 --godot-bin"
    report = cli(line, engine_path("godot4"), "--scene", level, "--model", faulty.model).json
    assert (report["engine"], report["godot"]) == ("godot", None)
    assert "Door" in report["unfaithful"][0]
    faults = [each for each in report["findings"] if each["blame"] == "level"]
    assert [(each["kind"], each["confirmed"]) for each in faults] == [(kind, True) for kind in PLANTED]


@pytest.mark.parametrize("name", ["floor_1.png", "floor_12.png", "findings.json"])
def test_a_games_own_file_with_the_name_of_a_result_is_kept(cli, name):
    Image.new("RGB", (4, 4)).save(name, "PNG")
    assert f"{name} is in the way" in cli("playtest --scene arena --out .", code=2).err
    assert Image.open(name).size == (4, 4)


def test_a_level_with_agents_of_its_own_gets_the_pilot_and_its_defaults(cli, tmp_path):
    game = Game(tmp_path / "game", "godot4").write(PLAIN, root="Node3D")
    Path("taken").touch()
    assert "Cannot make the folder" in cli("playtest --out taken", *game.flags, code=2).err
    planned = cli("train --dry-run --json --from-scratch --set plays=pilot", *game.flags).json
    assert planned["timesteps"] == 8_000_000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--scene gym:CartPole-v1", "not a Godot level"),
        ("--scene arena --min-success 90", "from 0 to 1"),
        ("--scene arena --out taken", "Cannot make the folder"),
        ("--model none.zip", "none.zip"),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, line, message):
    Path("taken").touch()
    assert message in cli(f"playtest {line}", code=2).err
    assert not Path("agents").exists()
