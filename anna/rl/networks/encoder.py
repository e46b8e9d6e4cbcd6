"""Encodes any observation as a flat vector, with convolutions for images and one-hot for discrete values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn
from torch.nn import functional

from anna.core.errors import MisfitError
from anna.core.exports.feed_forward import Layer, Part
from anna.core.step import Observation
from anna.rl.networks.dense import as_array
from anna.rl.networks.patches import Patches
from anna.rl.networks.spaces import is_plain
from anna.rl.precision import single

Convolutions = Sequence[tuple[int, int, int]]
"""The channels, kernel size and stride of each convolution. Each is unpadded, and followed by ReLU."""

_GREATEST_GAIN = 10.0
_WORK_FOR_PATCHES = 10**8  # multiplications in a batch's convolutions; with fewer, patches do not pay

# The default convolutions, keyed by the smallest image side that they fit.
_USUAL_CONVOLUTIONS: dict[int, Convolutions] = {
    36: ((32, 8, 4), (64, 4, 2), (64, 3, 1)),
    7: ((16, 3, 1), (32, 3, 2)),
}


class Encoder(nn.Module):
    """Turns raw observations into feature vectors. Images (uint8 boxes with three axes) are rescaled.

    If `convolutions` is None, they are chosen by image size. Otherwise they run on every 3-axis box.
    """

    def __init__(self, space: Space, convolutions: Convolutions | None = None) -> None:
        super().__init__()
        named: dict[Any, Space] = dict(space.items()) if isinstance(space, spaces.Dict) else {None: space}
        self._parts = {key: _part_for(each, convolutions) for key, each in named.items()}
        self._images = {key: each for key, each in self._parts.items() if isinstance(each, _Image)}
        self.images = nn.ModuleList(self._images.values())
        self._vectors = {key: each for key, each in self._parts.items() if isinstance(each, _Vector)}
        self.vectors = nn.ModuleList(self._vectors.values())
        self.outputs = sum(each.outputs for each in self._parts.values())
        self.convolves = bool(self._images)
        if convolutions and not self.convolves:
            raise MisfitError(
                "There are convolutions, but the observation has no box with three axes.",
                "Leave the setting convolutions out.",
            )
        self.register_buffer("_place", torch.zeros(0), persistent=False)

    def forward(self, obs: Observation) -> Tensor:
        device = self._buffers["_place"].device  # type: ignore[union-attr]
        features = [part(obs if key is None else obs[key], device) for key, part in self._parts.items()]
        return features[0] if len(features) == 1 else torch.cat(features, 1)

    __call__ = forward

    def prepare(self, obs: Observation) -> Observation:
        """Do the work that needs no weights. This encoder and its copies take the result as `obs`."""
        device = self._buffers["_place"].device  # type: ignore[union-attr]
        if None in self._images:
            return self._images[None].prepare(obs, device)
        images = {key: image.prepare(obs[key], device) for key, image in self._images.items()}
        return {**obs, **images} if images else obs

    def standardize_images(self, obs: Observation) -> None:
        """From now on, standardise images by the median and std of `obs`, so small sprites stand out."""
        for key, image in self._images.items():
            pixels = obs if key is None else obs[key]
            if pixels.dtype == np.uint8 and image.levels.tolist() == [0, 255]:
                image.levels.copy_(torch.tensor([int(np.median(pixels)), max(16, round(pixels.std()))]))

    def standardize_vectors(self, obs: Observation) -> None:
        """From now on, standardise vectors by the statistics of `obs`, scaling up by at most 10."""
        for key, vector in self._vectors.items():
            values = torch.as_tensor(obs if key is None else obs[key]).float()
            spread = values.std(0)
            gain = torch.where(spread > 0, 1 / spread, 1).clamp(max=_GREATEST_GAIN)
            vector.gain.copy_(gain)
            vector.shift.copy_(-gain * values.mean(0))

    def plain(self) -> tuple[Part, ...]:
        return tuple(part.plain(key) for key, part in self._parts.items())


class _Flat:
    def __init__(self, space: Space) -> None:
        self.outputs = spaces.flatdim(space)
        self._scale = 1 / 255 if _is_image(space) else 1.0
        self._choices = None
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            sizes = np.atleast_1d(space.n if isinstance(space, spaces.Discrete) else space.nvec)
            self._choices = torch.as_tensor(sizes.cumsum() - sizes)  # where each choice's one-hot begins

    def __call__(self, values: np.ndarray, device: torch.device) -> Tensor:
        x = torch.as_tensor(single(values), device=device)
        x = x if x.ndim == 2 else x.reshape(len(x), -1)
        if self._choices is not None:
            hot = x.long() + self._choices.to(x.device)
            return torch.zeros(len(x), self.outputs, device=x.device).scatter_(1, hot, 1.0)
        return x.float() if self._scale == 1 else x * self._scale

    def plain(self, key: str | None) -> Part:
        return Part(key=key, scale=self._scale)


class _Vector(nn.Module):
    gain: Tensor
    shift: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.outputs = size
        self.register_buffer("gain", torch.ones(size))
        self.register_buffer("shift", torch.zeros(size))

    def forward(self, values: np.ndarray, device: torch.device) -> Tensor:
        return self.shift.addcmul(self.gain, torch.as_tensor(values, dtype=torch.float32, device=device))

    __call__ = forward

    def plain(self, key: str | None) -> Part:
        gain, shift = as_array(self.gain), as_array(self.shift)
        changes = shift.any() or (gain != 1).any()
        return Part(key=key, layers=(Layer(np.diag(gain), shift),) if changes else ())


class _Floats(NamedTuple):
    images: Tensor  # (image, channel, y, x), not yet scaled


class _Image(nn.Module):
    levels: Tensor  # (offset, divisor): the input is (pixel - offset) / divisor

    def __init__(self, space: Space, convolutions: Convolutions) -> None:
        super().__init__()
        shape = space.shape or ()
        self._channels_last = _has_channels_last(shape)
        channels, *sides = (shape[2], *shape[:2]) if self._channels_last else shape
        self._layers = []
        self._windows = [(kernel, stride) for _, kernel, stride in convolutions]
        self._work = 0  # multiplications for one image
        for outputs, kernel, stride in convolutions:
            if min(sides) < kernel:
                raise MisfitError(
                    f"The convolutions leave nothing of an image of {'×'.join(map(str, shape))}.",
                    "Give the setting convolutions fewer layers, or smaller kernels and strides.",
                )
            self._layers.append(nn.Conv2d(channels, outputs, kernel, stride))
            channels, sides = outputs, [(side - kernel) // stride + 1 for side in sides]
            self._work += self._layers[-1].weight.numel() * sides[0] * sides[1]
        self.convolutions = nn.ModuleList(self._layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.outputs = channels * sides[0] * sides[1]
        self.register_buffer("levels", torch.tensor([0, 255 if _is_image(space) else 1]))

    def prepare(self, pixels: np.ndarray, device: torch.device) -> Patches | _Floats:
        is_heavy = len(pixels) * self._work >= _WORK_FOR_PATCHES
        if is_heavy and device.type == "cpu" and pixels.dtype == np.uint8:
            patches = Patches(pixels.transpose(0, 3, 1, 2) if self._channels_last else pixels, self._windows)
            if patches.depth:
                return patches
        # Convolutions are fastest with the channels last in memory, and numpy is fastest at moving them.
        if not self._channels_last:
            pixels = np.stack(list(pixels.swapaxes(0, 1)), axis=-1)
        return _Floats(torch.as_tensor(single(pixels), device=device).float().permute(0, 3, 1, 2))

    def forward(self, pixels: np.ndarray | Patches | _Floats, device: torch.device) -> Tensor:
        given = pixels if isinstance(pixels, Patches | _Floats) else self.prepare(pixels, device)
        layers = [self._scaled(*self.levels.tolist())]
        layers += [(each.weight, each.bias) for each in self._layers[1:]]
        x, done = (given.convolve(layers), given.depth) if isinstance(given, Patches) else (given.images, 0)
        for (weight, bias), (_, stride) in zip(layers[done:], self._windows[done:], strict=True):
            x = functional.conv2d(x, weight, bias, stride).relu_()
        return x.flatten(1)

    def plain(self, key: str | None) -> Part:
        zero, unit = self.levels.tolist()
        pairs = [(layer.weight, layer.bias) for layer in self._layers]
        pairs[0] = pairs[0][0], self._scaled(zero, unit)[1]
        layers = tuple(
            Layer(as_array(weight), as_array(bias), "relu", layer.stride[0])
            for (weight, bias), layer in zip(pairs, self._layers, strict=True)
            if bias is not None
        )
        return Part(key=key, scale=1 / unit, channels_last=self._channels_last, layers=layers)

    def _scaled(self, zero: int, unit: int) -> tuple[Tensor, Any]:
        """Return the first layer's weight and bias with the pixel scaling folded in, which is faster."""
        first: Any = self._layers[0]
        weight = first.weight if unit == 1 else first.weight / unit
        return weight, first.bias - zero * weight.sum((1, 2, 3)) if zero else first.bias


def _part_for(space: Space, convolutions: Convolutions | None) -> _Flat | _Vector | _Image:
    if not is_plain(space):
        raise MisfitError(f"The observation {space} is neither an array nor a flat dict of arrays.")
    shape = space.shape or ()
    if len(shape) == 1 and isinstance(space, spaces.Box):
        return _Vector(shape[0])
    if convolutions is None and _is_image(space):
        side = min(shape[:2] if _has_channels_last(shape) else shape[1:])
        convolutions = next((each for least, each in _USUAL_CONVOLUTIONS.items() if side >= least), None)
    return _Image(space, convolutions) if convolutions and len(shape) == 3 else _Flat(space)


def _is_image(space: Space) -> bool:
    is_bytes = isinstance(space, spaces.Box) and space.dtype == np.uint8 and space.high.max() == 255
    return is_bytes and len(space.shape or ()) == 3


def _has_channels_last(shape: tuple[int, ...]) -> bool:
    """Guess whether `shape` is (H, W, C). Equal adjacent axes are H and W; otherwise the smaller end is C."""
    if shape[0] == shape[1] or shape[1] == shape[2]:
        return shape[1] != shape[2]
    return shape[2] < shape[0]
