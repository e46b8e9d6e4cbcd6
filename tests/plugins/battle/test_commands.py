"""battle through the command line: training, the league, the course's evaluation and export."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import anna
from anna.training.models.model_file import read_model
from tests.plugins.battle.armies import CourseNetwork, battle

TINY = "--set map_size=12 --set max_cycles=10 --set league.every=100 --cpu-threads 1"
LIGHT = "--set buffer_size=5000"


@pytest.fixture(autouse=True)
def _no_tensorboard(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The default algorithm, for a few seconds against random on a small map."""
    folder = tmp_path_factory.mktemp("battle")
    settings = {"map_size": 20, "train_freq": 48, "batch_size": 64, "buffer_size": 20_000, "cpu_threads": 1}
    files = {"model_out": folder / "model.zip", "run_dir": folder / "run"}
    return anna.train("battle", opponent="random", timesteps=30_000, **files, **settings)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def past_of(run):
    return [each["steps"] for each in read_model(max(Path(run).glob("checkpoints/*.zip"))).state["selves"]]


@pytest.mark.parametrize("side", ["blue", "red"])
def test_it_learns_to_beat_random_on_either_side(cli, trained, side):
    flags = f"--set map_size=20 --set side={side} --episodes 6 --max-steps 100"
    played = cli(f"eval --no-baselines --json {flags} --model", trained.model).json
    assert played["win_rate"] >= 5 / 6
    assert played["losses"] < 1


def test_training_logs_each_battle(trained):
    battles = lines(trained.run_dir / "logs/battles.jsonl")
    assert battles[-1]["epsilon"] < 0.1 < battles[0]["epsilon"]
    assert sum(each["kills"] for each in battles[-5:]) > sum(each["kills"] for each in battles[:5])
    assert {"losses", "reward_gap", "opponent", "steps"} < battles[0].keys()
    logged = lines(trained.run_dir / "metrics.jsonl")[-1].keys()
    assert {"episode/kills", "episode/losses", "episode/reward_gap", "train/epsilon"} < logged


def test_evaluation_is_the_courses_however_the_model_trained(cli):
    flags = "--opponent scripted --set side=red --set step_reward=-1"
    cli(f"train --scene battle --timesteps 40 --model-out m.zip {TINY} {LIGHT} {flags}")
    assert cli("eval --model m.zip --max-steps 1 --no-baselines --json").json["episodes"] == 30
    outcome = cli("eval --model m.zip --episodes 1 --no-baselines --json")
    assert "Blue against random, with 81 agents a side on a map of 45" in outcome.err
    played = outcome.json
    assert played["mean_length"] == 300
    assert played["mean_return"] > -32  # what missing in every cycle comes to, at the default rewards
    assert played["win_rate"] + played["draw_rate"] + played["metrics"]["opponent_win_rate"] == 1
    assert {"kills", "losses"} < played.keys()


def test_it_outkills_the_random_baseline(cli, trained):
    played = cli("eval --set map_size=20 --max-steps 30 --episodes 2 --json --model", trained.model).json
    assert played["baselines"]["random"]["kills"] < played["kills"]


def test_a_video_holds_one_battle_and_no_baseline(cli, trained):
    flags = "--set map_size=20 --max-steps 12 --episodes 2 --opponent self --video b.gif"
    cli(f"eval {flags} --model", trained.model)
    assert Image.open("b.gif").n_frames == 13


def test_a_resumed_run_has_its_league(cli):
    cli(f"train --scene battle --timesteps 400 --num-envs 3 --run-dir run {TINY} {LIGHT}")
    before, fought = past_of("run"), len(lines("run/logs/battles.jsonl"))
    cli("train --resume --run-dir run --timesteps 1200 --set league.size=20")
    assert len(before) >= 2
    assert past_of("run")[: len(before)] == before
    met = {each["opponent"] for each in lines("run/logs/battles.jsonl")[fought:]}
    assert {"self", "scripted", "random"} < met
    assert met & {f"self at {steps}" for steps in before}


@pytest.mark.parametrize("algo", ["ppo", "qmix"])
def test_a_curriculum_changes_map_and_opponent(cli, algo):
    stages = [(12, "random"), (12, "league"), (16, "self"), (20, "league")]
    tables = (
        f'[[stages]]\nscene = "battle"\nbattle.map_size = {size}\nopponent = "{who}"\n'
        for size, who in stages
    )
    Path("anna.toml").write_text("timesteps = 300\nepisodes = 2\n" + "".join(tables))
    flags = "--set max_cycles=10 --set league.every=100" + (f" {LIGHT}" if algo == "qmix" else "")
    result = cli(f"curriculum --algo {algo} --run-dir run --json {flags}").json
    assert [stage["episodes"] for stage in result["stages"]] == [2] * 4
    assert min(past_of("run")) < 600 < max(past_of("run"))


def test_the_harness_ranks_rounds_against_the_scripted_fighter(cli):
    outcome = cli(
        f"harness --stage battle:100 --rounds 2 --eval-episodes 2 --min win_rate=0 --json {TINY} {LIGHT}"
    )
    metrics = outcome.json["final_metrics"]
    assert "against scripted" in outcome.err
    assert metrics["score"] == metrics["reward_gap"] < 0


def test_an_export_plays_as_its_model_does(cli, trained):
    exported = cli("export --format state-dict --out blue.pt --json --model", trained.model).json
    assert exported["checked"]

    def against(opponent):
        flags = "--set map_size=20 --episodes 2 --max-steps 30 --no-baselines --json"
        return cli(f"eval {flags} --opponent {opponent} --model", trained.model).json["metrics"]

    assert against("blue.pt") == against(trained.model) == against("self")


def test_the_course_profile_trains_the_published_network(cli):
    profile = cli("train --profile battle-course --dry-run --json").json
    settings = {key: entry["value"] for key, entry in profile["settings"].items()}
    assert (settings["dqn.gamma"], settings["dqn.buffer_size"], settings["dqn.batch_size"]) == (
        0.6,
        10_000,
        64,
    )
    assert settings["battle.rewards.attack_opponent_reward"] == 0.5

    cli("train --profile battle-course --timesteps 200 --model-out m.zip")
    assert "layout of red.pt" in " ".join(
        cli("export --model m.zip --format state-dict --out blue").out.split()
    )
    network, views = CourseNetwork(), battle().reset(1).obs
    network.load_state_dict(torch.load("blue.pt", weights_only=True))
    assert np.array_equal(network(views).argmax(1), anna.load("m.zip").predict(views))


def test_what_cannot_be_done_is_refused(toy_cli, trained):
    toy_cli("train --scene cues --timesteps 50 --model-out cues.zip")
    assert "is for battle" in toy_cli("export --model cues.zip --format state-dict --out c.pt", code=2).err
    torch.save(CourseNetwork().state_dict(), "red.pt")
    assert (
        "in the way" in toy_cli("export --format state-dict --out red.pt --model", trained.model, code=2).err
    )
    assert "--action-repeat 1" in toy_cli("train --scene battle --action-repeat 2", code=2).err
    assert "map_size" in toy_cli("train --scene battle --set map_size=5", code=2).err
