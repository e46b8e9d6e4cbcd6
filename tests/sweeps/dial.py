"""A local plugin whose learner is exactly as good as its settings say."""

import os
import time
from pathlib import Path

import numpy as np
from gymnasium import spaces
from pydantic import Field

import anna


class DialSettings(anna.Settings):
    pay: float = 1.0
    size: int = 2
    notes: Path | None = None


class Dial(anna.SimpleScene):
    """One step an episode, which pays for how far the dial is turned."""

    games = 4
    episode_limit = 1
    action_space = spaces.Box(-100, 100, (1,))

    def __init__(self, context):
        self.pay = context.settings.pay + int(os.environ.get("TIP", 0))
        self.observation_space = spaces.Discrete(context.settings.size)

    def reset(self, seed):
        return anna.Step.first(np.zeros(self.games, int), self.games)

    def step(self, actions):
        turn, ended = actions[:, 0], np.ones(self.games, bool)
        return anna.Step(np.zeros(self.games, int), self.pay * turn, ended, ~ended, metrics={"turn": turn})


class KnackSettings(anna.Settings):
    skill: float = Field(0.5, ge=0, le=1)
    layers: tuple[int, ...] = (8,)
    count: anna.Count = 3
    limit: float | None = 1.0
    luck: float = 0.0  # a bonus on the seed 0 alone
    fault: str = ""


class Knack(anna.Learner):
    def __init__(self, context):
        self.settings, self.seed, self.progress = context.settings, context.seed, 0.0

    def learn(self, scene, run):
        scene.reset(run.seed)
        if self.settings.fault.startswith("crash"):
            raise ValueError("<b>The knack is lost</b>")
        while self.settings.fault == "hang" and not Path("go on").exists():
            Path("hanging").touch()
            time.sleep(0.05)
        while run.remaining:
            run.tick(len(scene.step(self.act(np.zeros(scene.rows), None)).reward))
            self.progress = run.steps / run.total_steps

    def policy(self, *, sample, seed):
        return self

    def act(self, obs, starts):
        own = self.settings
        worth = own.skill + self.seed / 100 + (own.luck if self.seed == 0 else 0)
        return np.full((len(obs), 1), worth * self.progress, np.float32)

    def weights(self):
        return {"progress": self.progress}

    def load_weights(self, weights):
        self.progress = weights["progress"]


@anna.hookimpl
def anna_scenes():
    recommends = {"algo": "knack", "timesteps": 16, "episodes": 4}
    return [anna.SceneSpec(name="dial", factory="Dial", settings="DialSettings", recommends=recommends)]


@anna.hookimpl
def anna_algorithms():
    space = {"skill": "0..1", "count": [1, 2, 3]}
    return [anna.AlgorithmSpec(name="knack", factory="Knack", settings="KnackSettings", space=space)]
