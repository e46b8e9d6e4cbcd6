import json
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

import anna
from anna.core.errors import RunError
from anna.core.scene import SimpleScene
from anna.core.step import Step
from anna.plugins.dqn.learner import DQNLearner
from anna.plugins.dqn.settings import DQNSettings
from anna.rl import off_policy
from anna.training.models.model_file import read_model
from tests.rl.toys import CountingRun, Echo, NaNEcho, mean_reward, reloaded, same_weights

QUICK = {"gamma": 0.3, "learning_starts": 100, "batch_size": 32, "net_arch": [16], "learning_rate": 0.01}
CARTPOLE = "train --scene gym:CartPole-v1 --algo dqn --json --set net_arch=8 --set train_freq=50"


def learner_for(scene, seed=0, **settings):
    context = Echo.context(scene, DQNSettings(**QUICK | settings), seed=seed)
    return DQNLearner(context)


def trained(scene, steps, **settings):
    learner, run = learner_for(scene, **settings), CountingRun(steps)
    learner.learn(scene, run)
    return learner, run


class Catch(SimpleScene):
    """A ball falls at a slant, which one frame does not show. Catching it pays 1, and a miss -1."""

    observation_space = spaces.Box(0, 255, (2, 7, 7), np.uint8)
    action_space = spaces.Discrete(3)
    games = 32

    def reset(self, seed):
        self._rng = np.random.default_rng(seed)
        return Step.first(self._serve(), self.games)

    def step(self, actions):
        self._paddle = (self._paddle + actions - 1).clip(0, 6)
        self._height, self._ball = self._height + 1, self._ball + self._slant
        self._obs = np.stack([self._obs[:, 1], self._frame()], 1)
        over = np.full(self.games, self._height == 6)
        reward = np.float32(over * np.where(self._paddle == self._ball, 1, -1))
        return Step(self._serve() if over[0] else self._obs, reward, over, over & False)

    def _serve(self):
        self._slant, self._height, self._paddle = (
            self._rng.integers(-1, 2, self.games),
            3,
            np.full(self.games, 3),
        )
        self._ball = self._rng.integers(7, size=self.games) - 3 * self._slant
        self._ball = np.where((self._ball < 0) | (self._ball > 6), 3, self._ball)
        earlier = self._frame(-1)
        self._obs = np.stack([earlier, self._frame()], 1)
        return self._obs

    def _frame(self, ahead=0):
        frame, games = np.full((self.games, 7, 7), 80, np.uint8), np.arange(self.games)
        frame[games, 6, self._paddle] = 160
        frame[games, self._height + ahead, (self._ball + ahead * self._slant).clip(0, 6)] = 255
        return frame


class Mortal(Echo):
    """Every other row is dead throughout, and is paid nonsense."""

    def reset(self, seed):
        return self._halved(super().reset(seed))

    def receive(self, group):
        return self._halved(super().receive(group))

    def _halved(self, step):
        step.alive = np.arange(len(step.reward)) % 2 == 0
        step.reward[~step.alive] = np.nan
        return step


@pytest.mark.parametrize("view", ["vector", "discrete", "dict"])
def test_it_learns(view):
    learner, _ = trained(scene := Echo(view), 600, n_steps=1, train_freq=4)
    assert mean_reward(learner.policy(sample=False, seed=0), scene) == 1


def test_it_learns_to_catch_from_stacked_pixels():
    pixels = {"frame_stack": True, "standardize_images": True, "convolutions": [[12, 3, 1]], "net_arch": [48]}
    learner, _ = trained(scene := Catch(), 12_000, **pixels, gamma=0.9, learning_rate=4e-3, tau=0.1)
    catches = (3 * mean_reward(learner.policy(sample=False, seed=0), scene) + 1) / 2
    assert catches > 0.9
    assert learner.memory.ring["obs"].shape[1:] == (7, 7)


def test_only_an_untrained_network_is_fitted_to_the_warm_up():
    slow = {"gamma": 0.9, "learning_rate": 1e-6}
    first, _ = trained(Echo(), 200, **slow)
    assert first.network.level.item() == pytest.approx(10 / 3, abs=1)
    assert first.network.encoder.vectors[0].gain.tolist() == pytest.approx([2, 2], abs=0.1)
    second = learner_for(Echo(), **slow)
    second.load_weights(first.weights())
    second.learn(Echo(), CountingRun(200, seed=2))
    torch.testing.assert_close(second.weights(), first.weights(), atol=1e-3, rtol=0)


def test_the_seed_decides_the_weights():
    first, again, other = (trained(Echo(), 200, seed=seed)[0] for seed in (3, 3, 4))
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize("games", [2, 16, 400])
def test_updates_and_target_copies_do_not_shift_with_the_rows(games, monkeypatch):
    scene, copies = Echo(games=games), []
    learner = learner_for(
        scene, n_steps=1, train_freq=100, gradient_steps=2, tau=1, target_update_interval=200
    )
    monkeypatch.setattr(learner.learning.target, "follow", copies.append)
    learner.learn(scene, CountingRun(800))
    assert (learner.updates, copies) == (14, [1] * 4)  # one as learning starts, and one for every four


def test_a_dead_row_is_no_step_and_stores_nothing():
    learner, run = trained(scene := Mortal(), 320)
    assert run.steps == len(learner.memory) == 320
    assert scene.calls.count(("receive", 0)) == 40


def test_each_group_plays_while_the_other_is_served():
    trained(scene := Echo(), 32)
    assert " ".join(f"{call[0]}{group}" for call, group in scene.calls) == "s0 s1 r0 s0 r1 s1 r0 r1"


def test_schedules_follow_the_steps_and_the_warm_up_spends_none(monkeypatch):
    monkeypatch.setattr(off_policy, "_REPORT_SECONDS", 0)
    falls = {"exploration_initial_eps": 0.5, "exploration_final_eps": 0.1, "exploration_fraction": 0.5}
    _, run = trained(Echo(), 480, learning_starts=160, train_freq=16, **falls)
    epsilons = run.history("train/epsilon")
    assert epsilons[:10] == [1] * 10
    assert epsilons[10:] == pytest.approx([*np.linspace(0.5, 0.1, 11), *[0.1] * 8])
    assert run.history("replay/beta") == pytest.approx(0.6 + 0.4 * np.arange(176, 481, 16) / 480)


def test_epsilon_can_fall_by_factors():
    by_step = DQNSettings(exploration_initial_eps=0.1, exploration_final_eps=0.01, exploration_factor=0.9998)
    assert [by_step.epsilon(0, steps) for steps in (1, 11_513)] == pytest.approx([0.1 * 0.9998, 0.01])
    by_run = DQNSettings(exploration_schedule="geometric", exploration_final_eps=0.04, exploration_fraction=1)
    assert [by_run.epsilon(progress, 0) for progress in (0.5, 1)] == pytest.approx([0.2, 0.04])


def test_a_restored_learner_goes_on_exactly_as_the_first_with_other_rows():
    first, second = learner_for(Echo()), learner_for(Echo())
    first.learn(Echo(), CountingRun(600, stop_at=304))
    first.policy(sample=True, seed=0).act(Echo().reset(0).obs, np.ones(16, bool))  # which changes nothing
    second.load_weights(reloaded(first.weights()))
    second.load_state_dict(reloaded(first.state_dict()))
    for learner in (first, second):
        learner.learn(Echo(games=6), CountingRun(600, steps=304))
    assert same_weights(first, second)
    assert len(second.memory) > 590


def test_a_reward_that_is_not_finite_stops_it_with_sound_weights():
    learner = learner_for(NaNEcho())
    with pytest.raises(RunError, match="not finite"):
        learner.learn(NaNEcho(), CountingRun(400))
    assert all(torch.isfinite(each).all() for each in learner.weights().values())


def test_resume_restores_the_replay_and_the_model_holds_none(toy_cli):
    run = toy_cli(f"{CARTPOLE} --timesteps 300 --run-dir run --set diagnostics=true").json
    assert read_model(Path(run["model"])).state == {}
    toy_cli("train --resume --run-dir run --timesteps 400")
    last = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])
    assert last["replay/size"] > 390
    assert last["train/updates"] == 5
    assert {"time/sample_ms", "time/targets_ms", "time/descent_ms", "outputs/q_1"} <= last.keys()
    assert anna.load(run["model"]).predict(np.zeros(4)) in (0, 1)


def test_a_buffer_that_cannot_fit_is_refused_at_the_start(toy_cli):
    refusal = toy_cli(f"{CARTPOLE} --run-dir run --set buffer_size=900000M", code=2).err
    assert "GB" in refusal
    assert "Lower buffer_size to" in refusal
    assert not Path("run/checkpoints").exists()


@pytest.mark.parametrize("algo", ["dqn", "vdn"])
def test_a_dry_run_refuses_that_buffer_too(toy_cli, algo):
    line = f"train --scene gym:CartPole-v1 --algo {algo} --dry-run"
    toy_cli(line)
    assert "Lower buffer_size to" in toy_cli(f"{line} --set buffer_size=900000M", code=2).err


def test_a_run_no_longer_than_the_warm_up_can_follow_practice():
    learner, _ = trained(scene := Echo("vector"), 200, learning_starts=100)
    updates = learner.updates
    learner.learn(scene, CountingRun(100))
    assert learner.updates > updates > 0


def test_exploration_does_not_start_again_after_a_warm_up_nor_when_that_run_resumes():
    warmed, _ = trained(Echo(), 400)
    resumed = learner_for(Echo())
    resumed.load_state_dict(reloaded(warmed.state_dict()))
    for learner in (warmed, resumed):
        learner.learn(Echo(), run := CountingRun(4000, stop_at=64))
        assert max(run.history("train/epsilon")) == pytest.approx(learner.settings.exploration_final_eps)
