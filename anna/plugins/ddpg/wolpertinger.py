"""Wolpertinger: the actor proposes a point, and the critic picks among the actions nearest to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from anna import FeedForward, InputError, LearnerContext, MisfitError, Nearest, Observation, Run, Step
from anna.plugins.ddpg.learner import DDPGLearner
from anna.plugins.ddpg.settings import WolpertingerSettings
from anna.rl.networks.action_points import ActionPoints, grid, grid_side
from anna.rl.networks.ddpg_networks import Bounds
from anna.rl.off_policy import replay_for
from anna.rl.replay.steps import Replay, Transitions
from anna.toolkit.machine import free_memory

_MOST_ONE_HOT = 256
_EMBEDDINGS = "action_embeddings"


class WolpertingerLearner(DDPGLearner):
    def __init__(self, context: LearnerContext) -> None:
        settings = context.settings or WolpertingerSettings()
        self._plays_index = isinstance(context.action_space, spaces.Discrete)
        points = _embeddings(context) if self._plays_index else _gridded(context, settings.actions)
        ratio = settings.neighbour_ratio
        neighbours = max(1, int(round(ratio * len(points), 6))) if ratio else settings.neighbours
        self.actions = ActionPoints(points, neighbours)
        super().__init__(replace(context, settings=settings), self.actions.box, self.actions.choose)

    def make_memory(self) -> Replay:
        """Make the replay buffer. It stores grid actions as points, as a later stage's grid may differ."""
        actions = self.context.action_space if self._plays_index else self.actions.box
        return replay_for(self.context.observation_space, actions, self.settings)

    @torch.inference_mode()
    def play(self, obs: Observation, proposals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._as_played(self.actions.best(self.critic, self.critic.observe(obs), proposals))

    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        if self.warming_up:
            return self._as_played(self.rng.integers(len(self.actions.points), size=len(seen.reward)))
        return super().explore(seen, rows, run)

    def sample(self, progress: float) -> Transitions:
        batch = super().sample(progress)
        return batch._replace(actions=self.actions.points[batch.actions]) if self._plays_index else batch

    def weights(self) -> dict[str, Any]:
        """Return the weights, with the scene's action embeddings, which the settings cannot rebuild."""
        own = {_EMBEDDINGS: torch.from_numpy(self.actions.points)} if self._plays_index else {}
        return super().weights() | own

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        super().load_weights({name: each for name, each in weights.items() if name != _EMBEDDINGS})

    def feed_forward(self) -> FeedForward | None:
        (trunk, proposal), (observing, judging) = self.actor.plain(), self.critic.plain()
        head = Nearest(
            proposal=proposal,
            points=self.actions.points,
            count=self.actions.neighbours,
            observing=observing,
            judging=judging,
            plays_index=self._plays_index,
        )
        return FeedForward(parts=self.actor.encoder.plain(), trunk=trunk, head=head)

    def _as_played(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actions = numbers if self._plays_index else self.actions.points[numbers]
        return self.for_scene(actions), actions


def _embeddings(context: LearnerContext) -> np.ndarray:
    space: Any = context.action_space
    if space.start:
        raise MisfitError(f"The actions {space} do not count from 0.")
    if context.action_embeddings is None:
        if space.n > _MOST_ONE_HOT:
            raise MisfitError(
                f"The scene has {space.n:,} actions, and does not say which are alike.",
                "Give it an attribute action_embeddings: an array with a point for each action.",
            )
        return np.eye(space.n, dtype=np.float32)
    points = np.asarray(context.action_embeddings, np.float32)
    if points.ndim != 2 or len(points) != space.n or not points.size or not np.isfinite(points).all():
        raise MisfitError(
            f"The scene's action_embeddings, of shape {points.shape}, are not a point for each action.",
            f"Make them finite numbers of shape ({space.n}, dimensions).",
        )
    return points


def _gridded(context: LearnerContext, count: int) -> np.ndarray:
    bounds = Bounds(context.action_space)
    side = grid_side(count, bounds.size)
    if side < 2:
        raise MisfitError(
            f"{count:,} actions are too few for a grid of {bounds.size} dimensions.",
            f"Raise wolpertinger.actions to {2**bounds.size:,} or more.",
        )
    if (size := side**bounds.size * (12 * bounds.size + 32)) > free_memory() / 2:  # bytes, k-d tree included
        raise InputError(
            f"A grid of {side**bounds.size:,} actions takes {size / 1e9:,.1f} GB, too much of what is free.",
            "Lower wolpertinger.actions.",
        )
    return grid(*bounds.arrays, side)
