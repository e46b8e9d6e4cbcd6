import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import PPO


def saved(width=13, actions=8, **policy):
    env = gymnasium.Env()
    env.observation_space, env.action_space = spaces.Box(-1, 1, (width,)), spaces.Discrete(actions)
    model = PPO("MlpPolicy", env, n_steps=64, seed=0, policy_kwargs=policy)
    model.save("runner.zip")
    return model


def test_the_game_gets_its_weights_and_a_golden_file_of_recorded_inputs(game, cli):
    model = saved()
    report = cli("export --model runner.zip --format odisea --out . --scene TestScene_RL --json").json
    assert report["checks"][0]["same"] + report["checks"][0]["ties"] == 1000
    weights = json.loads(Path("core_v2/agents/runner_weights.json").read_text())
    golden = json.loads(Path("core_v2/tests/fixtures/runner_golden.json").read_text())
    assert set(weights) == {
        "model",
        "source",
        "obs_dim",
        "num_actions",
        "activation",
        "hidden",
        "layers",
        "head",
    }
    assert set(golden) == {"model", "obs_dim", "num_actions", "inputs", "logits"}
    layers = [*weights["layers"], weights["head"]]
    assert [(each["out"], each["in"]) for each in layers] == [(64, 13), (64, 64), (8, 64)]
    assert all(np.shape(each["W"]) == (len(each["b"]), each["in"]) for each in layers)
    assert np.array_equal(weights["head"]["W"], np.round(weights["head"]["W"], 7))
    policy = model.policy
    logits = policy.action_net(policy.mlp_extractor.policy_net(torch.tensor(golden["inputs"])))
    assert logits.shape == (5, 8)
    np.testing.assert_allclose(golden["logits"], logits.detach(), atol=1e-5)


def test_a_file_names_the_pair_and_other_json_is_left_alone(cli):
    saved(12)
    for _ in range(2):
        cli("export --model runner.zip --format odisea --out out/guard_weights.json")
    assert sorted(path.name for path in Path("out").iterdir()) == ["guard_golden.json", "guard_weights.json"]
    Path("mine.json").write_text("{}")
    assert "in the way" in cli("export --model runner.zip --format odisea --out mine.json", code=2).err


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ({"width": 46}, "12 or 13 numbers"),
        ({"actions": 11}, "8 actions"),
        ({"activation_fn": torch.nn.ReLU}, "relu, relu, linear"),
        ({"net_arch": [8, 8, 8]}, "two tanh layers"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(cli, shape, reason):
    saved(**shape)
    error = " ".join(cli("export --model runner.zip --format odisea --out out", code=2).err.split())
    assert "does not fit Odisea" in error
    assert reason in error
