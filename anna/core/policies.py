"""A scene whose agents need several policies, each with its own spaces.

To the rest of anna, such a scene still has one observation space and one action space. An observation holds
the number of its agent's policy and a part for each policy, of which the others are zero. An action holds
a part for each policy too, in which each option of a discrete action has a score, and the highest is played.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces

from anna.core.exports.forward_pass import one_hot_sizes
from anna.core.learner import Policy, needs_of
from anna.core.spaces import space_from_json, space_to_json
from anna.core.step import Observation

POLICY = "policy"


@dataclass(frozen=True)
class PolicySpaces:
    """The observation space and the action space of each policy, by its name."""

    own: Mapping[str, tuple[Space, Space]]

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        sides = ("observation_space", "action_space")
        pairs = {name: [space_from_json(each[side]) for side in sides] for name, each in data.items()}
        return cls({name: (observed, acted) for name, (observed, acted) in pairs.items()})

    def to_json(self) -> dict[str, Any]:
        return {
            name: {"observation_space": space_to_json(observed), "action_space": space_to_json(acted)}
            for name, (observed, acted) in self.own.items()
        }

    @cached_property
    def observation_space(self) -> spaces.Dict:
        parts = [pair for name, (observed, _) in self.own.items() for pair in _keyed(name, observed).items()]
        return spaces.Dict([(POLICY, spaces.Discrete(len(self.own))), *parts])

    @cached_property
    def action_space(self) -> spaces.Box:
        boxes = [
            acted if isinstance(acted, spaces.Box) else spaces.Box(-1, 1, (spaces.flatdim(acted),))
            for _, acted in self.own.values()
        ]
        low, high = (np.hstack([getattr(box, end).ravel() for box in boxes]) for end in ("low", "high"))
        return spaces.Box(low, high)

    def rows(self, obs: Observation) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the name and the rows of each policy that has an agent in the batch `obs`."""
        for number, name in enumerate(self.own):
            if len(rows := np.flatnonzero(obs[POLICY] == number)):
                yield name, rows

    def own_observations(self, name: str, obs: Observation, rows: np.ndarray) -> Observation:
        observed = self.own[name][0]
        if isinstance(observed, spaces.Dict):
            return {key: obs[f"{name}/{key}"][rows] for key in observed}
        return obs[f"{name}/"][rows]

    def own_actions(self, name: str, actions: np.ndarray) -> np.ndarray:
        acted, part = self.own[name][1], actions[:, self._columns[name]]
        if not isinstance(acted, spaces.Box):
            scores = np.split(part, np.cumsum(one_hot_sizes(acted))[:-1], axis=1)
            part = np.column_stack([each.argmax(1) for each in scores])
        return part.reshape(len(part), *acted.shape or ()).astype(acted.dtype)

    def joined_observations(self, parts: Mapping[str, tuple[np.ndarray, Observation]]) -> Observation:
        """Build a batch from the rows and the own observations of each policy."""
        count = sum(len(rows) for rows, _ in parts.values())
        space = self.observation_space
        obs = {key: np.zeros((count, *(each.shape or ())), each.dtype) for key, each in space.items()}
        for name, (rows, own) in parts.items():
            obs[POLICY][rows] = list(self.own).index(name)
            for key, values in _keyed(name, own).items():
                obs[key][rows] = values
        return obs

    def joined_actions(self, parts: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """Build a batch from the rows and the own actions of each policy."""
        count = sum(len(rows) for rows, _ in parts.values())
        actions = np.zeros((count, *self.action_space.shape), np.float32)
        for name, (rows, own) in parts.items():
            acted, values = self.own[name][1], own.reshape(len(own), -1)
            if not isinstance(acted, spaces.Box):
                values = np.hstack(
                    [np.eye(n)[each] for n, each in zip(one_hot_sizes(acted), values.T, strict=True)]
                )
            actions[rows, self._columns[name]] = values
        return actions

    @cached_property
    def _columns(self) -> dict[str, slice]:
        ends = pairwise(accumulate((spaces.flatdim(acted) for _, acted in self.own.values()), initial=0))
        return {name: slice(*each) for name, each in zip(self.own, ends, strict=True)}


class RoutedPolicy:
    """Lets each agent's own policy choose its action."""

    def __init__(self, layout: PolicySpaces, policies: Mapping[str, Policy]) -> None:
        self.needs = "history" if "history" in map(needs_of, policies.values()) else "observation"
        self._layout, self._policies = layout, policies

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        layout = self._layout
        return layout.joined_actions(
            {
                name: (rows, self._policies[name].act(layout.own_observations(name, obs, rows), starts[rows]))
                for name, rows in layout.rows(obs)
            }
        )


def _keyed(name: str, own: Any) -> dict[str, Any]:
    parts = own if isinstance(own, Mapping) else {"": own}
    return {f"{name}/{key}": part for key, part in parts.items()}
