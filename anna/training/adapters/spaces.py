"""Converting an environment's observations and actions to and from the simpler spaces used in training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna.core.errors import InputError
from anna.core.step import Observation
from anna.rl.networks.spaces import is_plain


class Observations:
    """Batches observations. Arrays and dicts of arrays keep their form; others are flattened to a vector."""

    def __init__(self, own: Space) -> None:
        self._own = own
        self.space: Space
        if isinstance(own, spaces.Dict):
            self.space = spaces.Dict({key: _plain(part) for key, part in own.items()})
            self.unchanged = all(self.space[key] is part for key, part in own.items())
        else:
            self.space = _plain(own)
            self.unchanged = self.space is own

    def batch(self, each: Sequence[Any]) -> Observation:
        """Stack the observations into a new batch. An observation of None becomes zeros."""
        if isinstance(self._own, spaces.Dict) and isinstance(self.space, spaces.Dict):
            return {
                key: _stacked([obs and obs[key] for obs in each], part, self.space[key])
                for key, part in self._own.items()
            }
        return _stacked(each, self._own, self.space)


class Actions:
    """Converts a policy's actions, which are flat and numbered from 0, to the environment's action space."""

    def __init__(self, own: Space) -> None:
        self._own = own
        self.offset = np.asarray(getattr(own, "start", 0))
        self.space: Space
        if isinstance(own, spaces.Discrete):
            self.space = spaces.Discrete(int(own.n))
        elif isinstance(own, spaces.MultiDiscrete):
            self.space = spaces.MultiDiscrete(own.nvec.ravel())
        elif isinstance(own, spaces.MultiBinary):
            self.space = spaces.MultiBinary(spaces.flatdim(own))
        elif isinstance(own, spaces.Box):
            self.space = _plain(own)
        else:
            raise InputError(
                f"anna cannot play the actions {own}.",
                "Wrap the environment so that they are Discrete, MultiDiscrete, MultiBinary or a Box.",
            )

    def for_env(self, actions: np.ndarray) -> np.ndarray:
        shaped = actions.reshape(len(actions), *self._own.shape or ())
        return (shaped + self.offset).astype(self._own.dtype, copy=False)


def conversions(observations: Observations, actions: Actions) -> dict[str, Any]:
    """What anna converts between the environment and the model, as `Scene.about`. An export does neither."""
    about: dict[str, Any] = {"action_offset": actions.offset.tolist()} if actions.offset.any() else {}
    return about if observations.unchanged else about | {"flattens_observations": True}


def _plain(space: Space) -> Space:
    if is_plain(space):
        return space
    if not space.is_np_flattenable:
        raise InputError(
            f"anna cannot batch the observation {space}, whose size varies.",
            "Wrap the environment so that it gives arrays of a fixed size.",
        )
    return spaces.flatten_space(space)


def _stacked(each: Sequence[Any], own: Space, plain: Space) -> np.ndarray:
    batch = np.zeros((len(each), *(plain.shape or ())), plain.dtype)
    for row, obs in enumerate(each):
        if obs is None:
            continue
        try:
            batch[row] = obs if plain is own else spaces.flatten(own, obs)
        except (TypeError, ValueError) as error:
            raise InputError(f"The scene gave an observation that does not fit {own}: {error}") from error
    return batch
