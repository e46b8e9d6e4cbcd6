"""A small dense network, run for a few pilots at a time, and sampling from its scores."""

# Warp treats a bare literal as a constant, so a variable starts as int(0).
# ruff: noqa: RUF046, UP018

from typing import Any

import warp as wp

from anna.nav.episodes.controls import MOVES
from anna.nav.episodes.kernels.senses import Row

BLOCK = 64  # outputs that are summed side by side, in SIMD registers
Block: Any = wp.types.vector(BLOCK, float)
ACTIVATIONS = ("linear", "relu", "tanh")
_RELU, _TANH = 1, 2
_MOVES = len(MOVES)


@wp.struct
class Dense:
    inputs: int
    blocks: int
    activation: int


@wp.struct
class Network:
    layers: wp.array[Dense]
    weights: wp.array[Block]  # for each block of each layer in turn: its biases, then a row for each input


@wp.struct
class Scratch:
    """The layers' outputs, by side and pilot. Both arrays are the same memory."""

    blocks: wp.array3d[Block]
    numbers: wp.array3d[wp.float32]


@wp.func
def _sum_block(network: wp.ref[Network], at: int, layer: Dense, inputs: Row) -> Block:
    sums = network.weights[at]
    k = int(0)
    while k < layer.inputs:
        sums += network.weights[at + 1 + k] * inputs[k]
        k += 1
    if layer.activation == _RELU:
        sums = wp.max(sums, Block())
    return sums


@wp.func
def forward(
    network: wp.ref[Network], obs: wp.array2d[wp.float32], first: int, end: int, scratch: wp.ref[Scratch]
) -> int:
    """Run the layers on the rows from `first` to `end`. Return the side of `scratch` that has the outputs.

    All rows use one block of weights before the next, which keeps it in the CPU's nearest cache.
    """
    inputs = obs
    at = int(0)
    for number in range(network.layers.shape[0]):
        layer = network.layers[number]
        outputs = scratch.numbers[number % 2]
        for block in range(layer.blocks):
            for i in range(first, end):
                scratch.blocks[number % 2, i, block] = _sum_block(network, at, layer, inputs[i])
            at += 1 + layer.inputs
        for i in range(first, wp.where(layer.activation == _TANH, end, first)):
            for k in range(BLOCK * layer.blocks):
                outputs[i, k] = 1.0 - 2.0 / (wp.exp(2.0 * outputs[i, k]) + 1.0)
        inputs = outputs
    return (network.layers.shape[0] - 1) % 2


@wp.func
def choose(outputs: Row, chance: float, scores: Row) -> int:
    """Move the first `outputs` to `scores`, and sample from their softmax, given a uniform `chance`."""
    highest = outputs[0]
    for k in range(_MOVES):
        scores[k] = outputs[k]
        highest = wp.where(outputs[k] > highest, outputs[k], highest)
    total = float(0.0)
    for k in range(_MOVES):
        total += wp.exp(outputs[k] - highest)
        outputs[k] = total
    choice = int(0)
    for k in range(_MOVES - 1):
        choice += wp.where(outputs[k] <= chance * total, 1, 0)
    return choice
