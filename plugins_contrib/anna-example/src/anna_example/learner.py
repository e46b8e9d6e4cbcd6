"""The algorithm. It owns its loop; anna adds checkpoints, logs, resuming and evaluation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from pydantic import Field

import anna


class QSettings(anna.Settings):
    learning_rate: float = Field(0.2, gt=0, le=1, description="How far a value moves towards its target.")
    gamma: float = Field(0.95, ge=0, le=1, description="The discount for each step.")
    epsilon: float = Field(0.1, ge=0, le=1, description="The final share of random actions.")


class TablePolicy:
    needs = "observation"  # it has no memory

    def __init__(self, values: np.ndarray, epsilon: float, seed: int) -> None:
        self.values, self.epsilon = values, epsilon
        self.random = np.random.default_rng(seed)

    def act(self, obs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        at_random = self.random.integers(self.values.shape[1], size=len(obs))
        explores = self.random.random(len(obs)) < self.epsilon
        return np.where(explores, at_random, self.values[obs].argmax(axis=1))


class QLearner(anna.Learner):
    def __init__(self, context: anna.LearnerContext) -> None:
        observations, actions = context.observation_space, context.action_space
        if not (isinstance(observations, Discrete) and isinstance(actions, Discrete)):
            raise anna.MisfitError("A table needs discrete observations and actions.")
        self.settings: QSettings = context.settings
        self.values = np.zeros((observations.n, actions.n))

    def learn(self, scene: anna.Scene, run: anna.Run) -> None:
        explorer = TablePolicy(self.values, 1.0, run.seed)
        step = scene.reset(run.seed)
        while run.remaining:
            explorer.epsilon = max(self.settings.epsilon, 1 - run.progress)
            obs, actions = step.obs, explorer.act(step.obs, step.ended)
            step = scene.step(actions)
            with run.timed("learning"):
                error = self.update(obs, actions, step)
            run.tick(scene.rows, {"td_error": error})

    def update(self, obs: np.ndarray, actions: np.ndarray, step: anna.Step) -> float:
        # A game that ended has started again already, and `final_obs` is where it stopped.
        following = step.obs if step.final_obs is None else step.final_obs
        future = np.where(step.terminated, 0, self.values[following].max(axis=1))
        errors = step.reward + self.settings.gamma * future - self.values[obs, actions]
        self.values[obs, actions] += self.settings.learning_rate * errors
        return float(np.abs(errors).mean())

    def policy(self, *, sample: bool, seed: int) -> TablePolicy:
        return TablePolicy(self.values, self.settings.epsilon if sample else 0.0, seed)

    def weights(self) -> dict[str, Any]:
        return {"values": torch.tensor(self.values)}

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.values[:] = weights["values"].numpy()
