"""The two-step game of the QMIX paper, as a batched scene."""

import numpy as np
from gymnasium import spaces

from anna.core.learner import LearnerContext
from anna.core.scene import SimpleScene
from anna.core.step import Step

PAYOFFS = np.array([[[0, 0], [0, 0]], [[7, 7], [7, 7]], [[0, 1], [1, 8]]], np.float32)


class TwoStep(SimpleScene):
    """The first agent's first action picks the matrix: a safe 7, or an 8 that takes both agents."""

    observation_space = spaces.Box(0, 1, (5,))  # the stage, and who the agent is
    action_space = spaces.Discrete(2)
    state_space = spaces.Box(0, 1, (3,))
    teams = (0, 0)

    def __init__(self, games=16):
        self.games = games

    def context(self, settings, seed=0):
        shown = {name: getattr(self, name) for name in ("observation_space", "action_space", "state_space")}
        return LearnerContext(**shown, teams=self.teams, settings=settings, seed=seed)

    def reset(self, seed):
        self._stage = np.zeros(self.games, int)
        return Step.first(self._obs(), self.rows, game_over=np.zeros(self.games, bool), state=self._state())

    def step(self, actions):
        first, second = actions.reshape(-1, 2).T
        rewards, over = PAYOFFS[self._stage, first, second].repeat(2), self._stage > 0
        self._stage = np.where(over, 0, 1 + first)
        obs, state = self._obs(), self._state()
        ends = over.repeat(2), np.zeros(self.rows, bool)
        return Step(obs, rewards, *ends, obs, game_over=over, state=state, final_state=state)

    def _state(self):
        return np.eye(3, dtype=np.float32)[self._stage]

    def _obs(self):
        return np.hstack([self._state().repeat(2, 0), np.tile(np.eye(2, dtype=np.float32), (self.games, 1))])
