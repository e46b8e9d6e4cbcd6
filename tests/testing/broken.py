"""Scenes and learners that each break one contract on purpose, as a plugin."""

import subprocess
import sys
import threading

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces

import anna
from tests.toys import TableLearner

RELEASE = threading.Event()


class Flaw(anna.Settings):
    flaw: str = ""
    rate: float = 0.5
    fault: None = None


class Walk(anna.SimpleScene):
    """Drifts to the right from a random place, for six steps."""

    observation_space = spaces.Box(0, 100, (1,))
    action_space = spaces.Discrete(2)
    games = 8
    episode_limit = 6

    def __init__(self, flaw):
        self.flaw, self.closed = flaw, False
        self.repeatable = flaw != "unseeded, and says so"
        if flaw == "no end":
            self.games, self.episode_limit = 1, None

    def start(self):
        if self.flaw == "process":
            subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
        if self.flaw == "thread":
            threading.Thread(target=RELEASE.wait, name="poller", daemon=True).start()

    def reset(self, seed):
        self.random = np.random.default_rng(None if self.flaw.startswith("unseeded") else seed)
        self.place, self.age = self.random.random((self.games, 1), np.float32), 0
        return anna.Step.first(self.place.copy(), self.games)

    def step(self, actions):
        self.age += 1
        self.place += 0 if self.flaw in ("no end", "overdue") else 1
        never = np.zeros(self.games, bool)
        rewards = actions.astype(np.float32)
        if self.age < 6 or self.flaw in ("no end", "overdue"):
            obs = self.place if self.flaw == "shared array" else self.place.copy()
            return anna.Step(obs - 5 if self.flaw == "bounds" else obs, rewards, never, never)
        last = self.place
        self.place, self.age = self.random.random((self.games, 1), np.float32), 0
        last = {"no last": None, "restart as last": self.place.copy()}.get(self.flaw, last)
        flags = (~never, never) if self.flaw == "limit terminates" else (never, ~never)
        return anna.Step(self.place.copy(), rewards, *flags, final_obs=last)

    def close(self):
        if self.flaw == "second close" and self.closed:
            raise OSError("already closed")
        self.closed = True


class Timed(gym.Env):
    """Its time limit, which it does not declare, terminates."""

    observation_space = spaces.Discrete(3)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return self.np_random.integers(3), {}

    def step(self, action):
        self.age += 1
        return action, float(action), self.age == 10, False, {}


class Flawed(TableLearner):
    def __init__(self, context):
        super().__init__(context)
        self.flaw = context.settings.flaw
        self.offset = 0

    def learn(self, scene, run):
        if self.flaw == "needs its own scene":
            assert isinstance(scene.unwrapped.envs[0], Timed)
        if self.flaw == "crashes":
            raise KeyError("gamma")
        if self.flaw == "never ticks":
            scene.reset(0)
            while run.remaining:
                scene.step(np.zeros(scene.rows, int))
        if self.flaw != "gives up":
            super().learn(scene, run)
        self.offset = int(self.flaw == "unsaved part")

    def update(self, *transition):
        if self.flaw != "never learns":
            super().update(*transition)

    def act(self, obs, starts):
        return (super().act(obs, starts) + self.offset) % 4 + 4 * (self.flaw == "out of bounds")

    def weights(self):
        return {"table": self.table if self.flaw == "numpy" else torch.tensor(self.table)}

    def load_weights(self, weights):
        if self.flaw != "forgets weights":
            super().load_weights(weights)

    def load_state_dict(self, state):
        if self.flaw != "forgets state":
            super().load_state_dict(state)


class Broken:
    @anna.hookimpl
    def anna_scenes(self):
        return [
            anna.SceneSpec(name="walk", factory=f"{__name__}:Walk", settings=f"{__name__}:Flaw"),
            anna.SceneSpec(name="timed", factory=f"{__name__}:Timed"),
        ]

    @anna.hookimpl
    def anna_algorithms(self):
        return [anna.AlgorithmSpec(name="flawed", factory=f"{__name__}:Flawed", settings=f"{__name__}:Flaw")]

    @anna.hookimpl
    def anna_profiles(self):
        return [anna.ProfileSpec(name="misspelt", settings={"flawed.flow": ""})]

    @anna.hookimpl
    def anna_commands(self):
        return [anna.CommandSpec(name="absent", factory=f"{__name__}:absent")]
