"""Converts a level's roadmap to map.gd, which roadmap.gd and guide.gd read."""

import struct
import zlib
from typing import Any

import numpy as np

from anna.nav.levels.platforms import platforms_of
from anna.nav.pilot import Y
from anna.nav.planning.directions import Directions, last_points
from anna.nav.planning.roadmap import Arrival
from anna.nav.task import Rules
from anna.plugins.godot.export.model_script import data_script

_TITLE = "The map of the level."
_GRAIN = 1024  # the grid's lengths are rounded to this part of a metre, so that they compress
# Godot's numbers for its packed arrays of integers, floats and Vector3, by major version.
_TYPES = {3: (21, 22, 25), 4: (30, 32, 36)}
_NO_MAP = {"BYTES": 0, "BOTTOM": 0.0, "CELL": 0.0, "PLATFORMS": [], "TRIGGER_POINTS": []}


def map_script(rules: Rules | None, major: int) -> str:
    if rules is None:
        return data_script(_TITLE, _NO_MAP, "DATA", b"")
    data = b"".join(_variant(array, major) for array in (*_graph(rules), *_grid(rules)))
    return data_script(_TITLE, {"BYTES": len(data), **_facts(rules)}, "DATA", zlib.compress(data))


def _graph(rules: Rules) -> list[np.ndarray]:
    """The roadmap, with the level's targets in the air as further points."""
    roadmap = rules.roadmap
    aloft = [target for target in rules.routes.targets if target.is_aloft and len(target.nodes)]
    joined = Directions(roadmap, aloft or rules.routes.ends[:1])  # it needs a goal
    size = len(roadmap.points) + len(aloft)
    leaps = [
        (last, end)
        for end, goal in zip(joined.ends, aloft, strict=False)
        for last in last_points(roadmap, goal)
    ]
    return [
        joined.points[:size],
        np.append(roadmap.arrivals, np.full(len(aloft), Arrival.LEAP)),
        *(array[:size] for array in (joined.weights, joined.rooms, joined.platforms)),
        np.append(roadmap.edges, np.array(leaps, int)),
    ]


def _grid(rules: Rules) -> list[np.ndarray]:
    roadmap, grid = rules.roadmap, rules.roadmap.grid
    return [
        np.searchsorted(grid.columns, np.arange(grid.shape[0] * grid.shape[1] + 1)),
        np.round(grid.points[:, Y] * _GRAIN) / _GRAIN,
        roadmap.places[: len(grid.points)],
        np.round(roadmap.floor_rooms * _GRAIN) / _GRAIN,
    ]


def _facts(rules: Rules) -> dict[str, Any]:
    roadmap, level, body = rules.roadmap, rules.level, rules.body
    is_stop = roadmap.arrivals == Arrival.STOP
    lowest = float(rules.routes.walkable.points[:, Y].min()) - 2 * body.height
    return {
        "BOTTOM": lowest if level.kill_height is None else max(lowest, level.kill_height),
        "ORIGIN": roadmap.grid.origin,
        "CELL": roadmap.grid.cell,
        "SHAPE": roadmap.grid.shape,
        "FIRST_TARGET": len(roadmap.points),
        "PLATFORMS": [
            {
                "stops": np.flatnonzero(is_stop & (roadmap.platforms == number)),
                "half_width": float(each.half_widths.min()),
                "reach": float(np.hypot(*each.half_widths)) + body.radius,
                "unevenness": float(each.unevenness),
                "cycle": len(each.path) / level.tick_rate,
            }
            for number, each in enumerate(platforms_of(level), 1)
        ],
        "TRIGGER_POINTS": np.flatnonzero(is_stop & (roadmap.triggers > 0)),
    }


def _variant(array: np.ndarray, major: int) -> bytes:
    """Serialise an array as `StreamPeer.get_var` reads it, which takes no step of a script for each item."""
    integers, floats, vectors = _TYPES[major]
    is_float = array.dtype.kind == "f"
    items = array.astype("<f4" if is_float else "<i4").tobytes()
    kind = vectors if array.ndim == 2 else floats if is_float else integers
    return struct.pack("<III", 8 + len(items), kind, len(array)) + items
