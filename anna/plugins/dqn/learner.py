"""DQN. All agents share one network, and each step of a living agent is one transition."""

from collections.abc import Mapping
from typing import Any

import torch

from anna import LearnerContext
from anna.plugins.dqn.settings import DQNSettings
from anna.rl.networks.q_network import QNetwork
from anna.rl.off_policy import placed, replay_for, seeded
from anna.rl.q_learner import QLearner
from anna.rl.replay.steps import Replay
from anna.rl.schedules import linear
from anna.rl.updates.fused_adam import FusedAdam
from anna.rl.updates.q_learning import QLearning

_STANDARDIZING_SAMPLE = 256
_LONGEST_HORIZON = 1000


class DQNLearner(QLearner[Replay]):
    network: QNetwork

    def __init__(self, context: LearnerContext) -> None:
        self.settings = settings = context.settings or DQNSettings()
        super().__init__(context, settings)
        with seeded(context.seed):
            network = self.make_agent(dueling=settings.dueling)
        self.network = placed(network, context.device)
        self._untrained_level = network.level.detach().clone()
        adam = FusedAdam(
            network.parameters(), settings.learning_rate, settings.adam_eps, settings.max_grad_norm
        )
        self.learning = QLearning(
            network, adam, double=settings.double, loss=settings.loss, phases=self.phases
        )

    def make_memory(self) -> Replay:
        return replay_for(self.context.observation_space, self.context.action_space, self.settings)

    def update(self, progress: float) -> None:
        settings = self.settings
        if not self.updates:
            self._calibrate()
        self.learning.optimizer.lr = settings.learning_rate * settings.rate_share(progress)
        beta = linear(settings.priority_beta, 1, progress)
        batch = self.memory.sample(settings.batch_size, self.rng, beta)
        self.phases.lap("sample")
        errors, metrics = self.learning.update(batch)
        self.memory.reprioritize(batch, errors)
        self.phases.lap("priorities")
        self.note(metrics | {"train/learning_rate": self.learning.optimizer.lr, "replay/beta": beta})
        if settings.diagnostics:
            with torch.no_grad():
                values = self.network(batch.obs).mean(0).tolist()
            self.note({f"outputs/q_{action}": value for action, value in enumerate(values[:32])})
            self.phases.lap("diagnostics")

    def move_targets(self, tau: float) -> None:
        self.learning.target.follow(tau)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | self.learning.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.learning.load_state_dict(state)

    def _calibrate(self) -> None:
        """Set an untrained network's input scaling and initial Q-values from the warm-up's transitions."""
        settings, bias = self.settings, self.network.level
        if not torch.equal(bias, self._untrained_level):
            return
        obs = self.memory.sample(_STANDARDIZING_SAMPLE, self.rng).obs
        if settings.standardize_images:
            self.network.encoder.standardize_images(obs)
        if settings.standardize_vectors:
            self.network.encoder.standardize_vectors(obs)
        if settings.optimistic_start:
            # Values that rise from 0 favour the actions already tried, so the policy stops exploring.
            horizon = 1 / max(1 - settings.gamma, 1 / _LONGEST_HORIZON)
            bias.detach().add_(max(0.0, self.memory.mean_reward()) * horizon)
        self.move_targets(1.0)
