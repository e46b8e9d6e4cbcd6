"""The agents of one game process, grouped by the policy that plays them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from anna.core.policies import PolicySpaces
from anna.core.scene import Scene
from anna.core.step import Observation, Step
from anna.godot.bridge.interface import Interface


class Roster:
    """`names` has each agent's policy. With only one policy, the batch has that policy's own spaces."""

    def __init__(self, interfaces: Mapping[str, Interface], names: Sequence[str]) -> None:
        self.interfaces = {name: interfaces[name] for name in sorted({*names})}
        self._names = np.array(names)
        self._rows = {name: np.flatnonzero(self._names == name) for name in self.interfaces}
        own = {name: (each.observation_space, each.action_space) for name, each in self.interfaces.items()}
        self._joint = PolicySpaces(own) if len(own) > 1 else None
        self._first = self.interfaces[names[0]]
        self.observation_space = (self._joint or self._first).observation_space
        self.action_space = (self._joint or self._first).action_space
        self._returns = np.zeros(len(names))

    def describe(self, scene: Scene, about: Callable[[str], Mapping[str, Any]] = lambda _: {}) -> None:
        """Set the scene's spaces and `declared`, and add each policy's interface and `about` to its own."""
        scene.observation_space, scene.action_space = self.observation_space, self.action_space
        scene.policy_spaces = self._joint
        parts = {
            n: {"interface": each.model_dump(mode="json"), **about(n)} for n, each in self.interfaces.items()
        }
        scene.about = {**scene.about, **({"parts": parts} if self._joint else next(iter(parts.values())))}
        scene.declared_parts = {
            f"{what} of {name}" if self._joint else what: words
            for name, interface in self.interfaces.items()
            for what, words in interface.in_words.items()
        }

    def observation(
        self, sense: Callable[[Interface, np.ndarray], Observation], rows: np.ndarray | None = None
    ) -> Observation:
        """Build the batch of the agents `rows`, or of all. `sense` gets one policy's places in that batch."""
        parts = {name: (places, sense(self.interfaces[name], places)) for name, places in self._places(rows)}
        return self._joint.joined_observations(parts) if self._joint else next(iter(parts.values()))[1]

    def named_actions(self, actions: np.ndarray) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Yield the rows of each policy, with their actions by name."""
        for name, rows in self._rows.items():
            own = self._joint.own_actions(name, actions[rows]) if self._joint else actions
            yield rows, self.interfaces[name].named_actions(own)

    def actions_of(self, decisions: Sequence[np.ndarray]) -> np.ndarray:
        """Reverse `named_actions`, from each agent's values side by side."""
        parts = {
            name: (
                rows,
                self.interfaces[name].actions_of(np.stack([decisions[row] for row in rows.tolist()])),
            )
            for name, rows in self._rows.items()
        }
        return self._joint.joined_actions(parts) if self._joint else next(iter(parts.values()))[1]

    def note_returns(self, step: Step) -> None:
        """With several policies, give the step a metric for the return of each."""
        if not self._joint:
            return
        self._returns += step.reward
        if (ended := step.ended).any():
            own = {
                f"{name}_return": np.where(self._names == name, self._returns, np.nan) for name in self._rows
            }
            step.metrics = {**step.metrics, **own}
            self._returns[ended] = 0

    def restart(self) -> None:
        self._returns[:] = 0

    def _places(self, rows: np.ndarray | None) -> Iterator[tuple[str, np.ndarray]]:
        for name, own in self._rows.items():
            if len(places := own if rows is None else np.flatnonzero(self._names[rows] == name)):
                yield name, places
