"""A baked level: its collision triangles and markers, with no engine behind them."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass, field
from enum import IntFlag
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from anna.core.archives import check_archive, read_member
from anna.core.errors import InputError
from anna.core.files import atomic_write

FORMAT_VERSION = 1
MAX_TRIANGLES = 5_000_000
_MAX_BAKE_BYTES = 256 * 2**20  # unpacked: a triangle takes 41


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
            with zipfile.ZipFile(path) as archive:
                check_archive(archive, _MAX_BAKE_BYTES)
                facts = json.loads(str(_read_array(archive, "facts")))
                if facts["format_version"] > FORMAT_VERSION:
                    raise InputError(f"The bake {path} comes from a newer anna.", "Upgrade anna.")
                arrays: dict[str, Any] = {name: _read_array(archive, name) for name in _ARRAYS}
            _check_arrays(arrays)
            return cls(**arrays, **dict(_Facts.model_validate(facts)))
        except InputError:
            raise
        except Exception as error:  # damage surfaces as many kinds of error, from zipfile, zlib and json
            reason = str(error).partition("\n")[0]
            raise InputError(f"The bake {path} cannot be read: {reason}", "Delete it.") from error


class _Facts(BaseModel, allow_inf_nan=False):
    tick_rate: int = Field(ge=1, lt=2**31)
    engine: str
    player: Player | None
    marker_names: tuple[str, ...] = ()
    removed: tuple[str, ...]
    unfaithful: tuple[str, ...]


# The type of each, and the shape of one of its rows.
_ARRAYS = {
    "triangles": (np.float32, (3, 3)),
    "layers": (np.uint32, ()),
    "surfaces": (np.uint8, ()),
    "spawns": (np.float32, (3,)),
    "targets": (np.float32, (3,)),
}


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """`np.load` would first allocate whatever the header declares."""
    file = io.BytesIO(read_member(archive, f"{name}.npy"))
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    order: Literal["C", "F"] = "F" if is_fortran else "C"
    return np.frombuffer(file.getbuffer(), dtype, offset=file.tell()).reshape(shape, order=order)


def _check_arrays(arrays: dict[str, np.ndarray]) -> None:
    for name, (dtype, row) in _ARRAYS.items():
        array = arrays[name]
        if array.dtype != dtype or array.shape != (len(array), *row):
            raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}.")
    triangles = arrays["triangles"]
    if not len(triangles) == len(arrays["layers"]) == len(arrays["surfaces"]) <= MAX_TRIANGLES:
        raise ValueError("its triangles are too many, or are not as many as their layers and surfaces.")
    if not np.isfinite(triangles).all():
        raise ValueError("its triangles are not finite.")
