"""The buffers and the updates of the predictor, the load map and DDPG."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

import anna
from anna.rl.ddpg_learning import DDPGLearning
from anna.rl.replay import Replay
from anna.rl.ring import Column, Ring
from anna_drag.agent import Agent
from anna_drag.decay import decayed
from anna_drag.estimators import Fitting
from anna_drag.settings import DragSettings
from anna_drag.traffic import HISTORY


class _Trainer:
    """An estimator's examples and updates. `shapes` lists its inputs' shapes, then its output's."""

    def __init__(
        self, name: str, estimator: nn.Module, settings: DragSettings, shapes: Sequence[tuple[int, ...]]
    ) -> None:
        self.name, self.pace = name, getattr(settings, name)
        self.fitting = Fitting(estimator, settings.fit_optimizer)
        self._columns = {str(index): Column(np.float32, shape) for index, shape in enumerate(shapes)}
        self.ring = Ring(self.pace.buffer_size, self._columns, f"drag.{name}.buffer_size")

    def add(self, *arrays: np.ndarray) -> None:
        places = self.ring.claim(len(arrays[0])) % self.ring.capacity
        for column, array in zip(self._columns, arrays, strict=True):
            self.ring[column][places] = array

    def update(self, slot: int, rate: float, random: np.random.Generator) -> dict[str, float]:
        """Run the updates that are due, and return the error. With too few examples, return no metrics."""
        ring, metrics = self.ring, {}
        for _ in range(self.pace.updates_at(slot) if ring.written >= self.pace.batch_size else 0):
            numbers = random.integers(ring.oldest, ring.written, self.pace.batch_size)
            *inputs, targets = (torch.from_numpy(ring.take(column, numbers)) for column in self._columns)
            metrics[f"train/{self.name}_error"] = self.fitting.update(inputs, targets, rate)
        return metrics


class Updates:
    def __init__(self, agent: Agent) -> None:
        self._settings = settings = agent.settings
        cells = agent.cells
        self.predictor = _Trainer("predictor", agent.predictor, settings, [(HISTORY, cells), (cells,)])
        self.load_map = _Trainer("load_map", agent.load_map, settings, [(cells,), (cells,), (cells + 1,)])
        self.replay = Replay(
            agent.state_space,
            agent.action_space,
            settings.ddpg.buffer_size,
            gamma=settings.gamma,
            setting="drag.ddpg.buffer_size",
        )
        self.ddpg = DDPGLearning(agent.actor, agent.critic, actor_rate=0, critic_rate=0, inverter=True)
        self.saved_parts: dict[str, Any] = {"replay": self.replay, "ddpg": self.ddpg}
        for each in (self.predictor, self.load_map):
            self.saved_parts |= {f"{each.name}_examples": each.ring, f"{each.name}_optimizer": each.fitting}

    def remember(self, before: Mapping[str, np.ndarray], step: anna.Step, states: np.ndarray) -> None:
        """Store a slot. `states` are the agent's states after the slot, even at the end of a day."""
        rates, on = step.obs["rates"][:, -1], step.obs["on"]
        self.predictor.add(before["rates"], rates)
        self.load_map.add(rates, on, step.obs["loads"])
        reward = step.reward.clip(self._settings.reward_floor, np.inf)
        self.replay.add(on, replace(step, obs=states, final_obs=states, reward=reward))

    def run(self, slot: float, slots: float, random: np.random.Generator) -> dict[str, float]:
        """Run the updates that are due after `slot` of a run of `slots`, and return their metrics."""
        settings, pace = self._settings, self._settings.ddpg
        metrics: dict[str, float] = {}

        def rate(ends: tuple[float, float]) -> float:
            return decayed(settings.schedule, *ends, slot, HISTORY, settings.schedule_slots or slots)

        for each in (self.predictor, self.load_map):
            metrics |= each.update(round(slot), rate(each.pace.learning_rate), random)
        self.ddpg.actor_optimizer.lr = rate(pace.learning_rate)
        self.ddpg.critic_optimizer.lr = rate(pace.critic_learning_rate)
        if len(self.replay) >= min(pace.batch_size, pace.buffer_size // 4):
            for _ in range(pace.updates_at(round(slot))):
                metrics |= self.ddpg.update(self.replay.sample(pace.batch_size, random))[1]
                self.ddpg.target.follow(settings.tau)
        return metrics
