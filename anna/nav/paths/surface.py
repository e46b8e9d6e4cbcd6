"""The walkable surface of a level: where the pilot can stand, and the moves between those places."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from anna.core.system.array_files import NOT_NEGATIVE, Arrays, read_arrays
from anna.core.system.files import atomic_write, cache_dir
from anna.nav.level import Level
from anna.nav.paths.extent import MAX_COLUMNS, plan_survey
from anna.nav.paths.grid import Grid
from anna.nav.pilot import Body

# A waypoint: a point on a platform's track or in a trigger. Its fields are those of a `Hop` from there.
WAYPOINT = np.dtype(
    [("start", np.float32, 3), ("clock", np.int32), ("platform", np.int32), ("trigger", np.int32)]
)

UNREADABLE = OSError, ValueError  # a cached file's faults

_MOST_CELLS = 4 * MAX_COLUMNS  # with the empty border, which triples the one row of a side view
_GRID_FIELDS = ("origin", "cell", "shape", "points", "columns")
_ARRAYS, _GRAPHS = ("roomy", "waypoints", "patches", "at_limit"), ("moves", "paths", "walks")
_GRAPH_FIELDS = ("data", "indices", "indptr")


@dataclass(frozen=True, kw_only=True, eq=False)
class Walkable:
    grid: Grid
    moves: csr_array  # [a, b] is the metres from node a to node b by one walk, drop, jump or ride
    roomy: np.ndarray  # by node: the pilot can walk away in every direction
    paths: csr_array  # as `moves`, but rides pass through the waypoints, numbered after the grid's nodes
    walks: csr_array  # the moves that stay on the floor
    waypoints: np.ndarray
    patches: np.ndarray  # by node: its patch, an area connected by walking alone
    at_limit: np.ndarray  # by node: the survey ends here, and the level's floor may go on
    key: str = ""  # names the level, the body and the survey in the cache

    @cached_property
    def points(self) -> np.ndarray:
        """The position of every node of `paths`: the grid's nodes, and then the waypoints."""
        return np.vstack((self.grid.points, self.waypoints["start"]))

    def save(self, path: Path) -> None:
        graphs = {f"{g}_{name}": getattr(getattr(self, g), name) for g in _GRAPHS for name in _GRAPH_FIELDS}
        grid = {name: getattr(self.grid, name) for name in _GRID_FIELDS}
        with atomic_write(path) as file:
            np.savez(file, **grid, **graphs, **{name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, path: Path) -> Self:
        """The arrays are checked, since the compiled searches would crash on a wrong index."""
        stored = read_arrays(path, path.stat().st_size)
        grid = _grid_in(stored)
        nodes, waypoints = len(grid.points), stored.checked("waypoints", np.void, None)
        if waypoints.dtype != WAYPOINT:
            raise ValueError("its waypoints have other fields.")
        return cls(
            grid=grid,
            moves=_graph_in(stored, "moves", nodes),
            roomy=stored.checked("roomy", np.bool, nodes),
            paths=_graph_in(stored, "paths", nodes + len(waypoints)),
            walks=_graph_in(stored, "walks", nodes),
            waypoints=waypoints,
            patches=stored.checked("patches", np.integer, nodes, within=NOT_NEGATIVE),
            at_limit=stored.checked("at_limit", np.bool, nodes),
            key=path.stem,
        )


def _grid_in(stored: Arrays) -> Grid:
    across, along = stored.checked("shape", np.integer, 2, within=range(3, _MOST_CELLS)).tolist()
    points, cell = stored.checked("points", np.floating, None, 3), float(stored.checked("cell", np.floating))
    columns = stored.checked("columns", np.integer, len(points), within=range(across * along))
    if not (across * along <= _MOST_CELLS and cell > 0 and (np.diff(columns) >= 0).all()):
        raise ValueError("its grid is too large, or is not in order.")
    return Grid(stored.checked("origin", np.floating, 2), cell, (across, along), points, columns)


def _graph_in(stored: Arrays, name: str, size: int) -> csr_array:
    metres = stored.checked(f"{name}_data", np.floating, None, within=NOT_NEGATIVE)
    targets = stored.checked(f"{name}_indices", np.integer, len(metres))
    graph = csr_array((metres, targets, stored.checked(f"{name}_indptr", np.integer, size + 1)), (size, size))
    graph.check_format(full_check=True)
    return graph


def walkable_surface(level: Level, body: Body, speed: float, seconds: float) -> Walkable:
    """Map the floor that a body can walk at `speed` in episodes of `seconds`, or load the cached map."""
    plan = plan_survey(level, body, speed * seconds)
    pilot = level.tick_rate, replace(body, rays=()), speed, bool(level.movement)
    key = hashlib.sha256(repr((level.digest(), pilot, plan, level.targets.tolist())).encode())
    nav = Path(__file__).parents[1]
    for source in sorted(file for part in ("levels", "paths", "twin") for file in (nav / part).rglob("*.py")):
        key.update(source.read_bytes())
    path = cache_dir() / "surfaces" / f"{key.hexdigest()[:32]}.npz"
    with suppress(*UNREADABLE):
        return Walkable.load(path)

    from anna.nav.paths.survey import survey  # starts Warp, which a run in Godot needs for nothing else

    walkable = replace(survey(level, body, speed, plan), key=path.stem)
    walkable.save(path)
    return walkable
