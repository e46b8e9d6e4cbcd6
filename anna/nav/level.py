"""A baked level: its collision triangles and markers, with no engine behind them."""

import hashlib
import json
import zipfile
from dataclasses import asdict, dataclass, field
from enum import IntFlag
from pathlib import Path
from typing import Self

import numpy as np

from anna.core.errors import InputError
from anna.core.files import atomic_write

FORMAT_VERSION = 1
MAX_TRIANGLES = 5_000_000


class Surface(IntFlag):
    SOLID = 1  # part of a closed volume, so its back is the inside
    TWO_SIDED = 2  # rays hit its back too
    HAZARD = 4  # touching it ends the episode; without a collision layer it stops nothing


@dataclass(frozen=True)
class Player:
    """The level's own player, which the pilot replaces."""

    feet: tuple[float, float, float]
    radius: float
    height: float
    collision_mask: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Level:
    triangles: np.ndarray  # (n, 3, 3) float32 in world metres, anticlockwise seen from the front
    layers: np.ndarray  # (n,) uint32 collision layers; 0 for a hazard that is only an area
    surfaces: np.ndarray  # (n,) uint8 `Surface` flags
    spawns: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    targets: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    marker_names: tuple[str, ...] = ()  # the node paths of the spawns, then of the targets, where known
    tick_rate: int = 60
    engine: str = ""  # the version and physics engine that baked it
    player: Player | None = None
    removed: tuple[str, ...] = ()  # the nodes taken out at load
    unfaithful: tuple[str, ...] = ()  # why these triangles are not the whole truth, such as a moving door

    def stops(self, collision_mask: int) -> np.ndarray:
        """By triangle: whether it stops a body with this mask."""
        return (self.layers & np.uint32(collision_mask)) != 0

    def digest(self) -> str:
        """A hash of the geometry."""
        arrays = (self.triangles, self.layers, self.surfaces)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def save(self, path: Path) -> None:
        facts = {
            "format_version": FORMAT_VERSION,
            "tick_rate": self.tick_rate,
            "engine": self.engine,
            "player": self.player and asdict(self.player),
            "marker_names": self.marker_names,
            "removed": self.removed,
            "unfaithful": self.unfaithful,
        }
        with atomic_write(path) as file:
            np.savez_compressed(file, facts=json.dumps(facts), **{k: getattr(self, k) for k in _ARRAYS})

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as stored:
                facts = json.loads(str(stored["facts"]))
                if facts["format_version"] > FORMAT_VERSION:
                    raise InputError(f"The bake {path} comes from a newer anna.", "Upgrade anna.")
                player = facts["player"]
                return cls(
                    **{name: stored[name] for name in _ARRAYS},
                    tick_rate=facts["tick_rate"],
                    engine=facts["engine"],
                    player=player and Player(**{**player, "feet": tuple(player["feet"])}),
                    marker_names=tuple(facts.get("marker_names", ())),
                    removed=tuple(facts["removed"]),
                    unfaithful=tuple(facts["unfaithful"]),
                )
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"The bake {path} cannot be read: {error}", "Delete it.") from error


_ARRAYS = ("triangles", "layers", "surfaces", "spawns", "targets")
