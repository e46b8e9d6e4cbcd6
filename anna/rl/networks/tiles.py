"""Dense ReLU layers as Warp functions, forward and backward, for a tile of rows at a time on one CPU core.

A unit's values for the whole tile lie side by side, so all arithmetic is SIMD with one weight at a time, and
the weights are read where the optimiser keeps them.
"""

# Warp treats a bare literal as a constant, so a variable starts as int(0) or float(0.0).
# ruff: noqa: RUF046, UP018

from typing import Any

import warp as wp

TILE = 64
Tile: Any = wp.types.vector(TILE, float)


@wp.struct
class Dense:
    inputs: int
    outputs: int
    weight: int  # where it starts among the optimiser's weights
    bias: int
    source: int  # the line of its first input
    target: int  # the line of its first output
    slopes: int  # the line of the loss's derivative with respect to that output
    source_slopes: int
    sums: int  # where its gradient is summed: for each output, its weights' lines and then its bias's


@wp.struct
class Sheet:
    """One thread's working memory, as lines of `TILE` numbers. Both arrays are the same memory."""

    lines: wp.array[Tile]
    numbers: wp.array2d[wp.float32]
    turned: int  # the line of a layer's inputs, transposed


@wp.func
def lines_for(count: int) -> int:
    return (count + TILE - 1) // TILE


@wp.func
def _mixed(
    start: Tile,
    lines: wp.array[Tile],
    first: int,
    count: int,
    factors: wp.array[wp.float32],
    at: int,
    by: int,
) -> Tile:
    """Add `count` lines to `start`, each times a factor. The factors lie `by` apart."""
    total = start
    k = int(0)
    while k < count:
        total += lines[first + k] * factors[at + k * by]
        k += 1
    return total


@wp.func
def load(seen: wp.array[wp.float32], row: int, sheet: wp.ref[Sheet]) -> None:
    """Put an observation in a row of the tile, on the sheet's first lines."""
    for k in range(seen.shape[0]):
        sheet.numbers[k, row] = seen[k]


@wp.func
def forward(tower: wp.array[Dense], weights: wp.array[wp.float32], sheet: wp.ref[Sheet]) -> Dense:
    """Run the layers, and return the last."""
    last = tower.shape[0] - 1
    for number in range(last + 1):
        layer = tower[number]
        for j in range(layer.outputs):
            bias, at = Tile(weights[layer.bias + j]), layer.weight + j * layer.inputs
            sums = _mixed(bias, sheet.lines, layer.source, layer.inputs, weights, at, 1)
            if number < last:
                sums = wp.max(sums, Tile())
            sheet.lines[layer.target + j] = sums
    return tower[last]


@wp.func
def _sum_gradient(layer: Dense, sheet: wp.ref[Sheet]) -> None:
    width = lines_for(layer.inputs)
    for line in range(width):
        for k in range(wp.min(TILE, layer.inputs - line * TILE)):
            for row in range(TILE):
                sheet.numbers[sheet.turned + row, k] = sheet.numbers[layer.source + line * TILE + k, row]
        for j in range(layer.outputs):
            at, slopes = layer.sums + j * (width + 1) + line, sheet.numbers[layer.slopes + j]
            sheet.lines[at] = _mixed(sheet.lines[at], sheet.lines, sheet.turned, TILE, slopes, 0, 1)
    for j in range(layer.outputs):
        at = layer.sums + j * (width + 1) + width
        sheet.lines[at] = sheet.lines[at] + sheet.lines[layer.slopes + j]


@wp.func
def backward(tower: wp.array[Dense], weights: wp.array[wp.float32], sheet: wp.ref[Sheet]) -> None:
    """Add the tile's gradient to the sheet's sums, given the last layer's slopes."""
    for back in range(tower.shape[0]):
        layer = tower[tower.shape[0] - 1 - back]
        _sum_gradient(layer, sheet)
        for k in range(wp.where(layer.source > 0, layer.inputs, 0)):
            at = layer.weight + k
            slopes = _mixed(Tile(), sheet.lines, layer.slopes, layer.outputs, weights, at, layer.inputs)
            passed = sheet.lines[layer.source + k]
            for row in range(TILE):
                slopes[row] = wp.where(passed[row] > 0.0, slopes[row], 0.0)
            sheet.lines[layer.source_slopes + k] = slopes


@wp.func
def take_gradient(tower: wp.array[Dense], sheet: wp.ref[Sheet], gradient: wp.array[wp.float32]) -> None:
    """Move the sheet's sums to `gradient`, which is laid out as the weights are."""
    for number in range(tower.shape[0]):
        layer = tower[number]
        width = lines_for(layer.inputs)
        for j in range(layer.outputs):
            at = layer.sums + j * (width + 1)
            for k in range(layer.inputs):
                gradient[layer.weight + j * layer.inputs + k] = sheet.numbers[at + k // TILE, k % TILE]
            total = float(0.0)
            for row in range(TILE):
                total += sheet.numbers[at + width, row]
            gradient[layer.bias + j] = total
            for line in range(width + 1):
                sheet.lines[at + line] = Tile()
