"""DQN. All agents share one network, and each step of a living agent is one transition."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from anna.core.errors import MisfitError
from anna.core.feed_forward import FeedForward
from anna.core.learner import LearnerContext, Policy, Run
from anna.core.scene import Scene, Step
from anna.plugins.dqn.settings import DQNSettings
from anna.rl.fused_adam import FusedAdam
from anna.rl.off_policy import OffPolicyLearner, living_rows, placed, replay_for, seeded
from anna.rl.q_learning import QLearning
from anna.rl.q_network import QNetwork, QPolicy, epsilon_greedy
from anna.rl.replay import Replay
from anna.rl.schedules import linear
from anna.rl.symmetry import Ties

_STANDARDIZING_SAMPLE = 256
_LONGEST_HORIZON = 1000


class DQNLearner(OffPolicyLearner[Replay]):
    network: QNetwork

    def __init__(self, context: LearnerContext) -> None:
        self.settings = settings = context.settings or DQNSettings()
        super().__init__(context, settings)
        actions = context.action_space
        if not isinstance(actions, spaces.Discrete) or actions.start:
            raise MisfitError(f"dqn needs one choice that counts from 0, but the actions are {actions}.")
        with seeded(context.seed):
            network = QNetwork(
                context.observation_space,
                int(actions.n),
                convolutions=settings.convolutions,
                hidden=settings.net_arch,
                activation=settings.activation,
                dueling=settings.dueling,
            )
        self.network = placed(network, context.device)
        self._untrained_level = network.level.detach().clone()
        self._ties = Ties(network)
        adam = FusedAdam(
            network.parameters(), settings.learning_rate, settings.adam_eps, settings.max_grad_norm
        )
        self.learning = QLearning(
            network, adam, double=settings.double, loss=settings.loss, phases=self.phases
        )

    def begin(self, scene: Scene) -> None:
        if self.settings.symmetric and self._ties.follow(scene.symmetries):
            self.move_targets(1.0)

    def make_memory(self) -> Replay:
        return replay_for(self.context.observation_space, self.context.action_space, self.settings)

    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        epsilon = 1.0
        if not self.warming_up:
            epsilon = self.settings.epsilon(self.progress_since_warm_up(run), self.steps - self.warm_up)
        self.note({"train/epsilon": epsilon})
        actions = epsilon_greedy(self.network, seen.obs, living_rows(seen), epsilon, self.rng)
        return actions, actions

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

    def policy(self, *, sample: bool, seed: int) -> Policy:
        return QPolicy(self.network, self.settings.play_eps if sample else 0.0, seed)

    def feed_forward(self) -> FeedForward:
        return self.network.feed_forward(self.settings.play_eps)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | self.learning.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.learning.load_state_dict(state)

    def _calibrate(self) -> None:
        """Fit an untrained network's inputs and outputs to what the warm-up saw."""
        settings, bias = self.settings, self.network.level
        if not torch.equal(bias, self._untrained_level):
            return
        obs = self.memory.sample(_STANDARDIZING_SAMPLE, self.rng).obs
        if settings.standardize_images:
            self.network.encoder.standardize_images(obs)
        if settings.standardize_vectors:
            self.network.encoder.standardize_vectors(obs)
        if settings.optimistic_start:
            # Values that climb from 0 rate the trodden path above every other, and the policy stays on it.
            horizon = 1 / max(1 - settings.gamma, 1 / _LONGEST_HORIZON)
            bias.detach().add_(max(0.0, self.memory.mean_reward()) * horizon)
        self.move_targets(1.0)
