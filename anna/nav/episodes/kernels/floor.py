"""Finding a pilot on the `Grid` of walkable floor."""

# Warp treats a bare literal as a constant, so a variable starts as int(0). Its stubs index no integer vector.
# ruff: noqa: UP018
# mypy: disable-error-code="index"

import math

import warp as wp

NO_NODE = wp.constant(-1)


@wp.struct
class Floor:
    origin: wp.vec2
    cell: float
    shape: wp.vec2i
    first: wp.array[wp.int32]  # column c holds the nodes from first[c] to first[c + 1], downwards
    points: wp.array[wp.vec3]
    tolerance: float  # the most that feet may be above or below their node


@wp.struct
class Around:
    """The four nodes around a point, and their bilinear weights."""

    nodes: wp.vec4i
    weights: wp.vec4


@wp.func
def over_ground(way: wp.vec3) -> float:
    return wp.sqrt(way[0] * way[0] + way[2] * way[2])


@wp.func
def _cells(floor: wp.ref[Floor], point: wp.vec3, margin: float) -> wp.vec2:
    """A point's place within the grid. Even NaN has one, since no index is checked."""
    x = (point[0] - floor.origin[0]) / floor.cell
    z = (point[2] - floor.origin[1]) / floor.cell
    return wp.vec2(
        wp.where(x > 0.0, wp.min(x, float(floor.shape[0]) - margin), 0.0),
        wp.where(z > 0.0, wp.min(z, float(floor.shape[1]) - margin), 0.0),
    )


@wp.func
def _node_in(floor: wp.ref[Floor], column: int, height: float) -> int:
    nearest = int(NO_NODE)
    least = floor.tolerance
    for node in range(floor.first[column], floor.first[column + 1]):
        gap = wp.abs(floor.points[node][1] - height)
        nearest = wp.where(gap < least, node, nearest)
        least = wp.min(gap, least)
    return nearest


@wp.func
def node_at(floor: wp.ref[Floor], point: wp.vec3) -> int:
    cells = _cells(floor, point, 1.0)
    return _node_in(floor, int(wp.rint(cells[0])) * floor.shape[1] + int(wp.rint(cells[1])), point[1])


@wp.func
def around(floor: wp.ref[Floor], feet: wp.vec3) -> Around:
    cells = _cells(floor, feet, 1.01)
    column = int(cells[0]) * floor.shape[1] + int(cells[1])
    x = wp.frac(cells[0])
    z = wp.frac(cells[1])
    found = Around()
    found.nodes = wp.vec4i(
        _node_in(floor, column, feet[1]),
        _node_in(floor, column + 1, feet[1]),
        _node_in(floor, column + floor.shape[1], feet[1]),
        _node_in(floor, column + floor.shape[1] + 1, feet[1]),
    )
    found.weights = wp.vec4((1.0 - x) * (1.0 - z), (1.0 - x) * z, x * (1.0 - z), x * z) + wp.vec4(1.0e-4)
    return found


@wp.func
def path_length(floor: wp.ref[Floor], distances: wp.array[wp.float32], feet: wp.vec3) -> float:
    """Interpolate a goal's `distances` by node. The result is infinite where there is no path."""
    near = around(floor, feet)
    metres = float(0.0)
    weight = float(0.0)
    for k in range(4):
        if near.nodes[k] != NO_NODE and wp.isfinite(distances[near.nodes[k]]):
            metres += near.weights[k] * distances[near.nodes[k]]
            weight += near.weights[k]
    return wp.where(weight > 0.0, metres / weight, math.inf)
