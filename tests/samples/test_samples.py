"""Files that an earlier anna wrote still open, and mean the same.

Never renew them: when a format gets a new version, add samples of that beside `v1`, with
`python -m tests.samples FOLDER`, and keep the files of the formats that changed.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import anna
from anna.nav.level import Level, Player, Surface
from anna.plugins.godot.playtest.gate.baseline import Baseline
from anna.plugins.godot.playtest.overlay import Overlay
from anna.training.model_file import read_model
from tests.conftest import engine_path
from tests.godot.levels_2d import edges_in_pixels
from tests.plugins.godot.playtest.games import yard

SAMPLES = Path(__file__).parent / "v1"
COINS = ((-200, -16), (160, -130), (330, -600))  # the last is out of reach


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")


@pytest.mark.parametrize("algo", ["ppo", "dqn", "ddpg"])
def test_a_model_acts_as_it_did(algo):
    then = json.loads((SAMPLES / f"models/{algo}.actions.json").read_text())
    agent = anna.load(SAMPLES / f"models/{algo}.zip", sample_actions=False)
    np.testing.assert_allclose(agent.predict(np.float32(then["observations"])), then["actions"], atol=1e-4)


def test_a_pilot_still_senses_and_steers_as_it_was_trained_to():
    then = read_model(SAMPLES / "models/ppo.zip").manifest.verification["stand_in"]
    now = anna.evaluate(SAMPLES / "models/ppo.zip", engine="twin", episodes=then["episodes"], baselines=False)
    assert now.success_rate == then["success_rate"] == 1


@pytest.mark.parametrize(
    ("job", "more"), [("train", "--timesteps 102k --no-verify"), ("harness", "--rounds 3")]
)
def test_a_run_reports_and_resumes(cli, job, more):
    shutil.copytree(SAMPLES / "runs" / job, job)
    steps = json.loads(Path(job, "run.json").read_text())["result"]["timesteps"]
    page = Path(cli(f"report {job} --no-play --json").json["report"]).read_text()
    assert f"{steps:,}" in page
    assert {"train": "Checked in the real scene", "harness": "avg_reward &gt;= 400"}[job] in page
    resumed = cli(f"{job} --resume --run-dir {job} {more} --json").json
    assert resumed["resumed_from"] == steps < resumed["timesteps"]


def test_a_sweep_reports_and_resumes(cli):
    shutil.copytree(SAMPLES / "sweep", "sweep")
    assert "gym:CartPole-v1" in Path(cli("report sweep --json").json["report"]).read_text()
    then = json.loads(Path("sweep/sweep.json").read_text())
    cli("sweep --resume --sweep-dir sweep")
    assert json.loads(Path("sweep/sweep.json").read_text())["trials"] == then["trials"]


def test_an_exported_navigator_still_plays(cli):
    shutil.unpack_archive(SAMPLES / "export.zip", "guard")
    played = cli("eval --model guard --episodes 8 --no-baselines --json --godot-bin", engine_path("godot4"))
    assert "The exported node senses, decides and acts" in played.err
    assert played.json["success_rate"] == 1


def test_a_bake_holds_what_it_did():
    level = Level.load(SAMPLES / "bake.npz")
    assert level.digest() == "0e89246b39d06461facd0940101ade9c0da2d2425829336f5cef45dbb4d5e749"
    assert (level.spawns.tolist(), level.targets.tolist()) == ([[0, 0, 5]], [[0, 0, -8]])
    assert (level.marker_names, level.tick_rate) == (("Start", "Goal"), 60)
    assert level.player == Player(feet=(2, 0, 2), radius=0.3, height=1.6, collision_mask=1)
    assert (level.removed, level.unfaithful) == (("Player",), ("rigid bodies: Crate",))


def test_a_bake_of_version_2_holds_its_actors():
    level = Level.load(SAMPLES.with_name("v2") / "bake.npz")
    actors = {actor.name: actor for actor in level.actors}
    assert {name: actor.kind for name, actor in actors.items()} == {
        "Crate": "furniture",
        "Lift": "platform",
        "Belt": "conveyor",
    }
    assert (len(actors["Lift"].track), actors["Belt"].vector, level.unfaithful) == (60, (0, 0, 2), ())
    assert np.ptp(actors["Lift"].track[:, 1]) == pytest.approx(2, abs=0.01)
    assert "Goal" in {node.path for node in level.nodes}


def test_a_2d_bake_holds_its_edges_and_its_players_moves():
    level = Level.load(SAMPLES.with_name("v2") / "bake_2d.npz")
    edges, surfaces = edges_in_pixels(level)
    assert (level.view.name, level.view.shown(level.targets).tolist()) == ("side", [[128, -96]])
    assert sorted(edges[(surfaces & Surface.ONE_WAY) > 0].reshape(-1, 2).tolist()) == [[64, -80], [192, -80]]
    assert [(actor.name, len(actor.track)) for actor in level.actors] == [("Ferry", 60)]
    assert (level.hazards().sum(), level.movement["walk_speed"]) == (8, 256)


def test_an_overlay_still_shows_its_finding():
    overlay = Overlay.load(SAMPLES)
    finding = overlay.items[0]
    assert (overlay.view, finding.node, finding.position) == ("side", "Coin3", list(COINS[2]))
    assert overlay.is_accepted(
        finding, Baseline.load(SAMPLES / "playtest-baseline.toml").levels[overlay.scene]
    )


def test_a_packed_model_acts_as_the_model_that_it_was_made_from():
    class Plugin:
        @anna.hookimpl
        def anna_models(self):
            return [anna.ModelSpec(name="sample", file=SAMPLES / "packed.npz")]

    then = json.loads((SAMPLES / "models/ppo.actions.json").read_text())
    agent = anna.load("sample", sample_actions=False, plugins=[Plugin()])
    assert agent.predict(np.float32(then["observations"])).tolist() == then["actions"]


def test_a_tape_and_a_baseline_still_fit_their_level(cli, monkeypatch):
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    monkeypatch.setenv("GODOT_BIN", engine_path("godot4"))
    yard(Path.cwd(), engine_path("godot4"), coins=COINS)
    replayed = cli("replay --project . --json", SAMPLES / "tour.tape").json
    assert (sorted(replayed["reached"]), replayed["exact"]) == (["Coin1", "Coin2"], True)
    checked = cli("playtest --json --baseline", SAMPLES / "playtest-baseline.toml").json
    assert checked["search"]["ended"] == "baseline"
    assert [(each["name"], each["accepted"]) for each in checked["findings"]] == [("Coin3", True)]


def test_a_recording_is_still_learnt_from(cli):
    line = "train --scene gym:CartPole-v1 --algo bc --timesteps 500 --cpu-threads 1 --demos"
    assert "2 episode(s), 16 steps" in cli(line, SAMPLES / "recording.jsonl").err


def test_a_config_file_means_what_it_did(cli):
    shutil.copy(SAMPLES / "anna.toml", ".")
    settings = cli("config --changed --profile quick --json").json["settings"]
    values = {key: entry["value"] for key, entry in settings.items()}
    assert (
        values.items()
        >= {
            "scene": "maze",
            "timesteps": 100_000,
            "verify": False,
            "checkpoint_every": 500_000,
            "ignore": ["Enemies", "*Door*"],
            "ppo.net_arch": [128, 128],
            "godot.pilot.radius": 0.35,
            "godot.task.episode_seconds": 20,
            "harness.rounds": 5,
        }.items()
    )
    assert values["model_out"] == str(Path("models/pilot.zip").absolute())
    assert "arena" in cli("curriculum --dry-run").out


def test_no_sample_names_a_folder_of_the_machine_that_made_it():
    files = [path for path in SAMPLES.parent.glob("v*/**/*") if path.is_file()]
    assert files
    assert [path for path in files if re.search(rb"/(tmp|home|root|work|Users)/", path.read_bytes())] == []
