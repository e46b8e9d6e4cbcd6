"""The named observations and actions of an agent node, and the spaces that algorithms see for them."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, Self

import numpy as np
from gymnasium import Space, spaces
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from anna.core.masks import MASK
from anna.core.spaces import check_size
from anna.core.step import Observation

_WORDS = {
    "vector": "{} number(s)",
    "image": "an image of {}",
    "choice": "a choice of {}",
    "discrete": "a choice of {}",
    "continuous": "{} number(s)",
}


class Sense(BaseModel):
    """One named observation: a float32 vector, a channels-first uint8 image, or a discrete choice."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Literal["vector", "image", "choice"]
    shape: tuple[PositiveInt, ...]

    @model_validator(mode="after")
    def _has_its_axes(self) -> Self:
        if len(self.shape) != (3 if self.kind == "image" else 1):
            raise ValueError(f"the {self.kind} '{self.name}' has {len(self.shape)} axes")
        return self


class Action(BaseModel):
    """One named action: a choice among `size` options, or `size` numbers from -1 to 1."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Literal["discrete", "continuous"]
    size: PositiveInt


class Interface(BaseModel):
    """The observations and actions of a game's agent, in the order in which the game declared them."""

    model_config = ConfigDict(frozen=True)

    senses: tuple[Sense, ...] = Field(min_length=1)
    actions: tuple[Action, ...] = Field(min_length=1)
    masked: bool = False  # each observation says which options are allowed

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        check_size(self.observed_values)
        check_size(self.options)
        return self

    @property
    def observed_values(self) -> int:
        return sum(math.prod(sense.shape) for sense in self.senses)

    @property
    def options(self) -> int:
        """The options of all discrete actions, and the numbers of all continuous ones."""
        return sum(action.size for action in self.actions)

    @property
    def vector_width(self) -> int:
        return sum(math.prod(sense.shape) for sense in self.senses if sense.kind != "image")

    @property
    def decision_width(self) -> int:
        return sum(1 if action.kind == "discrete" else action.size for action in self.actions)

    @property
    def in_words(self) -> dict[str, str]:
        """Each sense and action, as `Scene.declared_parts` has them."""
        senses = {
            f"sense '{s.name}'": _WORDS[s.kind].format("×".join(map(str, s.shape))) for s in self.senses
        }
        actions = {f"action '{each.name}'": _WORDS[each.kind].format(each.size) for each in self.actions}
        return senses | actions | ({"action mask": ""} if self.masked else {})

    @cached_property
    def observation_space(self) -> Space:
        """A Box of all non-image observations, choices one-hot.

        With images or a mask, it is a Dict, with that Box as "vector".
        """
        vector = spaces.Box(-np.inf, np.inf, (self.vector_width,), np.float32)
        others: dict[str, Space] = {
            sense.name: spaces.Box(0, 255, sense.shape, np.uint8)
            for sense in self.senses
            if sense.kind == "image"
        }
        if self.masked:
            others[MASK] = spaces.Box(0, 1, (self.options,), np.float32)
        return spaces.Dict(others | ({"vector": vector} if self.vector_width else {})) if others else vector

    @cached_property
    def action_space(self) -> Space:
        """A (Multi)Discrete space if all actions are discrete, or else a single Box.

        In the Box, a discrete action has a score for each option, and the highest is played. Any continuous
        algorithm can learn such a space, and plain Stable-Baselines3 can open the model.
        """
        sizes = [action.size for action in self.actions]
        if any(action.kind == "continuous" for action in self.actions):
            return spaces.Box(-1, 1, (sum(sizes),), np.float32)
        return spaces.Discrete(sizes[0]) if len(sizes) == 1 else spaces.MultiDiscrete(sizes)

    def observation(self, values: Mapping[str, np.ndarray]) -> Observation:
        """Combine the batched values of each named observation into one batch in `observation_space`."""
        images = {sense.name: values[sense.name] for sense in self.senses if sense.kind == "image"}
        parts = [_as_vector(sense, values[sense.name]) for sense in self.senses if sense.kind != "image"]
        vector = {"vector": np.concatenate(parts, axis=1, dtype=np.float32)} if parts else {}
        return images | vector if images else vector["vector"]

    def named_actions(self, actions: np.ndarray) -> dict[str, np.ndarray]:
        """Split a batch of actions by name. Each agent gets an integer if discrete, or `size` floats."""
        columns = actions.reshape(len(actions), -1)
        if not isinstance(self.action_space, spaces.Box):
            return {action.name: columns[:, index] for index, action in enumerate(self.actions)}
        parts = np.split(columns, np.cumsum([action.size for action in self.actions])[:-1], axis=1)
        return {
            action.name: part.argmax(axis=1) if action.kind == "discrete" else part.clip(-1, 1)
            for action, part in zip(self.actions, parts, strict=True)
        }

    def actions_of(self, decisions: np.ndarray) -> np.ndarray:
        """Reverse `named_actions`, from rows that hold its values side by side."""
        if not isinstance(space := self.action_space, spaces.Box):
            return decisions.reshape(len(decisions), *space.shape or ()).astype(space.dtype)
        widths = [1 if action.kind == "discrete" else action.size for action in self.actions]
        parts = zip(self.actions, np.split(decisions, np.cumsum(widths)[:-1], axis=1), strict=True)
        scores = [
            np.where(part == np.arange(action.size), 1, -1) if action.kind == "discrete" else part
            for action, part in parts
        ]
        return np.hstack(scores, dtype=np.float32)


def _as_vector(sense: Sense, values: np.ndarray) -> np.ndarray:
    if sense.kind == "choice":
        return values.reshape(-1, 1) == np.arange(sense.shape[0])
    return values.reshape(len(values), -1)
