"""A baked level: the collision triangles and markers copied out of Godot, usable without an engine."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import IntFlag
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field

from anna.core.errors import InputError, check_version
from anna.core.system.array_files import read_arrays
from anna.core.system.files import atomic_write
from anna.nav.levels.actors import TRACK_WIDTH, Actor, Kind, Vector
from anna.nav.levels.view import IN_3D, View

FORMAT_VERSION = 2
MAX_TRIANGLES = 5_000_000
FARTHEST = 1e6  # metres from the origin, where float32 is 6 cm coarse; triangles beyond are ignored
_MAX_BAKE_BYTES = 256 * 2**20  # unpacked, at 45 bytes a triangle


class Surface(IntFlag):
    SOLID = 1  # part of a closed volume, so its back is the inside
    TWO_SIDED = 2  # rays hit its back too
    HAZARD = 4  # touching it ends the episode; without a collision layer it stops nothing
    EDGE = 8  # in 2D, its first two corners are an edge of a shape: see levels/outlines.py
    ONE_WAY = 16  # in 2D, it stops only a body that lands on it
    PASSABLE = 32  # the rest of a one-way shape, which stops only rays
    ENDLESS = 64  # in 2D, part of a world boundary, which is baked only so far


@dataclass(frozen=True)
class Player:
    """The position and size of the level's own player, which anna replaces with its stock character."""

    feet: tuple[float, float, float]
    radius: float
    height: float
    collision_mask: int


@dataclass(frozen=True)
class Node:
    """A node of the level, which `--target` can name."""

    path: str
    position: Vector
    is_collider: bool  # a body or an area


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
    unfaithful: tuple[str, ...] = ()  # where the bake differs from the real level, such as a moving door
    actors: tuple[Actor, ...] = ()
    # (n,) int32: the number of each triangle's actor, or -1. Empty if there are no actors.
    owners: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    not_imitated: tuple[str, ...] = ()  # what the real player triggers and the pilot cannot, such as a door
    movement: Mapping[str, float] = field(default_factory=dict)  # the player's measured settings; px in 2D
    unmeasured: str = ""  # why the player's `movement` could not be measured
    kill_height: float | None = None  # the game respawns a player whose feet fall below this height
    nodes: tuple[Node, ...] = ()
    view: View = IN_3D

    def stops(self, collision_mask: int) -> np.ndarray:
        """Return a mask of the triangles that collide with a body that has this collision mask."""
        return (self.layers & np.uint32(collision_mask)) != 0

    def scenery(self, collision_mask: int) -> np.ndarray:
        """Return a mask of the static triangles that collide with a body that has this collision mask."""
        return self.stops(collision_mask) & ~self.owned_by(Kind.PLATFORM, Kind.PASSER_BY) & self._in_range

    def hazards(self) -> np.ndarray:
        return (((self.surfaces & Surface.HAZARD) != 0) | self.owned_by(Kind.KILL_ZONE)) & self._in_range

    @cached_property
    def _in_range(self) -> np.ndarray:
        return (np.abs(self.triangles) <= FARTHEST).all(axis=(1, 2))

    def frozen(self) -> Self:
        """Return the level with its triggers removed and its platforms fixed where they were baked."""
        level = self.without(Kind.JUMP_PAD, Kind.TELEPORTER, Kind.KILL_ZONE, Kind.AREA)
        moving = ", ".join(self.actors[number].name for number in self.numbers_of(Kind.PLATFORM))
        return replace(
            level,
            actors=(),
            owners=np.zeros(0, np.int32),
            movement={},
            kill_height=None,
            unfaithful=(*self.unfaithful, f"colliders that move: {moving}") if moving else self.unfaithful,
        )

    def numbers_of(self, *kinds: Kind) -> list[int]:
        return [number for number, actor in enumerate(self.actors) if actor.kind in kinds]

    def owned_by(self, *kinds: Kind) -> np.ndarray:
        if not self.actors:
            return np.zeros(len(self.triangles), bool)
        return np.isin(self.owners, self.numbers_of(*kinds))

    def without(self, *kinds: Kind) -> Self:
        if not self.numbers_of(*kinds):
            return self
        kept = ~self.owned_by(*kinds)
        stays = np.array([actor.kind not in kinds for actor in self.actors])
        renumbered = np.append(np.cumsum(stays) - 1, -1).astype(np.int32)
        return replace(
            self,
            triangles=self.triangles[kept],
            layers=self.layers[kept],
            surfaces=self.surfaces[kept],
            actors=tuple(actor for actor in self.actors if actor.kind not in kinds),
            owners=renumbered[self.owners[kept]] if stays.any() else np.zeros(0, np.int32),
        )

    def digest(self) -> str:
        """Return a hash of the level's geometry and of its actors' motions and effects."""
        arrays = (self.triangles, self.layers, self.surfaces, self.owners, *(a.track for a in self.actors))
        effects = "".join(f"{a.kind}{[*map(float, a.vector + a.spin)]}" for a in self.actors)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays) + effects.encode()).hexdigest()

    def save(self, path: Path) -> None:
        facts = {
            "format_version": FORMAT_VERSION,
            "tick_rate": self.tick_rate,
            "engine": self.engine,
            "player": self.player and asdict(self.player),
            "marker_names": self.marker_names,
            "removed": self.removed,
            "unfaithful": self.unfaithful,
            "actors": [vars(actor) | {"track": len(actor.track)} for actor in self.actors],
            "not_imitated": self.not_imitated,
            "movement": dict(self.movement),
            "unmeasured": self.unmeasured,
            "kill_height": self.kill_height,
            "nodes": [vars(node) for node in self.nodes],
            "view": asdict(self.view),
        }
        tracks = np.concatenate([_NO_TRACKS, *(actor.track for actor in self.actors)], dtype=np.float32)
        arrays: dict[str, Any] = {n: tracks if n == "tracks" else getattr(self, n) for n in _ARRAYS}
        with atomic_write(path) as file:
            np.savez_compressed(file, facts=json.dumps(facts), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = read_arrays(path, _MAX_BAKE_BYTES)
            facts = json.loads(str(stored["facts"]))
            check_version(f"The bake {path}", facts["format_version"], FORMAT_VERSION)
            if facts["format_version"] == 1:
                stored |= _LACKING_IN_VERSION_1
            arrays: dict[str, Any] = {
                name: stored.checked(name, dtype, None, *row) for name, (dtype, row) in _ARRAYS.items()
            }
            known = _Facts.model_validate(facts)
            _check_arrays(arrays, known)
            arrays["actors"] = _with_tracks(known.actors, arrays.pop("tracks"))
            return cls(**(dict(known) | arrays))
        except InputError:
            raise
        except Exception as error:  # damage surfaces as many kinds of error, from json and pydantic
            reason = str(error).partition("\n")[0]
            raise InputError(f"The bake {path} cannot be read: {reason}", "Delete it.") from error


class _StoredActor(BaseModel, allow_inf_nan=False):
    name: str
    kind: Kind
    pose: tuple[Vector, Vector, Vector, Vector]
    vector: Vector
    spin: Vector
    track: int = Field(ge=0)  # its row count in the array `tracks`, after the previous actor's rows


class _Facts(BaseModel, allow_inf_nan=False):
    tick_rate: int = Field(ge=1, lt=2**31)
    engine: str
    player: Player | None
    marker_names: tuple[str, ...] = ()
    removed: tuple[str, ...]
    unfaithful: tuple[str, ...]
    actors: tuple[_StoredActor, ...] = ()
    not_imitated: tuple[str, ...] = ()
    movement: dict[str, float] = {}
    unmeasured: str = ""
    kill_height: float | None = None
    nodes: tuple[Node, ...] = ()
    view: View = IN_3D


# The dtype of each stored array, and the shape of its rows.
_ARRAYS = {
    "triangles": (np.float32, (3, 3)),
    "layers": (np.uint32, ()),
    "surfaces": (np.uint8, ()),
    "spawns": (np.float32, (3,)),
    "targets": (np.float32, (3,)),
    "owners": (np.int32, ()),
    "tracks": (np.float32, (TRACK_WIDTH,)),
}
_NO_TRACKS = np.zeros((0, TRACK_WIDTH), np.float32)
_LACKING_IN_VERSION_1 = {"owners": np.zeros(0, np.int32), "tracks": _NO_TRACKS}


def _with_tracks(stored: tuple[_StoredActor, ...], tracks: np.ndarray) -> tuple[Actor, ...]:
    own = np.split(tracks, np.cumsum([each.track for each in stored], dtype=int))
    return tuple(
        Actor(**each.model_dump(exclude={"track"}), track=track)
        for each, track in zip(stored, own, strict=False)
    )


def _check_arrays(arrays: dict[str, np.ndarray], facts: _Facts) -> None:
    if not facts.view.pixels > 0:
        raise ValueError("its scale is not above 0.")
    triangles = arrays["triangles"]
    if not len(triangles) == len(arrays["layers"]) == len(arrays["surfaces"]) <= MAX_TRIANGLES:
        raise ValueError("its triangles are too many, or are not as many as their layers and surfaces.")
    owners, tracks, actors = arrays["owners"], arrays["tracks"], facts.actors
    if len(owners) != len(triangles) * bool(actors) or not ((owners >= -1) & (owners < len(actors))).all():
        raise ValueError("its triangles belong to actors that it does not have.")
    platforms = [number for number, actor in enumerate(actors) if actor.kind is Kind.PLATFORM]
    if not np.isin(platforms, owners).all():
        raise ValueError("one of its platforms has no triangles.")
    is_whole = all(actors[number].track for number in platforms)
    if not (is_whole and len(tracks) == sum(actor.track for actor in actors)):
        raise ValueError("the tracks of its platforms are incomplete.")
    if not np.linalg.norm(tracks[:, 3:], axis=1).all():
        raise ValueError("a track has a rotation of zero length.")
