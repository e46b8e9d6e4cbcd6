"""Several policies in one scene, with any algorithm."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from hypothesis import given
from hypothesis import strategies as st

import anna

BIT = spaces.Box(0, 1, (1,))


class Relay(anna.SimpleScene):
    """Only the caller sees a bit, and only the listener hears the call. Both are paid if it names the bit."""

    games = 32
    policy_spaces = anna.PolicySpaces(
        {
            "caller": (BIT, spaces.Discrete(2)),
            "listener": (spaces.Dict(call=spaces.Discrete(3)), spaces.Discrete(4)),
        }
    )
    observation_space, action_space = policy_spaces.observation_space, policy_spaces.action_space
    CALLERS, LISTENERS = np.arange(0, 32, 2), np.arange(1, 32, 2)

    def reset(self, seed):
        self._rng = np.random.default_rng(seed)
        return anna.Step.first(self._begin(), self.games)

    def step(self, actions):
        no = np.zeros(self.games, bool)
        if not self._has_called:
            self._has_called = True
            obs = self._observe(self.policy_spaces.own_actions("caller", actions[self.CALLERS]))
            return anna.Step(obs, no.astype(np.float32), no, no, success=no)
        won = (self.policy_spaces.own_actions("listener", actions[self.LISTENERS]) == self._bits).repeat(2)
        return anna.Step(obs := self._begin(), won.astype(np.float32), ~no, no, obs, won)

    def _begin(self):
        self._bits, self._has_called = self._rng.integers(2, size=16), False
        return self._observe(np.full(16, 2))

    def _observe(self, calls):
        parts = {"caller": (self.CALLERS, self._bits[:, None]), "listener": (self.LISTENERS, {"call": calls})}
        return self.policy_spaces.joined_observations(parts)


@pytest.fixture
def relay_cli(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            recommends = {
                "ppo.rollout": 256,
                "ppo.n_epochs": 4,
                "ppo.learning_rate": 0.01,
                "ppo.ent_coef": 0.02,
            }
            return [anna.SceneSpec(name="relay", factory=f"{__name__}:Relay", recommends=recommends)]

    return toy_cli


def test_two_policies_learn_a_code_resume_and_export(relay_cli):
    first = relay_cli("train --scene relay --timesteps 6k --json").json
    assert '"train/entropy/listener"' in Path(first["run_dir"], "metrics.jsonl").read_text()
    model = relay_cli("train --resume --timesteps 20k --json").json["model"]
    assert relay_cli("eval --no-baselines --json --model", model).json["success_rate"] == 1
    pytest.importorskip("onnxruntime")
    exported = relay_cli("export --format onnx --out both.onnx --json --model", model).json
    assert [Path(file).name for file in exported["files"]] == ["both_caller.onnx", "both_listener.onnx"]
    assert [check["policy"] for check in exported["checks"]] == ["caller", "listener"]
    assert "it has caller and listener" in relay_cli("eval --scene cues --model", model, code=2).err

    relay_cli("record --out calls.jsonl --episodes 64 --model", model)
    clone = relay_cli("train --scene relay --algo bc --demos calls.jsonl --timesteps 10k --json").json[
        "model"
    ]
    assert relay_cli("eval --no-baselines --json --model", clone).json["success_rate"] == 1


@pytest.mark.parametrize("algo", ["dqn --set learning_starts=100 --set buffer_size=500", "a2c"])
def test_other_algorithms_take_turns_too_and_repeat_themselves(relay_cli, algo):
    for name in ("a.zip", "b.zip"):
        run = relay_cli(f"train --scene relay --timesteps 640 --algo {algo} --json --model-out {name}").json
        assert 640 <= run["timesteps"] < 1000
    assert Path("a.zip").read_bytes() == Path("b.zip").read_bytes()


def test_an_algorithm_must_fit_every_policy(relay_cli):
    assert "ppo" in relay_cli("train --scene relay --algo sac", code=2).err


@given(st.lists(st.sampled_from("abc"), min_size=1), st.integers(0, 99))
def test_joining_and_splitting_loses_nothing(names, seed):
    own = {
        "a": (spaces.Dict(x=BIT, y=spaces.Discrete(3)), spaces.MultiDiscrete([2, 3])),
        "b": (spaces.Box(0, 255, (2, 2, 1), np.uint8), spaces.Box(-2, 2, (2,))),
        "c": (spaces.MultiBinary(2), spaces.Discrete(4)),
    }
    layout = anna.PolicySpaces.from_json(anna.PolicySpaces(own).to_json())
    rows = {name: np.flatnonzero(np.array(names) == name) for name in sorted({*names})}

    def drawn(side):
        batches = {name: batch_space(own[name][side], len(places)) for name, places in rows.items()}
        return {name: (rows[name], (each.seed(seed), each.sample())[1]) for name, each in batches.items()}

    seen, acted = drawn(0), drawn(1)
    obs, actions = layout.joined_observations(seen), layout.joined_actions(acted)
    assert [name for name, _ in layout.rows(obs)] == list(rows)
    for name, places in layout.rows(obs):
        np.testing.assert_equal(layout.own_observations(name, obs, places), dict(seen)[name][1])
        np.testing.assert_equal(layout.own_actions(name, actions[places]), acted[name][1])
