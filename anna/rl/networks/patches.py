"""Convolves a batch of similar images, computing each distinct patch only once.

A game's frames repeat themselves: the same background, and the same sprites in other places. Outputs and
gradients are those of plain convolutions, up to rounding.
"""

import math
from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# Beyond these shares of a layer's patches, a plain convolution is faster.
_MOST_FOREGROUND, _MOST_DISTINCT = 0.5, 0.7


class Patches:
    """The distinct patches that a batch gives its first `depth` convolutions, whatever their weights.

    `pixels` are bytes of the shape (image, channel, height, width), and `windows` holds each convolution's
    kernel size and stride. `depth` is 0 if the images have too little in common.

    A layer's output is a table with one row for each distinct patch. Every position of every image has the
    number of its row, and the next layer's patches are cut from those numbers.
    """

    def __init__(self, pixels: np.ndarray, windows: Sequence[tuple[int, int]]) -> None:
        self.depth = 0
        if (found := _pixel_patches(pixels, *windows[0])) is None:
            return
        patches, self._rows = found
        self._pixels = torch.from_numpy(patches).float()
        self._later: list[np.ndarray] = []
        for kernel, stride in windows[1:]:
            shape = len(pixels), *((side - kernel) // stride + 1 for side in self._rows.shape[1:])
            window = _Window(kernel, kernel, stride, stride)
            patches, rows = _distinct(window.cut(self._rows[:, None], *np.indices(shape, sparse=True)))
            if len(patches) > _MOST_DISTINCT * len(rows):
                break
            self._later.append(patches)
            self._rows = rows.reshape(shape)
        self.depth = 1 + len(self._later)

    def convolve(self, layers: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """Apply the first `depth` weights and biases, each with ReLU. Return (image, channel, y, x)."""
        (weight, bias), *others = layers[: self.depth]
        table = functional.linear(self._pixels, weight.flatten(1), bias).relu_()
        for (weight, bias), rows in zip(others, self._later, strict=True):
            patches = _look_up(table, rows).flatten(1)
            table = functional.linear(patches, weight.permute(0, 2, 3, 1).flatten(1), bias).relu_()
        return _look_up(table, self._rows).permute(0, 3, 1, 2)


class _Window(NamedTuple):
    height: int
    width: int
    down: int
    across: int

    def any(self, marks: np.ndarray) -> np.ndarray:
        """Return whether the window covers a mark, for each image and each of the window's positions."""
        ys, xs = marks.shape[1] - self.height + 1, marks.shape[2] - self.width + 1
        marks = reduce(or_, (marks[:, y : y + ys : self.down] for y in range(self.height)))
        return reduce(or_, (marks[..., x : x + xs : self.across] for x in range(self.width)))

    def cut(self, images: np.ndarray, image: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return what the window covers at each given position, with all channels, as one row each."""
        corners = np.ravel_multi_index((image, 0, y * self.down, x * self.across), images.shape)
        inside = np.arange(images[0].size).reshape(images.shape[1:])[:, : self.height, : self.width]
        return images.take(corners.reshape(-1, 1) + inside.ravel())


def _pixel_patches(pixels: np.ndarray, kernel: int, stride: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the distinct patches, and each position's row among them, unless too many must be compared.

    Only patches that differ from the background are cut out. A poor guess at that changes no result.
    """
    a, b, c = (pixels[len(pixels) * quarter // 4] for quarter in (1, 2, 3))
    images = np.empty((1 + len(pixels), *pixels.shape[1:]), np.uint8)
    images[0], images[1:] = a & b | b & c | c & a, pixels  # the background is what two of three agree on
    word = math.gcd(kernel, stride, images.shape[3], 4)  # this many pixels are compared and copied as one
    words, window = images.view(f"u{word}"), _Window(kernel, kernel // word, stride, stride // word)
    wanted = window.any((words != words[0]).any(1))
    wanted[0] = True
    places = np.flatnonzero(wanted)
    if len(places) > _MOST_FOREGROUND * wanted[1:].size:
        return None
    patches, found = _distinct(window.cut(words, *np.unravel_index(places, wanted.shape)))
    rows = np.tile(found[: wanted[0].size], len(images))
    rows[places] = found
    return patches.view(np.uint8), rows.reshape(wanted.shape)[1:]


def _distinct(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the patches without repeats, and each one's row there. A hash collision only leaves a repeat."""
    order = np.einsum("ij,j->i", patches, _hash_factors(patches.shape[1])).argsort()
    ordered = patches.take(order, 0)
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(1))
    rows = np.empty_like(order)
    rows[order] = is_new.cumsum() - 1
    return ordered[is_new], rows


@cache
def _hash_factors(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**63, size=count) | 1


def _look_up(table: Tensor, rows: np.ndarray) -> Tensor:
    return table.index_select(0, torch.from_numpy(rows.ravel())).unflatten(0, rows.shape)
