"""Actors: the things in a level that move or act, such as platforms, conveyors, triggers and loose bodies."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

Vector = tuple[float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
TRACK_WIDTH = 7  # a translation, then a quaternion as x, y, z, w
_NAMED = 3


class Kind(StrEnum):
    PLATFORM = "platform"  # repeats its `track`
    CONVEYOR = "conveyor"  # stands still, and carries a body at `vector` and `spin`
    JUMP_PAD = "jump pad"  # an area that gives a body the velocity `vector`
    TELEPORTER = "teleporter"  # an area that puts a body's feet at `vector`
    KILL_ZONE = "kill zone"  # an area that kills the player, or sends it back to its start
    AREA = "area"  # an area whose effect is not known yet; a finished bake has none
    FURNITURE = "furniture"  # a rigid body, baked where it came to rest
    PASSER_BY = "passer-by"  # a rigid body or character that keeps moving; anna does not simulate it


@dataclass(frozen=True, kw_only=True, eq=False)
class Actor:
    name: str  # its node's path from the level's root
    kind: Kind
    # The node's transform when its triangles were baked: the x, y and z axes, and the origin.
    pose: tuple[Vector, Vector, Vector, Vector] = ((1, 0, 0), (0, 1, 0), (0, 0, 1), ZERO)
    vector: Vector = ZERO
    spin: Vector = ZERO  # radians a second, around the origin
    # For each tick of one cycle, the rigid motion that takes the baked triangles to where they then are.
    # All the tracks of a level begin at the same tick.
    track: np.ndarray = field(default_factory=lambda: np.zeros((0, TRACK_WIDTH), np.float32))


def self_moving(actors: Iterable[Actor]) -> set[str]:
    """The paths of the colliders that change with no player near."""
    return {each.name for each in actors if each.kind in (Kind.PLATFORM, Kind.PASSER_BY, Kind.FURNITURE)}


def some_of(names: Iterable[str]) -> str:
    """List the first few names, as in "Crate, Crate2, Crate3 and 28 more"."""
    ordered = sorted(names)
    return ", ".join(ordered[:_NAMED]) + f" and {len(ordered) - _NAMED} more" * (len(ordered) > _NAMED)
