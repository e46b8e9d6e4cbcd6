"""The roadmap: a graph of a level that is small enough to ship in a game and to search there."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np

from anna.core.system.array_files import NOT_NEGATIVE, read_arrays
from anna.core.system.files import atomic_write, cache_dir
from anna.nav.level import Level
from anna.nav.paths.grid import Grid
from anna.nav.paths.surface import UNREADABLE, Walkable
from anna.nav.pilot import Body

SHORTEST = 0.01  # metres that an edge counts at least


class Arrival(IntEnum):
    """How a pilot gets to a point of the roadmap."""

    WALK = 0  # or stay aboard, if the point is on a platform
    LEAP = 1  # by a jump, a drop, a pad's throw or a teleporter, from the point before
    STOP = 2  # a pilot on a platform or in a trigger is here, but no pilot steers for it


@dataclass(frozen=True, kw_only=True, eq=False)
class Roadmap:
    """A directed graph in the form of Godot's AStar: an edge costs its length times its target's weight."""

    points: np.ndarray  # (n, 3). This and the next five arrays are by point.
    arrivals: np.ndarray
    weights: np.ndarray  # at least 1
    rooms: np.ndarray  # metres of free floor around the point
    platforms: np.ndarray  # the number, from 1, of the platform on whose track it lies, or 0
    triggers: np.ndarray  # likewise
    edges: np.ndarray  # (m, 2): from, to
    grid: Grid
    places: np.ndarray  # by node of `Walkable.paths`: the point at which a pilot on that node is
    floor_rooms: np.ndarray  # by grid node

    @property
    def costs(self) -> np.ndarray:
        sources, targets = self.edges.T
        lengths = np.linalg.norm(self.points[targets] - self.points[sources], axis=1)
        return np.maximum(lengths, SHORTEST) * self.weights[targets]

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            np.savez(file, **{name: array for name, array in vars(self).items() if name != "grid"})

    @classmethod
    def load(cls, path: Path, walkable: Walkable) -> Self:
        stored = read_arrays(path, path.stat().st_size)
        points = stored.checked("points", np.floating, None, 3)
        size = len(points)
        return cls(
            points=points,
            arrivals=stored.checked("arrivals", np.integer, size, within=range(len(Arrival))),
            weights=stored.checked("weights", np.floating, size, within=NOT_NEGATIVE),
            rooms=stored.checked("rooms", np.floating, size),
            platforms=stored.checked("platforms", np.integer, size, within=NOT_NEGATIVE),
            triggers=stored.checked("triggers", np.integer, size, within=NOT_NEGATIVE),
            edges=stored.checked("edges", np.integer, None, 2, within=range(size)),
            grid=walkable.grid,
            places=stored.checked("places", np.integer, walkable.paths.shape[0], within=range(size)),
            floor_rooms=stored.checked("floor_rooms", np.floating, len(walkable.grid.points)),
        )


def roadmap_of(level: Level, walkable: Walkable, body: Body, speed: float) -> Roadmap:
    """Make the roadmap, or load it from the cache."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    path = (
        cache_dir() / "roadmaps" / f"{hashlib.sha256(walkable.key.encode() + sources).hexdigest()[:32]}.npz"
    )
    with suppress(*UNREADABLE):
        return Roadmap.load(path, walkable)

    from anna.nav.planning.mapping import make_roadmap  # starts Warp

    roadmap = make_roadmap(level, walkable, body, speed)
    roadmap.save(path)
    return roadmap
