import json
from pathlib import Path

import pytest

import anna
from anna.core.configuration.stage_keys import stage_keys
from anna.training.models.model_file import read_model
from tests.toys import Cues, TableLearner, Toys


def planned(cli, flags="", job="curriculum"):
    stages = cli(f"{job} --dry-run --json {flags}").json["stages"]
    return [(stage["scene"], stage["timesteps"]) for stage in stages]


@pytest.fixture
def lessons(monkeypatch):
    """What the learner was told at each call of `learn`."""
    seen, learn = [], TableLearner.learn

    def spy(self, scene, run):
        seen.append(
            (run.steps, run.stage_steps, run.total_steps, scene.games, self.settings.rate, self.updates)
        )
        learn(self, scene, run)

    monkeypatch.setattr(TableLearner, "learn", spy)
    return seen


@pytest.mark.parametrize(
    ("text", "scene", "steps"),
    [
        ("arena:8k", "arena", "8k"),
        ("gym:CartPole-v1", "gym:CartPole-v1", None),
        ("gym:CartPole-v1:1.5M", "gym:CartPole-v1", "1.5M"),
        ("gym:2048-v0", "gym:2048-v0", None),
        (r"C:\game\cave.tscn", r"C:\game\cave.tscn", None),
        ("res://cave.tscn:200_000", "res://cave.tscn", "200_000"),
    ],
)
def test_a_stage_splits_at_its_last_colon(text, scene, steps):
    keys = stage_keys([text], "flag")
    assert (keys["stages.1.scene"], keys.get("stages.1.timesteps")) == (scene, steps)


def test_where_stages_come_from(toy_cli):
    assert [scene for scene, _ in planned(toy_cli)] == ["arena", "pillars", "maze"]
    assert planned(toy_cli, "--timesteps-stage1 8000 --timesteps-stage2 16k") == [
        ("arena", 8000),
        ("pillars", 16_000),
    ]
    Path("anna.toml").write_text('[[stages]]\nscene = "cues"\n[[stages]]\nscene = "mirage"\nsteps = "2k"')
    assert planned(toy_cli) == [("cues", 400), ("mirage", 2000)]
    assert planned(toy_cli, job="harness") == [("cues", 200), ("mirage", 2000)]
    assert planned(toy_cli, "--timesteps-stage1 0 --scene-stage2 drawn") == [("drawn", 2000)]
    assert planned(toy_cli, "--stage drawn") == planned(toy_cli, "--scene drawn") == [("drawn", 400)]
    assert [path.name for path in Path().iterdir()] == ["anna.toml"]


def test_each_stage_has_its_own_settings_and_the_end_shows_forgetting(toy_cli, lessons):
    Path("anna.toml").write_text("""
        stages = [
            {scene = "cues", timesteps = 160},
            {scene = "cues", timesteps = 400, num_envs = 4, cues.shift = 1, table.rate = 0.5},
        ]""")
    result = toy_cli("curriculum --json").json
    assert lessons == [(0, 160, 560, 8, 0.25, 0), (160, 400, 560, 4, 0.5, 40)]
    assert [stage["success_rate"] for stage in result["stages"]] == [0, 1]
    assert read_model(Path(result["model"])).manifest.timesteps == result["timesteps"] == 560


def test_a_stage_ends_on_success_or_else_on_its_count(toy_cli, monkeypatch):
    flags = (
        "curriculum --stage cues:8k --stage cues:80 --set length=1 --set stages.1.until_success=0.2 --json"
    )
    assert toy_cli(flags).json["timesteps"] < 1000
    monkeypatch.setattr(TableLearner, "act", lambda self, obs, starts: (obs + 1) % 3)
    flattered = toy_cli(flags)
    assert flattered.json["timesteps"] == 8080
    assert "without reaching until_success" in flattered.err


def test_a_stand_in_is_verified_and_a_model_warm_starts():
    given = {"plugins": [Toys()], "cpu_threads": 1, "verify_episodes": 8}
    first = anna.curriculum(["cues:80", {"scene": "mirage"}], model_out="first.zip", **given)
    assert (first.verification.real.engine, first.verification.real.success_rate) == ("godot", 1)
    warm = anna.curriculum(["cues:8"], init_model=first.model, **given)
    assert (warm.timesteps, warm.stages[0].score.success_rate) == (8, 1)


def test_a_short_stage_of_a_long_run_holds_several_updates(toy_cli, monkeypatch):
    from anna.plugins.ppo.update import Updater

    progress = []
    monkeypatch.setattr(Updater, "update", lambda self, _, size, at, *rest: progress.append(at) or {})
    toy_cli("curriculum --algo ppo --stage cues:640 --stage cues:5760 --eval-episodes 1")
    assert sum(at < 0.1 for at in progress) == 8
    assert progress == sorted(progress)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--stage gym:CartPole-v1 --algo ppo", "does not fit stage 2, gym:CartPole-v1: its observations"),
        ("--stage cues --algo ppo --set stages.2.ppo.net_arch=[8]", "changes ppo.net_arch"),
        ("--stage cues --set stages.2.algo=ppo", "Stage 2 sets algo"),
        ("--stage cues --set stages.2.num_env=2", "(from stage 2).\nDid you mean 'num_envs'"),
        ("--stage cues:lots", "has 'lots' for its steps"),
        ("--stage cues:-5", "greater than or equal to 1"),
        ("--stage cuse", "Did you mean 'cues'"),
        ("--set stages.scene=cues", "with [[stages]]"),
        ("--scene cues", "cannot go with others"),
        ("--timesteps-stage1 0", "no stage to train on"),
    ],
)
def test_bad_stages_are_refused_before_the_first_starts(toy_cli, monkeypatch, flags, message):
    monkeypatch.setattr(Cues, "start", lambda self: pytest.fail("a scene started"))
    assert message in toy_cli(f"curriculum --stage cues {flags}", code=2).err
    assert not list(Path().iterdir())


def test_resuming_keeps_the_stages_whatever_the_file_says_by_then(toy_cli, lessons):
    faults = "--set fault=SIGTERM --set fault_at=120 --set stages.2.table.rate=0.5"
    stopped = toy_cli(f"curriculum --stage cues:80 --stage cues:160 --stage drawn:80 {faults}", code=130)
    assert "anna curriculum --resume --run-dir" in stopped.err
    Path("anna.toml").write_text('stages = ["mirage", "mirage", "mirage", "mirage"]')
    assert "no run for `anna train`" in toy_cli("train --resume", code=2).err
    assert "no run of cues" in toy_cli("curriculum --resume --stage cues", code=2).err
    result = toy_cli("curriculum --resume --json").json
    assert (result["resumed_from"], result["timesteps"]) == (128, 320)
    assert lessons[2:] == [(128, 160, 320, 8, 0.5, 32), (240, 80, 320, 8, 0.25, 60)]
    assert json.loads(Path(result["run_dir"], "run.json").read_text())["scene"] == "cues, cues, drawn"


def test_resuming_keeps_a_network_that_an_earlier_release_recommended(toy_cli):
    shape = "--set activation=relu --set net_arch=8,8"
    toy_cli(f"curriculum --algo ppo --stage cues:64 --set n_epochs=1 --run-dir run {shape}")
    record = json.loads((path := Path("run/run.json")).read_text())
    del record["chosen"]["ppo.activation"], record["chosen"]["ppo.net_arch"]
    path.write_text(json.dumps(record))
    result = toy_cli("curriculum --resume --run-dir run --timesteps-stage1 128 --json").json
    settings = read_model(Path(result["model"])).manifest.algo_settings
    assert (result["timesteps"], settings["activation"], settings["net_arch"]) == (128, "relu", [8, 8])
