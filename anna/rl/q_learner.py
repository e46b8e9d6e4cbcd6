"""The base of DQN, VDN and QMIX: one Q-network for all agents, with ε-greedy exploration."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from anna.core.errors import MisfitError
from anna.core.exports.feed_forward import FeedForward
from anna.core.learner import Policy, Run
from anna.core.scene import Scene
from anna.core.step import Step
from anna.rl.networks.q_network import QNetwork, QPolicy, epsilon_greedy
from anna.rl.networks.symmetry import Ties
from anna.rl.off_policy import Kept, OffPolicyLearner


class QLearner(OffPolicyLearner[Kept]):
    """The base of Q-learning algorithms. A subclass sets `settings`, ε included, and calls `make_agent`."""

    settings: Any
    _explored = 0.0  # the furthest progress so far; a run's own starts again after a scene's warm-up

    def make_agent(self, *, dueling: bool = False) -> QNetwork:
        actions, settings = self.context.action_space, self.settings
        if not isinstance(actions, spaces.Discrete) or actions.start:
            raise MisfitError(f"Q-learning needs one choice that counts from 0, and not {actions}.")
        self._agent = QNetwork(
            self.context.observation_space,
            int(actions.n),
            convolutions=settings.convolutions,
            hidden=settings.net_arch,
            activation=settings.activation,
            dueling=dueling,
        )
        self._ties = Ties(self._agent)
        return self._agent

    def begin(self, scene: Scene) -> None:
        if self.settings.symmetric and self._ties.follow(scene.symmetries):
            self.move_targets(1.0)

    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        epsilon = 1.0
        if not self.warming_up:
            self._explored = max(self._explored, self.progress_since_warm_up(run))
            epsilon = self.settings.epsilon(self._explored, self.steps - self.warm_up)
        self.note({"train/epsilon": epsilon})
        actions = epsilon_greedy(self._agent, seen.obs, seen.living, epsilon, self.rng)
        return actions, actions

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"explored": self._explored}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._explored = state.get("explored", 0.0)

    def policy(self, *, sample: bool, seed: int) -> Policy:
        return QPolicy(self._agent, self.settings.play_eps if sample else 0.0, seed)

    def feed_forward(self) -> FeedForward:
        return self._agent.feed_forward(self.settings.play_eps)
