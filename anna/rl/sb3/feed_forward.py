"""Converts a Stable-Baselines3 policy to a `FeedForward`, the plain arrays that exporters read."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor, NatureCNN
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from anna.core.exports.feed_forward import (
    Activation,
    Choices,
    FeedForward,
    Head,
    Layer,
    Memory,
    Part,
    Switches,
    Values,
)
from anna.rl.networks.dense import as_array
from anna.rl.networks.memory import MemoryExtractor

# Keyed by repr, so that an activation with unusual arguments does not match.
_ACTIVATIONS: dict[str, Activation] = {
    repr(nn.Tanh()): "tanh",
    repr(nn.ReLU()): "relu",
    repr(nn.ELU()): "elu",
    repr(nn.LeakyReLU()): "leaky_relu",
    repr(nn.GELU()): "gelu",
    repr(nn.SiLU()): "silu",
    repr(nn.Softplus()): "softplus",
    repr(nn.Sigmoid()): "sigmoid",
}


class _OtherShapeError(Exception):
    pass


def feed_forward_of(policy: BasePolicy, observations: Space) -> FeedForward | None:
    """Convert a policy, or return None if its layers are unsupported. `observations` is the scene's space."""
    try:
        extractor, trunk, head = _actor(policy)
        memory = None
        if isinstance(extractor, MemoryExtractor):
            memory = _memory(extractor.cell)
            extractor = extractor.senses
        return FeedForward(
            parts=_parts(policy, extractor, observations), trunk=trunk, head=head, memory=memory
        )
    except _OtherShapeError:
        return None


def _actor(policy: Any) -> tuple[nn.Module, tuple[Layer, ...], Head]:
    space, actor = policy.action_space, getattr(policy, "actor", None)
    if any(isinstance(module, nn.RNNBase) for module in policy.modules()):
        raise _OtherShapeError
    if isinstance(policy, ActorCriticPolicy):
        trunk = _layers(
            [getattr(policy.mlp_extractor, "policy_net", policy.mlp_extractor), policy.action_net]
        )
        return policy.pi_features_extractor, trunk, _stock_head(policy, space)
    if isinstance(policy, DQNPolicy):
        return policy.q_net.features_extractor, _layers([policy.q_net.q_net]), Choices((int(space.n),), 0.0)
    if isinstance(policy, TD3Policy):
        return policy.actor.features_extractor, _layers(list(policy.actor.mu)[:-1]), _squashed(space)
    if actor is not None and hasattr(actor, "latent_pi"):  # SAC, and those built on it
        log_std = None if actor.use_sde else _layers([actor.log_std])[0]
        return actor.features_extractor, _layers([actor.latent_pi, actor.mu]), _squashed(space, log_std)
    raise _OtherShapeError


def _memory(cell: nn.GRUCell) -> Memory:
    return Memory(
        sensing=Layer(as_array(cell.weight_ih), as_array(cell.bias_ih)),
        recalling=Layer(as_array(cell.weight_hh), as_array(cell.bias_hh)),
    )


def _stock_head(policy: ActorCriticPolicy, space: Space) -> Head:
    if isinstance(space, spaces.Box):
        std = None if policy.use_sde else np.exp(as_array(policy.log_std))
        return Values(low=space.low.ravel(), high=space.high.ravel(), squash=policy.squash_output, std=std)
    if isinstance(space, spaces.MultiDiscrete):
        return Choices(tuple(space.nvec.tolist()))
    return Choices((int(space.n),)) if isinstance(space, spaces.Discrete) else Switches()


def _squashed(space: spaces.Box, log_std: Layer | None = None) -> Values:
    return Values(low=space.low.ravel(), high=space.high.ravel(), squash=True, log_std=log_std)


def _parts(policy: BasePolicy, extractor: nn.Module, observations: Space) -> tuple[Part, ...]:
    def part(key: str | None, module: nn.Module, given: Space, taken: Space) -> Part:
        return Part(
            key=key,
            scale=1 / 255 if policy.normalize_images and is_image_space(taken) else 1.0,
            channels_last=given.shape != taken.shape,
            layers=_layers([module]),
        )

    taken: Any = policy.observation_space
    if not isinstance(observations, spaces.Dict):
        return (part(None, extractor, observations, taken),)
    if type(extractor) is not CombinedExtractor:
        raise _OtherShapeError
    return tuple(part(key, each, observations[key], taken[key]) for key, each in extractor.extractors.items())


def _layers(modules: Iterable[nn.Module]) -> tuple[Layer, ...]:
    layers: list[Layer] = []
    for module in _leaves(modules):
        open_ended = bool(layers) and layers[-1].activation == "linear"
        name = repr(module).replace(", inplace=True", "").replace("inplace=True", "")
        if type(module) is nn.Linear:
            layers.append(Layer(as_array(module.weight), _bias(module)))
        elif type(module) is nn.Conv2d and _is_plain(module):
            layers.append(Layer(as_array(module.weight), _bias(module), stride=module.stride[0]))
        elif open_ended and name in _ACTIVATIONS:
            layers[-1] = replace(layers[-1], activation=_ACTIVATIONS[name])
        elif open_ended and type(module) is nn.Hardtanh and layers[-1].weight.ndim == 2:
            layers[-1:] = _clipped(layers[-1], module.min_val, module.max_val)
        elif type(module) not in (nn.Flatten, nn.Identity, nn.Dropout):
            raise _OtherShapeError
    return tuple(layers)


def _leaves(modules: Iterable[nn.Module]) -> Iterable[nn.Module]:
    for module in modules:
        if type(module) in (nn.Sequential, NatureCNN, FlattenExtractor):  # these call their children in order
            yield from _leaves(module.children())
        else:
            yield module


def _is_plain(convolution: nn.Conv2d) -> bool:
    shape = (convolution.padding, convolution.dilation, convolution.groups)
    return shape == ((0, 0), (1, 1), 1) and len(set(convolution.stride)) == 1


def _clipped(layer: Layer, low: float, high: float) -> list[Layer]:
    """Return two layers that clip `layer`'s output, by clip(x) = low + relu(x − low) − relu(x − high)."""
    same = np.eye(len(layer.bias), dtype=np.float32)
    return [
        Layer(np.vstack([layer.weight] * 2), np.hstack([layer.bias - low, layer.bias - high]), "relu"),
        Layer(np.hstack([same, -same]), np.full_like(layer.bias, low)),
    ]


def _bias(module: nn.Linear | nn.Conv2d) -> np.ndarray:
    return np.zeros(len(module.weight), np.float32) if module.bias is None else as_array(module.bias)
