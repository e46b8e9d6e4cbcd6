"""Gymnasium's pendulum with its velocity hidden, so that an agent needs memory to infer it."""

import gymnasium as gym
from gymnasium.wrappers import TransformObservation

from anna.plugins.gym.make import make_env


def without_velocity(render_mode: str | None) -> gym.Env:
    env = make_env("Pendulum-v1", {}, render_mode)
    return TransformObservation(env, lambda obs: obs[:2], gym.spaces.Box(-1, 1, (2,)))
