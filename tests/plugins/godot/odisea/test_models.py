import io
import json
import socket
import zipfile

import numpy as np
import pytest
import torch
from torch import nn

import anna
from anna.plugins.godot.odisea.ports import LOOPBACK
from anna.training.evaluation.baselines import ConstantPolicy
from anna.training.evaluation.episodes import play as play_episodes
from tests.plugins.godot.odisea.games import (
    SPRINT,
    by_hand,
    engines,
    play,
    play_to_the_end,
    save_sprinter,
    started,
)

EVAL = "eval --model theirs.zip --episodes 2 --no-baselines --json"


def test_a_trained_model_remembers_its_bridge(game, cli):
    trained = cli("train --timesteps 6000 --json --model-out model.zip").json
    assert (trained["engine"], trained["timesteps"]) == ("godot", 6000)
    for level in game.glob("core_v2/tests/*.tscn"):  # so that nothing but the model tells
        level.write_text(level.read_text().replace("AnnaBridge", "Server"))
    outcome = cli("eval --model model.zip --episodes 4 --max-steps 300 --no-baselines --json")
    assert outcome.json["success_rate"] == 1
    assert "one_step_delay" not in outcome.err


def test_the_stock_pilot_trains_in_the_twin_and_remembers_it(game, cli):
    trained = cli("train --bridge anna --timesteps 5000 --no-verify --json --model-out model.zip")
    assert trained.json["engine"] == "twin"
    assert "Removed from the level: AnnaBridge, RL_Target, Player." in trained.err
    outcome = cli("eval --model model.zip --episodes 2 --max-steps 20 --no-baselines --json")
    assert outcome.json["engine"] == "godot"
    assert "Odisea's" not in outcome.err


def test_a_model_of_12_inputs_plays_on_wide_frames_and_is_told_of_the_delay(game, cli):
    save_sprinter(12)
    outcome = cli(EVAL)
    assert outcome.json["success_rate"] == 1
    assert "--set one_step_delay=true" in outcome.err


def test_a_model_of_13_inputs_plays_on_narrow_frames_with_the_delay(game, cli, monkeypatch):
    monkeypatch.setenv("STAND_IN_GENERATION", "middle")
    save_sprinter(13, net_arch=[32, 32, 16], activation_fn=nn.ReLU, ortho_init=False)
    outcome = cli(EVAL, "--set", "one_step_delay=true")
    assert outcome.json["success_rate"] == 1
    assert "one step late" not in outcome.err


def test_their_model_warm_starts_a_run(game, cli):
    save_sprinter(12, net_arch=[96, 96])
    cli("train --init-model theirs.zip --timesteps 64 --model-out ours.zip")
    assert anna.load("ours.zip").predict(np.zeros(12, np.float32)) == SPRINT


def test_a_model_of_sb3_1_with_shared_layers_acts_the_same():
    torch.manual_seed(0)
    shared, actor, critic = (
        nn.Sequential(nn.Linear(inputs, outputs), nn.Tanh())
        for inputs, outputs in ((12, 16), (16, 9), (16, 5))
    )
    towers = nn.ModuleDict({"shared_net": shared, "policy_net": actor, "value_net": critic})
    policy = nn.ModuleDict(
        {"mlp_extractor": towers, "action_net": nn.Linear(9, 8, False), "value_net": nn.Linear(5, 1)}
    )
    torch.save(policy.state_dict() | {"action_net.bias": torch.zeros(8)}, weights := io.BytesIO())
    box = {"dtype": "float32", "shape": [12], "low": str(-np.ones(12)), "high": str(np.ones(12))}
    data = {
        "policy_class": {":serialized:": "no pickle", "__module__": "stable_baselines3.common.policies"},
        "policy_kwargs": {"net_arch": [16, {"pi": [9], "vf": [5]}]},
        "observation_space": {":type:": "<class 'gym.spaces.box.Box'>", **box},
        "action_space": {":type:": "<class 'gym.spaces.discrete.Discrete'>", "n": 8, "shape": []},
        "clip_range": {":serialized:": "no pickle"},
    }
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr("data", json.dumps(data))
        archive.writestr("policy.pth", weights.getvalue())
    obs = torch.rand(200, 12) * 2 - 1
    expected = policy["action_net"](actor(shared(obs))).argmax(1).numpy()
    assert len(set(expected)) > 2
    np.testing.assert_array_equal(anna.load("old.zip").predict(obs.numpy()), expected)


def test_the_delay_shows_what_a_client_sees_that_never_reads_the_greeting(game, monkeypatch):
    monkeypatch.setenv("ANNA_RL_BINARY_PROTOCOL", "0")
    with started(one_step_delay=True) as scene:
        scene.reset(0)
        ours = play_to_the_end(scene, SPRINT) + play(scene, SPRINT, 5)

    with by_hand(game, ANNA_RL_BLOCKING_SYNC="1") as port:
        with started(launch=False, port=port):  # waits for the game, and resets it once, as above
            pass
        with socket.create_connection((LOOPBACK, port), 20) as connection, connection.makefile("rb") as lines:

            def ask(command):
                connection.sendall(json.dumps(command).encode() + b"\n")
                return json.loads(lines.readline())

            ask({"command": "RESET"})
            for step in ours:
                frame = ask({"action": SPRINT})
                assert (frame["done"], frame["reward"]) == (
                    step.ended[0],
                    pytest.approx(step.reward[0], abs=1e-3),
                )
                shown = ask({"command": "RESET"}) if frame["done"] else frame
                np.testing.assert_allclose(step.obs[0], shown["obs"], atol=1e-4)
    assert not engines()


def test_an_evaluation_gives_the_harness_its_metrics(game):
    with started("eval", num_envs=2, max_steps=40) as scene:
        episodes = play_episodes(scene, ConstantPolicy([SPRINT]), 3, 0, 40)
        common = {"score": 0, "max_action_fraction": 1}
        figures = scene.summarise(episodes, common)
    assert np.isfinite(list(figures.values())).all()  # even for episodes that were cut short
    assert (figures["forward_fraction"], figures["wall_touch_ratio"], figures["improve_ratio"]) == (1, 0, 1)
    assert 1 < figures["avg_speed"] < 9
    assert figures["min_target_dist"] < figures["avg_target_dist"] < 20
