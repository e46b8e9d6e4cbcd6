"""Behaviour cloning: raising the likelihood of recorded actions. It is `bc`, and a part of `ppo --demos`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from anna import Demonstrations
from anna.rl.networks.actor_critic import ActorCritic
from anna.rl.networks.memory import RecurrentActorCritic
from anna.rl.networks.tower import Trace
from anna.rl.updates.flat_adam import FlatAdam

_BATCH_SIZE = 256
_ENTROPY_BONUS = 0.1  # a clone that is sure of itself would leave PPO nothing to explore


class Cloner:
    def __init__(self, network: ActorCritic, optimizer: FlatAdam, demonstrations: Demonstrations) -> None:
        self._network, self._optimizer, self._demonstrations = network, optimizer, demonstrations
        self._is_continuous = isinstance(network.distribution.space, spaces.Box)
        actions = demonstrations.actions
        self._draws = actions.reshape(len(actions), -1).astype(
            np.float32 if self._is_continuous else np.int64
        )

    def gradients(self, rng: np.random.Generator) -> Iterator[tuple[int, dict[str, float]]]:
        """Without end, put a minibatch's gradient in the optimiser, and yield its size and its measures."""
        network, obs, follows = self._network, self._demonstrations.obs, ~self._demonstrations.starts
        while True:
            known = network.recalled(obs, follows) if isinstance(network, RecurrentActorCritic) else obs
            for seen, rows in network.minibatches(network.tensors(known), follows, _BATCH_SIZE, rng):
                yield len(rows), self._backpropagate(seen, self._draws[rows])

    def _backpropagate(self, obs: Any, draws: np.ndarray) -> dict[str, float]:
        network, trace, count = self._network, Trace(), len(draws)
        self._optimizer.gradient.zero_()
        features = network.features(obs)
        outputs = network.masked(network.actor(features.detach(), trace).numpy(force=True), obs)
        if self._is_continuous:  # the likelihood would shrink the policy's noise to nothing
            errors = outputs - draws
            slope, measures = errors / count, {"clone_loss": float(np.square(errors).sum()) / count / 2}
        else:
            judged = network.distribution.judge(outputs, draws)
            slope = judged.backward(np.full(count, -1 / count, np.float32), -_ENTROPY_BONUS)
            same = (network.distribution.mode(outputs) == draws).all(1)
            measures = {"clone_loss": -float(judged.log_probs.mean()), "clone_accuracy": float(same.mean())}
        to_features = network.actor.backward(
            network.tensors(slope), trace, to_features=features.requires_grad
        )
        if to_features is not None:
            features.backward(to_features)
        return measures
