"""Reads and writes battle networks as PyTorch state dicts, such as the published red.pt and red_final.pt.

The keys are `cnn.0`, `cnn.2`, ... and `network.0`, `network.2`, ..., with ReLU between the layers. If the
last key is `last_layer`, tanh comes before that layer. Other details go in the dict's `_metadata`, which
`torch.load(weights_only=True)` keeps and `load_state_dict` ignores.
"""

import io
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor
from torch.nn import functional

from anna import InputError, MisfitError
from anna.plugins.battle.actions import ACTIONS, VIEW
from anna.plugins.battle.settings import Side
from anna.rl.tensor_files import load_tensors
from anna.toolkit import check_version
from anna.toolkit.spaces import Activation

VERSION = 1
_HINT = "Give the state dict of a battle network: `torch.save(network.state_dict(), FILE)`."


class Notes(BaseModel):
    """The metadata that anna writes under `_metadata["anna"]`. The defaults suit red.pt and red_final.pt."""

    version: int = VERSION
    trained_as: Side = "red"
    activations: list[Activation] | None = None  # after each layer
    strides: list[int] | None = None  # of each convolution
    channels: Literal["first", "last"] = "first"  # where the input's channel axis is
    sample_actions: bool = False
    epsilon: float | None = Field(None, ge=0, le=1)  # if set, sampling is ε-greedy with this ε


@dataclass(frozen=True)
class Network:
    layers: list[tuple[Tensor, Tensor]]  # weights and biases
    notes: Notes

    @property
    def trained_as(self) -> Side:
        return self.notes.trained_as

    def policy(self, seed: int) -> "NetworkPolicy":
        return NetworkPolicy(self, np.random.default_rng(seed))

    @torch.inference_mode()
    def outputs(self, views: np.ndarray) -> np.ndarray:
        x = torch.as_tensor(views)
        x = x.permute(0, 3, 1, 2) if self.notes.channels == "first" else x
        strides = iter(self.notes.strides or ())
        for (weight, bias), activation in zip(self.layers, self.notes.activations or (), strict=True):
            if weight.ndim == 4:
                x = functional.conv2d(x, weight, bias, next(strides, 1))
            else:
                x = functional.linear(x.flatten(1), weight, bias)
            x = x if activation == "linear" else getattr(functional, activation)(x)
        return x.numpy()


class NetworkPolicy:
    needs = "observation"

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self._network = network
        self._rng = rng

    def act(self, obs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        outputs, notes, rng = self._network.outputs(obs), self._network.notes, self._rng
        if not notes.sample_actions:
            return outputs.argmax(1)
        if notes.epsilon is None:
            return (outputs + rng.gumbel(size=outputs.shape)).argmax(1)
        strays = rng.random(len(obs)) < notes.epsilon
        return np.where(strays, rng.integers(ACTIONS, size=len(obs)), outputs.argmax(1))


def layer_names(convolutions: int, dense: int, *, last_layer: bool) -> list[str]:
    names = [*(f"cnn.{2 * i}" for i in range(convolutions)), *(f"network.{2 * i}" for i in range(dense))]
    return [*names[:-1], "last_layer"] if last_layer else names


def usual_activations(layers: int, *, last_layer: bool) -> list[Activation]:
    activations: list[Activation] = ["relu"] * (layers - 1)
    if last_layer and activations:
        activations[-1] = "tanh"
    return [*activations, "linear"]


def state_dict_bytes(network: Network) -> bytes:
    count, convolutions = len(network.layers), sum(weight.ndim == 4 for weight, _ in network.layers)
    last_layer = network.notes.activations == usual_activations(count, last_layer=True) and count > 1
    tensors: Any = OrderedDict()
    names = layer_names(convolutions, count - convolutions, last_layer=last_layer)
    for name, (weight, bias) in zip(names, network.layers, strict=True):
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = weight, bias
    tensors._metadata = {"anna": network.notes.model_dump()}
    buffer = io.BytesIO()
    torch.save(tensors, buffer)
    return buffer.getvalue()


def read_state_dict(path: Path) -> Network:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the opponent {path}: {error.strerror}.", "Check its path.") from error
    return parse_state_dict(data, path)


def parse_state_dict(data: bytes, path: Path) -> Network:
    tensors = _load(data, path)
    last_layer = "last_layer.weight" in tensors
    convolutions = sum(key.startswith("cnn.") for key in tensors) // 2
    names = layer_names(convolutions, len(tensors) // 2 - convolutions, last_layer=last_layer)
    if not names or tensors.keys() != {f"{name}.{part}" for name in names for part in ("weight", "bias")}:
        shown = ", ".join(list(tensors)[:4]) + (", ..." if len(tensors) > 4 else "")
        raise MisfitError(
            f"{path} is not in the layout of red.pt or red_final.pt: its keys are {shown or 'none'}.",
            "They must be cnn.0, cnn.2, network.0, network.2, and network.4 or last_layer.",
        )
    notes = _notes(tensors, path)
    notes.activations = notes.activations or usual_activations(len(names), last_layer=last_layer)
    layers = [(tensors[f"{name}.weight"].float(), tensors[f"{name}.bias"].float()) for name in names]
    network = Network(layers, notes)
    _try_out(network, path)
    return network


def is_export(path: Path) -> bool:
    try:
        return "anna" in getattr(_load(path.read_bytes(), path), "_metadata", {})
    except InputError:
        return False


def _load(data: bytes, path: Path) -> Mapping[str, Tensor]:
    try:
        tensors = load_tensors(data)
    except ValueError as error:
        raise InputError(f"{path} is damaged, or holds more than plain tensors.", _HINT) from error
    if not isinstance(tensors, Mapping) or not all(
        isinstance(key, str) and isinstance(value, Tensor) for key, value in tensors.items()
    ):
        raise MisfitError(f"{path} is not a state dict.", _HINT)
    return tensors


def _notes(tensors: Mapping[str, Tensor], path: Path) -> Notes:
    try:
        written = getattr(tensors, "_metadata", {}).get("anna", {})
        check_version(path, written.get("version", VERSION), VERSION)
        return Notes.model_validate(written)
    except (ValidationError, AttributeError, TypeError) as error:
        raise InputError(f"{path} is damaged: its metadata is not valid.", "Export it again.") from error


def _try_out(network: Network, path: Path) -> None:
    shapes = ", ".join("×".join(map(str, weight.shape)) for weight, _ in network.layers)
    misfit = MisfitError(
        f"{path} is a network of another shape: its layers are {shapes}.",
        f"A battle network takes views of {'×'.join(map(str, VIEW))} and scores {ACTIONS} actions.",
    )
    try:
        outputs = network.outputs(np.ones((1, *VIEW), np.float32))
    except (RuntimeError, ValueError) as error:
        raise misfit from error
    if outputs.shape != (1, ACTIONS):
        raise misfit
    if not np.isfinite(outputs).all():
        raise InputError(f"{path} holds weights that are not finite.", "Use an earlier checkpoint.")
