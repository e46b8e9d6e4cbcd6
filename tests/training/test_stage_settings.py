"""What a stage's own settings, and its scene's recommendations, do to the run around it."""

import json
from pathlib import Path

import pytest

import anna
from anna.core.registry import Registry
from anna.training.api import make_request
from anna.training.courses.plan import make_plan

QUICK = "harness --rounds 1 --eval-episodes 8 --output-prefix out/a"


class Demanding:
    @anna.hookimpl
    def anna_scenes(self):
        wishes = {"recommends": {"algo": "table"}, "recommends_in_harness": {"harness.min.success_rate": 0.9}}
        cues = {"factory": "tests.toys:Cues", "settings": "tests.toys:CueSettings"}
        return [anna.SceneSpec(name="demanding", **cues, **wishes)]


@pytest.mark.parametrize(("flags", "bound"), [("", 0.9), ("--success-target 0.7", 0.7)])
def test_the_judged_scene_recommends_targets_below_the_users(toy_cli, flags, bound):
    toy_cli.register(Demanding)
    toy_cli(f"{QUICK} --stage cues:100 --stage demanding:100 {flags}")
    targets = json.loads(Path("out/a_summary.json").read_text())["targets"]
    assert {"metric": "success_rate", "kind": "min", "bound": bound} in targets


def test_the_harness_takes_evals_names_and_deletes_only_its_own_rounds(toy_cli):
    Path("rounds").mkdir()
    Path("rounds/boss.tscn").write_text("mine")
    best = toy_cli(f"{QUICK} --stage cues:100 --run-dir . --min mean_return=-99 --json").json["best_metrics"]
    assert (best["mean_return"], best["mean_length"]) == (best["avg_reward"], best["avg_len"])
    assert Path("rounds/boss.tscn").read_text() == "mine"


def test_resuming_a_later_stage_keeps_a_replay_that_the_first_had_no_room_for():
    stages = [
        {"scene": "gym:CartPole-v1", "timesteps": steps, "dqn.buffer_size": room}
        for steps, room in ((64, 50), (400, 1000))
    ]
    settings = {"algo": "dqn", "run_dir": "run", "episodes": 1, "train_freq": 200}
    anna.curriculum(stages, **settings)
    plan = make_plan(make_request(Registry(), {"run_dir": "run", "resume": "always"}), "curriculum")
    assert len(plan.starting_model(plan.stages).learner.memory) > 350


def test_wolpertinger_goes_on_with_another_grid():
    stages = [
        {"scene": "gym:Pendulum-v1", "timesteps": 150, "wolpertinger.actions": actions}
        for actions in (1000, 10)
    ]
    settings = {"learning_starts": 100, "train_freq": 25, "episodes": 1, "max_steps": 2}
    assert anna.curriculum(stages, algo="wolpertinger", **settings).timesteps >= 300


def test_an_opponent_in_anna_toml_starts_from_that_file(monkeypatch):
    Path("anna.toml").write_text('opponent = "rival.zip"\n[battle]\njudge = "rival.zip"\n')
    Path("rival.zip").touch()
    Path("below").mkdir()
    rival = str(Path("rival.zip").absolute())
    monkeypatch.chdir("below")
    config = make_request(Registry(), {"scene": "battle"}).resolve()
    assert (config.run.opponent, config.scene_settings.judge) == (rival, rival)
