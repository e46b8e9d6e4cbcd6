"""Environments whose observations tell exactly what was done to them."""

import importlib
import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from anna import RunSettings
from anna.core.errors import InputError
from anna.core.scene import SceneContext
from anna.core.specs import SceneSpec
from anna.training.adapters.scenes import make_scene

ACTIONS = QUIT, WAIT, CRASH, DIE, REFUSE, HANG, READ = range(7)


class Clock(gym.Env):
    """Shows its seed and its age. Each tick pays 1; quitting succeeds, and a limit ends the rest."""

    observation_space = spaces.Box(0, np.inf, (2,))
    action_space = spaces.Discrete(len(ACTIONS))

    def __init__(self, limit=3):
        self._limit = limit
        self._obs = np.zeros(2, np.float32)  # reused, as some environments do

    def reset(self, *, seed=None, options=None):
        self._obs[:] = self._obs[0] if seed is None else seed, 0
        return self._obs, {}

    def step(self, action):
        if action == CRASH:
            print("what a scene prints must not reach the pipe", flush=True)
            raise ZeroDivisionError("the clock broke")
        if action == DIE:
            os.kill(os.getpid(), signal.SIGTERM)
        if action == REFUSE:
            raise InputError("No such move.", "Try another.")
        if action == HANG:
            Path("hanging").touch()
            time.sleep(600)
        if action == READ:
            importlib.import_module("scipy.linalg")
            assert not os.read(0, 1)
        self._obs[1] += 1
        return self._obs, 1.0, action == QUIT, self._obs[1] >= self._limit, {"is_success": action == QUIT}


class Shaped(gym.Env):
    """Has any spaces, and keeps what passed through them."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        self.taken = action
        return self.reset()[0], 0.0, False, False, {}


def clocks(num_envs, mode):
    return gym.vector.SyncVectorEnv(
        [lambda: gym.wrappers.TransformObservation(Clock(), np.copy, None)] * num_envs, autoreset_mode=mode
    )


def scene_of(factory, *, options=None, settings=None, purpose="train", episodes=None, **run):
    """`factory` is a name in this module, or a full reference."""
    spec = SceneSpec(
        name="toy", factory=factory if ":" in factory else f"{__name__}:{factory}", options=options or {}
    )
    context = SceneContext(
        name="toy",
        run=RunSettings(**run),
        settings=settings,
        purpose=purpose,
        episodes=episodes,
        log_dir=Path("logs"),
    )
    return make_scene(spec, context)


def started(factory, **arguments):
    scene = scene_of(factory, **arguments)
    scene.start()
    return scene
