"""An actor-critic with memory: a gated recurrent unit whose state joins the features of both towers.

The state with which an agent met an observation is kept as one more part of that observation. So acting and
values need only one step of the cell, and only an update unrolls it, over short sequences.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import (
    BaseFeaturesExtractor,
    CombinedExtractor,
    FlattenExtractor,
    NatureCNN,
)
from torch import Tensor, nn

from anna.core.step import Observation
from anna.rl.networks.actor_critic import ActorCritic, ActorPolicy
from anna.rl.sb3.model import suits_convolutions

# Keys that no scene's observation has.
_STATE, _FOLLOWS, _WHOLE = " state", " follows", " whole"


class MemoryExtractor(BaseFeaturesExtractor):
    """Holds SB3's stock extractor and the cell. `span` is about the longest time to remember, in steps."""

    def __init__(self, observations: Space, size: int, span: int) -> None:
        senses: BaseFeaturesExtractor
        if isinstance(observations, spaces.Dict):
            senses = CombinedExtractor(observations)
        else:
            senses = (NatureCNN if suits_convolutions(observations) else FlattenExtractor)(observations)
        super().__init__(observations, senses.features_dim + size)
        self.senses = senses
        self.cell: nn.GRUCell = nn.GRUCell(senses.features_dim, size)
        with torch.no_grad():  # spread the units' time constants, so that there is a long one to learn from
            self.cell.bias_hh[size : 2 * size].uniform_(1, span).log_()

    def forward(self, obs: Any) -> Tensor:
        return self.senses(obs)


class RecurrentActorCritic(ActorCritic):
    """Its methods take observations that `with_state` has joined to their states."""

    def __init__(self, policy: ActorCriticPolicy, observations: Space, span: int) -> None:
        super().__init__(policy, observations)
        assert isinstance(policy.features_extractor, MemoryExtractor)
        self._cell = policy.features_extractor.cell
        self._span = span

    def blank_state(self, rows: int) -> np.ndarray:
        return np.zeros((rows, self._cell.hidden_size), np.float32)

    def step(self, obs: Observation) -> tuple[np.ndarray, np.ndarray]:
        """Return the actor's outputs, and the next states."""
        with torch.inference_mode():
            features = self.features(self.tensors(obs))
            outputs = self.actor(features).numpy(force=True)
            return self.masked(outputs, obs), features[:, -self._cell.hidden_size :].numpy(force=True)

    def recalled(self, obs: Observation, follows: np.ndarray) -> Observation:
        """Join whole episodes of observations to the states that the network would have had in them."""
        known, rows = with_state(obs, self.blank_state(len(follows))), np.flatnonzero(~follows)
        goes_on = np.append(follows[1:], False)
        while len(rows := rows[goes_on[rows]]):
            known[_STATE][rows + 1] = self.step({key: part[rows] for key, part in known.items()})[1]
            rows = rows + 1
        return known

    def features(self, obs: Any) -> Tensor:
        sensed = super().features(without_state(obs))
        if _FOLLOWS not in obs:
            return torch.cat([sensed, self._cell(sensed, obs[_STATE])], 1)
        steps, states = len(obs[_FOLLOWS]), []
        state = obs[_STATE].chunk(steps)[0]
        for seen, stored, follows in zip(
            sensed.chunk(steps), obs[_STATE].chunk(steps), obs[_FOLLOWS], strict=True
        ):
            states.append(state := self._cell(seen, torch.where(follows[:, None], state, stored)))
        return torch.cat([sensed, torch.cat(states)], 1)

    def minibatches(
        self, obs: Any, follows: np.ndarray, size: int, rng: np.random.Generator
    ) -> Iterator[tuple[Any, np.ndarray]]:
        """Cut the rows into sequences, at other places each time. A minibatch's rows are in order of time."""
        total = len(follows)
        span = min(self._span, total)
        sequences = (rng.integers(total) + np.arange(-(-total // span) * span).reshape(-1, span)) % total
        count = min(max(1, round(total / size)), len(sequences))
        for some in np.array_split(rng.permutation(sequences), count):
            rows = some.T.ravel()
            yield self.rows_of(obs, rows) | {_FOLLOWS: self.tensors(follows[some.T])}, rows


class RecurrentPolicy(ActorPolicy):
    needs = "history"
    _network: RecurrentActorCritic
    _state: np.ndarray | None = None

    def _outputs(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        state = self._network.blank_state(len(starts)) if self._state is None else self._state
        outputs, self._state = self._network.step(with_state(obs, state * ~starts[:, None]))
        return outputs


def with_state(obs: Observation, state: np.ndarray) -> dict[str, Any]:
    return {**(obs if isinstance(obs, Mapping) else {_WHOLE: obs}), _STATE: state}


def without_state(obs: Any) -> Any:
    """Undo `with_state`. Any other observation stays as it is."""
    if not isinstance(obs, Mapping):
        return obs
    return obs[_WHOLE] if _WHOLE in obs else {key: obs[key] for key in obs if key not in (_STATE, _FOLLOWS)}
