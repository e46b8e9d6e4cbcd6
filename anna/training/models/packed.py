"""Packed models, which plugins ship: a manifest and plain arrays in an .npz. They play without torch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import flatdim
from pydantic import BaseModel

from anna.core.errors import InputError, check_version
from anna.core.exports.feed_forward import Activation, Choices, FeedForward, Layer, Part
from anna.core.exports.forward_pass import FeedForwardPolicy, one_hot_sizes
from anna.core.learner import Learner, Policy, Run
from anna.core.scene import Scene
from anna.core.sections import flatten
from anna.core.spaces import space_from_json
from anna.core.specs import ModelSpec
from anna.core.system.archives import unpacked_limit
from anna.core.system.array_files import Arrays, read_arrays
from anna.core.system.files import atomic_write
from anna.rl.lazy_torch import torch
from anna.training.models.model_file import Manifest, ModelFile

VERSION = 1


class _StoredLayer(BaseModel):
    weight: str  # the names of two arrays
    bias: str
    activation: Activation


class _Facts(BaseModel):
    format_version: int = VERSION
    manifest: Manifest
    shaping: tuple[str, ...]
    policy: tuple[_StoredLayer, ...]
    choices: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class PackedFile(ModelFile):
    """A model that belongs to no scene. Its `path` is only its name, and its `weights` are NumPy arrays."""

    spec: ModelSpec
    network: FeedForward
    shaping: tuple[str, ...]  # the algorithm's settings that the weights depend on

    @property
    def location(self) -> Path:
        return self.path

    @property
    def tensors(self) -> Mapping[str, Any]:
        return {name: torch.tensor(array) for name, array in self.weights.items()}

    @property
    def settings(self) -> dict[str, Any]:
        return flatten({self.manifest.algo: self.manifest.algo_settings})


class PackedLearner(Learner):
    """Plays and exports a packed model in NumPy. Training takes its weights into the algorithm's learner."""

    def __init__(self, file: PackedFile) -> None:
        self._file = file

    def policy(self, *, sample: bool, seed: int) -> Policy:
        manifest = self._file.manifest
        spaces = map(space_from_json, (manifest.observation_space, manifest.action_space))
        rng = np.random.default_rng(seed) if sample else None
        return FeedForwardPolicy(self._file.network, next(spaces), next(spaces), rng)

    def feed_forward(self) -> FeedForward:
        return self._file.network

    def weights(self) -> dict[str, Any]:
        return dict(self._file.tensors)

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def learn(self, scene: Scene, run: Run) -> None:
        raise NotImplementedError


def read_packed(spec: ModelSpec) -> PackedFile:
    try:
        arrays = read_arrays(spec.file, unpacked_limit(spec.file.stat().st_size))
        data = json.loads(str(arrays.pop("facts")))
        check_version(f"The model {spec.name} ({spec.file})", data["format_version"], VERSION)
        facts = _Facts.model_validate(data)
        trunk = _trunk_of(facts, arrays)
        for name, array in arrays.items():
            arrays.checked(name, np.float32, *array.shape)
    except InputError:
        raise
    except Exception as error:  # damage surfaces as many kinds of error, from json, pydantic and gymnasium
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The model {spec.name} cannot be read from {spec.file}: {reason}", "Install its package again."
        ) from error
    network = FeedForward(trunk=trunk, head=Choices(facts.choices))
    return PackedFile(
        Path(spec.name), facts.manifest, dict(arrays), spec=spec, network=network, shaping=facts.shaping
    )


def _trunk_of(facts: _Facts, arrays: Arrays) -> tuple[Layer, ...]:
    """The policy's layers, if they lead from the manifest's observations to its actions."""
    observations, actions = map(
        space_from_json, (facts.manifest.observation_space, facts.manifest.action_space)
    )
    layers, width = [], flatdim(observations)
    for each in facts.policy:
        weight = arrays.checked(each.weight, np.float32, None, width)
        layers.append(Layer(weight, arrays.checked(each.bias, np.float32, len(weight)), each.activation))
        width = len(weight)
    if list(facts.choices) != one_hot_sizes(actions) or width != sum(facts.choices):
        raise ValueError("its policy does not fit its actions.")
    return tuple(layers)


def write_packed(out: Path, manifest: Manifest, learner: Learner, shaping: Sequence[str]) -> None:
    network = learner.feed_forward()
    if not (network and network.parts == (Part(),) and network.head == Choices(_sizes(network))):
        raise InputError("Only a dense policy that samples discrete actions by softmax can be packed.")
    arrays: dict[str, Any] = {name: tensor.numpy(force=True) for name, tensor in learner.weights().items()}

    def name_of(array: np.ndarray) -> str:
        return next(name for name, each in arrays.items() if np.array_equal(each, array))

    layers = tuple(
        _StoredLayer(weight=name_of(each.weight), bias=name_of(each.bias), activation=each.activation)
        for each in network.trunk
    )
    facts = _Facts(manifest=manifest, shaping=tuple(shaping), policy=layers, choices=_sizes(network))
    try:
        with atomic_write(out) as file:
            np.savez_compressed(file, facts=facts.model_dump_json(), **arrays)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error


def _sizes(network: FeedForward) -> tuple[int, ...]:
    return network.head.sizes if isinstance(network.head, Choices) else ()
