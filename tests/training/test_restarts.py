"""Scenes that are lost in mid-play, under each kind of learner."""

import signal
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium import spaces

import anna
from anna.core.errors import SceneLostError
from anna.core.scene import SimpleScene
from anna.rl.sb3.learner import SB3Learner
from anna.training.models.model_file import read_model
from tests.platforms import ON_WINDOWS


class Faults(anna.Settings):
    every: int = 10**9  # a game is lost on this step of its life
    losses: int = 10**9
    failed_starts: int = 0
    signals: bool = False


class Counting(SimpleScene):
    """Observes the age of its episode, which lasts 7 steps."""

    observation_space = spaces.Box(0, 7, (1,))
    action_space = spaces.Box(0, 1, (1,))
    games, episode_limit = 4, 7
    latest = None

    def __init__(self, context):
        Counting.latest = self
        self.faults, self.seeds, self.starts, self.losses, self.steps = context.settings, [], 0, 0, 0

    def start(self):
        self.starts += 1
        self.life = 0
        if self.starts > 1 and self.faults.signals:
            signal.raise_signal(signal.SIGTERM)
        if 1 < self.starts <= 1 + self.faults.failed_starts:
            raise anna.RunError("It did not come back.")

    def reset(self, seed):
        self.seeds.append(seed)
        self.age = 0
        return anna.Step.first(self._seen(), self.games)

    def step(self, actions):
        self.life += 1
        if self.life == self.faults.every and self.losses < self.faults.losses:
            self.losses += 1
            raise SceneLostError("The game crashed.", output="last words")
        self.steps += self.games
        self.age += 1
        last, ended = self._seen(), np.full(self.games, self.age == 7)
        self.age %= 7
        return anna.Step(self._seen(), actions[:, 0].copy(), ended, np.zeros_like(ended), last)

    def _seen(self):
        return np.full((self.games, 1), self.age, np.float32)


class KillsItselfOnce(gym.Env):
    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        if not Path("killed").exists():
            Path("killed").touch()
            psutil.Process().kill()
        return 0, float(action), True, False, {}


@pytest.fixture
def cli(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            return [
                anna.SceneSpec(
                    name="counting", factory=f"{__name__}:Counting", settings=f"{__name__}:Faults"
                ),
                anna.SceneSpec(name="mortal", factory=f"{__name__}:KillsItselfOnce"),
            ]

    return toy_cli


def checkpoints():
    return sorted(Path("agents/runs").glob("*/checkpoints/*.zip"))


@pytest.mark.parametrize("algo", ["ppo --set rollout=256", "a2c"])
def test_training_goes_on_with_fresh_seeds_and_a_true_count(cli, algo):
    line = (
        f"train --scene counting --timesteps 4000 --set every=300 --set max_restarts=1 --json --algo {algo}"
    )
    trained = cli(line)
    scene = Counting.latest
    assert trained.err.count("The game crashed. Restarting (1 of 1).") == scene.losses == 3
    assert len(set(scene.seeds)) == 4
    assert 4000 <= trained.json["timesteps"] < 4050
    assert 0 <= scene.steps - trained.json["timesteps"] <= scene.losses * scene.games  # those in flight
    assert trained.json["training_means"]["length"] == 7


def test_a_replay_is_kept_and_holds_no_transition_across_the_cut(cli, monkeypatch):
    learners, learn = [], SB3Learner.learn
    monkeypatch.setattr(SB3Learner, "learn", lambda self, *rest: learners.append(self) or learn(self, *rest))
    cli("train --scene counting --algo sac --timesteps 160 --set every=16")
    replay = learners[-1].model.replay_buffer
    assert (len(learners), replay.pos) == (3, 40)
    assert (replay.next_observations[:40] == replay.observations[:40] + 1).all()


@pytest.mark.parametrize(
    ("fault", "cause"), [("losses=99", "crashed"), ("failed_starts=99", "not come back")]
)
def test_repeated_failure_ends_with_the_cause_and_a_checkpoint(cli, fault, cause):
    failed = cli(f"train --scene counting --set every=5 --set max_restarts=2 --set {fault}", code=1)
    assert f"{cause}. Gave up after 2 restarts in a row." in failed.err
    assert checkpoints()[-1].name in failed.err
    assert read_model(checkpoints()[-1]).manifest.timesteps > 0
    assert Counting.latest.starts == 3


def test_a_signal_during_a_restart_saves_and_stops(cli):
    cli("train --scene counting --set every=5 --set signals=true", code=130)
    assert read_model(checkpoints()[-1]).manifest.timesteps > 0


def test_an_evaluation_that_loses_a_game_gives_the_same_result(cli):
    model = cli("train --scene counting --timesteps 200 --json").json["model"]
    sound = cli("eval --episodes 12 --json --model", model).json
    shaken = cli("eval --episodes 12 --json --set every=10 --set losses=3 --model", model).json
    assert Counting.latest.losses == 3
    assert (shaken["episodes"], shaken["mean_return"]) == (12, sound["mean_return"])


def test_a_killed_worker_is_replaced(cli):
    trained = cli("train --scene mortal --timesteps 100 --set workers=1")
    assert f"{'exit code 15' if ON_WINDOWS else 'killed by signal 9'}. Restarting" in trained.err
