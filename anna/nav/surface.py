"""The walkable surface of a level: where the pilot can stand, and the moves between those places."""

import hashlib
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from anna.core.files import atomic_write, cache_dir
from anna.nav.grid import Grid
from anna.nav.level import Level
from anna.nav.pilot import Body


@dataclass(frozen=True, eq=False)
class Walkable:
    grid: Grid
    moves: csr_array  # metres from row to column by one walk, drop or jump
    roomy: np.ndarray  # by node: the pilot can walk away in every direction

    def save(self, path: Path) -> None:
        grid, moves = self.grid, self.moves
        with atomic_write(path) as file:
            np.savez(
                file,
                **{name: getattr(grid, name) for name in ("origin", "cell", "shape", "points", "columns")},
                **{name: getattr(moves, name) for name in ("data", "indices", "indptr")},
                roomy=self.roomy,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            shape = int(stored["shape"][0]), int(stored["shape"][1])
            grid = Grid(stored["origin"], float(stored["cell"]), shape, stored["points"], stored["columns"])
            size = len(grid.points)
            moves = csr_array((stored["data"], stored["indices"], stored["indptr"]), shape=(size, size))
            return cls(grid, moves, stored["roomy"])


def walkable_surface(level: Level, body: Body, speed: float) -> Walkable:
    """Survey a level for a pilot that sprints at `speed`, or read the same survey from the cache."""
    key = hashlib.sha256(repr((level.digest(), level.tick_rate, replace(body, rays=()), speed)).encode())
    here = Path(__file__).parent
    for source in sorted([here / "survey.py", here / "grid.py", Path(__file__), *here.glob("kernels/*.py")]):
        key.update(source.read_bytes())
    path = cache_dir() / "surfaces" / f"{key.hexdigest()[:32]}.npz"
    with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return Walkable.load(path)

    from anna.nav.survey import survey  # starts Warp, which a run in Godot needs for nothing else

    walkable = Walkable(*survey(level, body, speed))
    walkable.save(path)
    return walkable
