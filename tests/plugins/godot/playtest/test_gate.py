"""Baselines, JUnit reports and several levels in one call."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from anna import InputError
from anna.godot.tapes.tape import Stick, Tape
from anna.nav.levels.view import IN_3D
from anna.plugins.godot.playtest import playtest
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.gate import batch
from anna.plugins.godot.playtest.gate.baseline import FILE_NAME, Baseline
from anna.plugins.godot.playtest.gate.junit import write_junit
from anna.plugins.godot.playtest.gate.levels import Wanted
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.gate.verdict import Gate, Verdict
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.search import agenda
from anna.plugins.godot.playtest.search.outcome import Effort, Objective, Outcome
from tests.conftest import engine_path
from tests.godot.conftest import _leaves_no_process  # noqa: F401
from tests.plugins.godot.playtest.games import EMPTY_SCENE, area_2d, yard

KEPT, LIFTED, SECRET = (-200, -16), (300, -600), (-200, -600)


def cases(path="junit.xml"):
    """By level and by name: the tag of each test's outcome, or "" if it passed."""
    suites = ElementTree.parse(path).getroot()
    return {s.get("name"): {c.get("name"): "".join(e.tag for e in c) for c in s} for s in suites}


def test_a_baseline_passes_its_level_quickly_anywhere_and_fails_only_for_what_is_new(cli, monkeypatch):
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    monkeypatch.setenv("GODOT_BIN", godot := engine_path("godot4"))
    monkeypatch.setattr(agenda, "_LOOKING_ROUND", 30.0)
    monkeypatch.setattr(agenda, "_PATIENCE", 90.0)
    yard(Path("game").absolute(), godot, coins=(KEPT, (300, -16), SECRET))
    assert "Commit it" in cli("playtest game/level.tscn --episodes 16 --accept --strict").out
    written = Path("game", FILE_NAME).read_text()
    assert str(Path.cwd()) not in written
    record = Baseline.load(Path("game", FILE_NAME)).levels["res://level.tscn"]
    assert {name for tape in record.tapes for name in tape.reaches} == {"Coin1", "Coin2"}
    assert [each.name for each in record.accepted] == ["Coin3"]

    Path("game").rename("moved")
    line = f"playtest --baseline moved/{FILE_NAME} --episodes 16 --junit junit.xml --json"
    heavy = "{'torch', 'matplotlib', 'warp'} & sys.modules.keys()"
    code = f"import sys; from anna.cli import main; sys.exit(main() or {heavy} or 0)"
    done = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["search"]["ended"] == "baseline"
    assert cases() == {"res://level.tscn": {"reach Coin1": "", "reach Coin2": "", "reach Coin3": "skipped"}}

    assert cli(line, "--engine", "twin", "--no-verify").json["search"]["ended"] == "baseline"

    def add_mine(flat):
        area_2d(flat, "Mine", -100, -16, 'get_node("Nothing").show()')

    yard(Path("moved").absolute(), godot, coins=(KEPT, LIFTED, SECRET), build=add_mine)
    findings = cli(line, code=3).json["findings"]
    assert {f["kind"] for f in findings if not f["accepted"]} == {"no_longer_reached", "script_error"}
    failures = ElementTree.parse("junit.xml").findall(".//failure")
    assert len(failures) == 2
    assert all("anna replay agents/playtests/level/tapes/" in each.get("message") for each in failures)
    assert Path("moved", FILE_NAME).read_text() == written


def test_a_level_that_the_pilot_plays_has_a_baseline_too(monkeypatch):
    settings = {"model": "pretrained", "engine": "twin", "verify": False, "episodes": 16}
    assert not playtest("arena", accept=True, **settings).has_baseline
    assert Baseline.load(Path(FILE_NAME)).levels == {"arena": LevelRecord()}
    result = playtest(baseline=FILE_NAME, **settings)
    assert (result.title, result.played_by, result.has_baseline) == ("arena", "pilot", True)


def test_the_pilot_says_that_it_neither_replays_nor_renews_a_baselines_tapes(cli):
    tape = Tape(scene="res://arena.tscn", tick_rate=60, stick=Stick(), reaches=("Gem",), steps=())
    Baseline({"arena": LevelRecord(tapes=(tape,))}).save(Path(FILE_NAME))
    line = f"playtest --baseline {FILE_NAME} --model pretrained --engine twin --no-verify --episodes 4"
    assert "tapes are not replayed" in cli(line, "--played-by", "pilot").err
    assert "has lost its tapes" in cli(line, "--accept").err


@pytest.fixture
def played(monkeypatch):
    """A project whose levels are not really played: the name of each says what comes of it."""
    Path("project.godot").write_text("config_version=5\n")
    for name in ("a/sound", "b/sound", "b/holed", "b/broken", "b/stopped"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(f"{name}.tscn").write_text(EMPTY_SCENE)
    calls = []

    def run(request, _model, out, _listeners, *, record, needs_pilot):
        scene, spot = request.overrides["scene"], np.zeros(3)
        calls.append((out, record, needs_pilot, request))
        if (name := Path(scene).stem) == "broken":
            raise InputError("It has \x1b[1merrors\0.")
        findings = [
            LevelFinding(kind="hole", position=spot, detail='<"\x07&\ufffe>'),
            LevelFinding(kind="not_reached", position=spot, name="Gem"),
        ] * (name == "holed")
        for finding in findings if record else ():
            finding.accepted = any(each.is_like(finding, IN_3D) for each in record.accepted)
        outcome = Outcome(
            view=IN_3D,
            player="Player",
            moves=(),
            start=spot,
            objectives=[Objective(name="Gem", kind="gem", position=spot)] * (name == "holed"),
            findings=findings,
            effort=Effort(ended="interrupted" if name == "stopped" else "done"),
            proofs=[],
        )
        rest = {"engine": "godot", "model": Path(), "folder": out or Path(), "heat_maps": [], "found": None}
        return PlaytestResult(scene=scene, by_player=outcome, has_baseline=record is not None, **rest)

    monkeypatch.setattr(batch, "run_playtest", run)
    return calls


def test_several_levels_get_a_folder_each_and_outlast_an_error(cli, played):
    done = cli(
        "playtest b/broken.tscn */sound.tscn gone* --scene a/sound --scene holed --junit junit.xml --json",
        code=2,
    )
    assert [out.name for out, *_ in played] == ["broken", "a-sound", "b-sound", "holed"]
    assert {out.parent.name for out, *_ in played} == {"playtests"}
    assert [each.get("exit_code") for each in done.json["levels"]] == [2, None, None, 2, None]
    assert (done.json["version"], done.json["faults"], done.json["new_faults"]) == (1, 1, 1)
    assert "2 of 5 levels did not pass" in done.err
    report = cases()
    assert (report["res://b/broken.tscn"], report["res://a/sound.tscn"]) == (
        {"playtest": "error"},
        {"playtest": ""},
    )


def test_the_flags_reach_the_playtest(cli, played):
    assert "levels" not in cli("playtest holed --seconds 5 --played-by pilot --out there --json").json
    cli("playtest holed --min-success 0.5", code=3)
    (out, record, needs_pilot, request), second = played
    settings = request.resolve().scene_settings.playtest
    assert (settings.seconds, settings.played_by) == (5, "pilot")
    assert (out, record, needs_pilot, second[2]) == (Path("there"), None, False, True)


@pytest.mark.parametrize(
    ("flags", "code", "states"),
    [
        ("", 0, ["skipped", "failure"]),
        ("--strict", 3, ["skipped", "failure"]),
        ("--strict --accept", 0, ["skipped", "skipped"]),
        ("--min-success 0.5", 3, ["skipped", "skipped", "failure"]),
    ],
)
def test_junit_fails_for_what_fails_the_command(flags, code, states, cli, played):
    cli(f"playtest holed --junit junit.xml {flags}", code=code)
    assert list(cases()["res://b/holed.tscn"].values()) == states
    assert ElementTree.parse("junit.xml").getroot().get("failures") == str(states.count("failure"))


def test_junit_passes_only_the_goals_that_the_pilot_reached(monkeypatch):
    rates = {"Near": 0.5, "Far": 0.0, "Untried": None}
    goals = [{"name": name, "path_found": True, "success_rate": rate} for name, rate in rates.items()]
    monkeypatch.setattr(PlaytestResult, "goals", goals)
    result = PlaytestResult(
        scene="arena", engine="twin", model=Path(), folder=Path(), heat_maps=[], found=None
    )
    write_junit(Path("junit.xml"), [Verdict(level=Wanted("arena"), seconds=0, result=result)], Gate())
    assert cases()["arena"] == {"reach Near": "", "reach Far": "skipped", "reach Untried": "skipped"}


def test_accepting_keeps_the_other_levels_and_drops_those_that_are_gone(cli, played):
    check = f"playtest --baseline {FILE_NAME}"
    cli("playtest a/sound --accept")
    assert "not in the baseline" in cli(check, "holed", code=3).err
    cli("playtest holed broken --accept", code=2)
    assert [record for _, record, *_ in played] == [None, LevelRecord(), None, None]
    assert [Path(each["scene"]).stem for each in cli(check, "--json").json["levels"]] == ["sound", "holed"]
    Path("a/sound.tscn").unlink()
    assert "is not in the project" in cli(check, code=2).err
    cli(check, "--accept")
    assert list(Baseline.load(Path(FILE_NAME)).levels) == ["res://b/holed.tscn"]


def test_a_baseline_outside_its_project_finds_it(cli, played, monkeypatch, tmp_path_factory):
    root = Path.cwd()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    cli("playtest --accept --baseline ci/known.toml", root / "b/holed.tscn")
    assert not Path(Baseline.load(Path("ci/known.toml")).project).is_absolute()
    assert cli("playtest --baseline ci/known.toml --json").json["scene"] == str(root / "b/holed.tscn")
    shutil.copytree(root, "copy")
    assert "one project" in cli("playtest --accept copy/b/holed.tscn", root / "b/holed.tscn", code=2).err


def test_ctrl_c_keeps_the_result_but_starts_no_level_and_writes_no_baseline(cli, played):
    done = cli("playtest a/sound stopped holed --accept --json", code=130)
    assert (len(played), len(done.json["levels"])) == (2, 2)
    assert "not started" in done.err and not Path(FILE_NAME).exists()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--baseline gone.toml", "There is no baseline at gone.toml"),
        ("--baseline a", "is not a file"),
        ("--accept --baseline project.godot", "is not a playtest baseline"),
        ("--accept --baseline a/sound.tscn", "is not a baseline"),
        (f"--accept --baseline {os.devnull}", "is not a file"),
        ("--accept --baseline project.godot/known.toml", "is not a folder"),
        ("--junit a/sound.tscn", "is not a JUnit report"),
        (f"--accept --junit {FILE_NAME}", "is in the way"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(flags, complaint, cli, played):
    assert complaint in cli(f"playtest holed {flags}", code=2).err
    assert not played
