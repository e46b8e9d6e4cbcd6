"""What `anna.load` returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from anna.core.errors import MisfitError
from anna.core.learner import Policy
from anna.core.spaces import describe_space
from anna.core.step import Observation, count_rows, map_arrays
from anna.training.models.model import Model


class Agent:
    """A trained model that is ready to act. `manifest` holds the metadata from its file."""

    def __init__(self, model: Model, seed: int) -> None:
        self.manifest = model.manifest
        self.observation_space = model.observation_space
        self.action_space = model.action_space
        self._learner = model.learner
        self._seed = seed
        self._playing: tuple[Policy, int] | None = None  # the policy, and its batch size

    def predict(self, obs: Observation, starts: Any = None) -> np.ndarray:
        """Return the action for one observation, or the actions for a batch of observations.

        For a recurrent model, `starts` marks the observations that begin an episode.
        """
        obs = map_arrays(np.asarray, obs)
        single = self._is_single(obs)
        batch = map_arrays(lambda array: array[None], obs) if single else obs
        rows = count_rows(batch)
        if self._playing is None or self._playing[1] != rows:
            policy = self._learner.policy(sample=self.manifest.sample_actions, seed=self._seed)
            self._playing = policy, rows
            starts = True
        actions = self._playing[0].act(batch, np.full(rows, False if starts is None else starts, bool))
        return actions[0] if single else actions

    def _is_single(self, obs: Observation) -> bool:
        parts = obs if isinstance(obs, Mapping) else {"": obs}
        space = self.observation_space
        spaces = space if isinstance(space, Mapping) else {"": space}
        if parts.keys() == spaces.keys():
            for batch_axes in (0, 1):
                if all(parts[key].shape[batch_axes:] == spaces[key].shape for key in parts):
                    return batch_axes == 0
        raise MisfitError(
            f"The model observes {describe_space(self.observation_space)}, "
            f"but was given the shape {map_arrays(np.shape, obs)}."
        )
