"""Running a `FeedForward` network in NumPy: the reference implementation that exports must match."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from gymnasium import Space, spaces
from numpy.lib.stride_tricks import sliding_window_view

from anna.core.exports.feed_forward import (
    Activation,
    Choices,
    FeedForward,
    Layer,
    Nearest,
    Part,
    Switches,
    Values,
)
from anna.core.masks import MASK, masked_scores, masked_values
from anna.core.step import Observation

LEAKY_SLOPE = 0.01
LOG_STD_RANGE = (-20.0, 2.0)

_ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "leaky_relu": lambda x: np.where(x > 0, x, LEAKY_SLOPE * x),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "silu": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "softplus": lambda x: np.logaddexp(x, 0),
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
}


def space_of(part: Part, observations: Space) -> Space:
    if part.key is None:
        return observations
    assert isinstance(observations, spaces.Dict)
    return observations[part.key]


def one_hot_sizes(space: Space) -> list[int]:
    """The number of options of each discrete value in `space`, for one-hot encoding. Empty if none."""
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    return space.nvec.ravel().tolist() if isinstance(space, spaces.MultiDiscrete) else []


def run_layers(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """Run the batch `x` through `layers`, and flatten each sample's output to a vector."""
    for layer in layers:
        if layer.weight.ndim == 2:
            x = x.reshape(len(x), -1) @ layer.weight.T + layer.bias
        else:
            windows = sliding_window_view(x, layer.weight.shape[2:], (2, 3))
            windows = windows[:, :, :: layer.stride, :: layer.stride]
            x = (np.tensordot(windows, layer.weight, ((1, 4, 5), (1, 2, 3))) + layer.bias).transpose(
                0, 3, 1, 2
            )
        x = _ACTIVATIONS[layer.activation](x)
    return x.reshape(len(x), -1)


class FeedForwardPolicy:
    """A policy that runs a `FeedForward` network. It samples actions if given `rng`, or else is greedy."""

    def __init__(
        self,
        network: FeedForward,
        observation_space: Space,
        action_space: Space,
        rng: np.random.Generator | None = None,
    ) -> None:
        self.network = network
        self._observations = observation_space
        self._actions = action_space
        self._rng = rng
        self.needs = "history" if network.memory else "observation"
        self._state = np.zeros((1, network.memory.size if network.memory else 0), np.float32)

    def features(self, obs: Observation) -> np.ndarray:
        """Compute the trunk's input: each part of the observation through its layers, and the next state."""
        sensed = np.concatenate([self._run_part(part, obs) for part in self.network.parts], axis=1)
        if not (memory := self.network.memory):
            return sensed
        given, recalled = run_layers([memory.sensing], sensed), run_layers([memory.recalling], self._state)
        reset, update = np.hsplit(_ACTIVATIONS["sigmoid"]((given + recalled)[:, : 2 * memory.size]), 2)
        new = np.tanh(given[:, -memory.size :] + reset * recalled[:, -memory.size :])
        return np.hstack([sensed, new + update * (self._state - new)])

    def advance(self, obs: Observation, starts: np.ndarray | None) -> np.ndarray:
        """As `outputs`, for one step of play: any memory is cleared where `starts` is true, and moves on."""
        if not (memory := self.network.memory):
            return self.outputs(obs)
        if starts is not None:
            self._state = np.where(starts[:, None], 0, self._state)
        features = self.features(obs)
        self._state = features[:, -memory.size :]
        return run_layers(self.network.trunk, features)

    def outputs(self, obs: Observation) -> np.ndarray:
        return run_layers(self.network.trunk, self.features(obs))

    def act(self, obs: Observation, starts: np.ndarray | None = None) -> np.ndarray:
        return self.decide(self.advance(obs, starts), obs)

    def decide(self, outputs: np.ndarray, obs: Observation) -> np.ndarray:
        """Turn the trunk's `outputs` for `obs` into actions, by applying the network's head."""
        match head := self.network.head:
            case Choices():
                scores = _by_choice(head, self.masked(outputs, obs))
                actions = np.stack([self._choose(head, each) for each in scores], axis=1)
            case Switches():
                actions = outputs + (self._rng.logistic(size=outputs.shape) if self._rng else 0) > 0
            case Values():
                actions = self._values(head, outputs, obs)
                if self.network.masked:
                    actions = masked_values(actions, obs[MASK], np.ravel(head.low))
            case Nearest():
                proposals = self._values(head.proposal, outputs, obs)
                near = np.stack(
                    [np.argsort(_gaps(head, each), kind="stable")[: head.count] for each in proposals]
                )
                best = near[np.arange(len(near)), _scores(head, self.features(obs), near).argmax(1)]
                actions = best if head.plays_index else head.points[best]
        actions = actions.reshape(len(actions), *self._actions.shape or ())
        return (actions + getattr(self._actions, "start", 0)).astype(self._actions.dtype)

    def masked(self, outputs: np.ndarray, obs: Observation) -> np.ndarray:
        """The trunk's `outputs`, in which the choices that `obs` forbids have no chance."""
        applies = self.network.masked and isinstance(self.network.head, Choices)
        return masked_scores(outputs, obs[MASK]) if applies else outputs

    def margins(self, obs: Observation, outputs: np.ndarray | None = None) -> np.ndarray:
        """For each observation, the relative lead of the greedy action over the runner-up. 0 is a tie."""
        outputs = self.outputs(obs) if outputs is None else outputs
        match head := self.network.head:
            case Choices():
                return np.min([_lead(each) for each in _by_choice(head, self.masked(outputs, obs))], axis=0)
            case Switches():
                return np.abs(outputs).min(1)
            case Nearest():
                margins = []
                for seen, proposal in zip(self.features(obs), _bounded(head.proposal, outputs), strict=True):
                    gaps = _gaps(head, proposal)
                    near = np.argsort(gaps, kind="stable")[None, : head.count + 1]
                    edge = _lead(gaps[near]) if head.count < len(gaps) else [np.inf]
                    margins.append(min(edge[0], _lead(_scores(head, seen[None], near[:, : head.count]))[0]))
                return np.array(margins)
        return np.full(len(outputs), np.inf)

    def _run_part(self, part: Part, obs: Observation) -> np.ndarray:
        space = space_of(part, self._observations)
        x = np.asarray(obs if part.key is None else obs[part.key])
        if sizes := one_hot_sizes(space):
            columns = (x - getattr(space, "start", 0)).reshape(len(x), -1).T
            x = np.hstack([each[:, None] == np.arange(n) for each, n in zip(columns, sizes, strict=True)])
        x = x.astype(np.float32) * np.float32(part.scale)
        return run_layers(part.layers, x.transpose(0, 3, 1, 2) if part.channels_last else x)

    def _choose(self, head: Choices, scores: np.ndarray) -> np.ndarray:
        rng, (rows, options) = self._rng, scores.shape
        if rng is None:
            return scores.argmax(1)
        if head.epsilon is None:
            return (scores + rng.gumbel(size=scores.shape)).argmax(1)
        return np.where(rng.random(rows) < head.epsilon, rng.integers(options, size=rows), scores.argmax(1))

    def _values(self, head: Values, outputs: np.ndarray, obs: Observation) -> np.ndarray:
        if self._rng is None:
            return _bounded(head, outputs)
        std = np.ravel(0 if head.std is None else head.std)
        if head.log_std:
            log_std = run_layers([*self.network.trunk[:-1], head.log_std], self.features(obs))
            std = np.exp(log_std.clip(*LOG_STD_RANGE))
        return _bounded(head, outputs + std * self._rng.standard_normal(outputs.shape))


def _by_choice(head: Choices, outputs: np.ndarray) -> list[np.ndarray]:
    return np.split(outputs, np.cumsum(head.sizes)[:-1], axis=1)


def _bounded(head: Values, outputs: np.ndarray) -> np.ndarray:
    low, high = np.ravel(head.low), np.ravel(head.high)
    return low + (np.tanh(outputs) + 1) / 2 * (high - low) if head.squash else outputs.clip(low, high)


def _gaps(head: Nearest, proposal: np.ndarray) -> np.ndarray:
    return np.linalg.norm(head.points - proposal, axis=1)


def _scores(head: Nearest, features: np.ndarray, near: np.ndarray) -> np.ndarray:
    observed = np.repeat(run_layers(head.observing, features), near.shape[1], axis=0)
    return run_layers(head.judging, np.hstack([observed, head.points[near.ravel()]])).reshape(near.shape)


def _lead(values: np.ndarray) -> np.ndarray:
    """For each row, the gap between the two highest values, divided by max(1, |highest|)."""
    if values.shape[1] < 2:
        return np.full(len(values), np.inf)
    second, first = np.sort(values, axis=1)[:, -2:].T
    return (first - second) / np.maximum(1, np.abs(first))
