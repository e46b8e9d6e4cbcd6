"""The geometry and motion of a level's moving platforms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from anna.nav.level import Level
from anna.nav.levels.actors import Actor, Kind
from anna.nav.levels.view import View
from anna.nav.pilot import X, Y, Z

_LEAST_UPWARD = 0.7  # a face can be a platform's top if its normal's y is above this
_BAND = 0.25  # metres of height within which faces form one deck, a surface to stand on


@dataclass(frozen=True, eq=False)
class Platform:
    actor: Actor
    faces: np.ndarray  # the numbers of its triangles in the level
    triangles: np.ndarray
    view: View

    @cached_property
    def top(self) -> np.ndarray:
        """The centre of the surface that a rider stands on (in a cabin, the floor), at the starting pose."""
        corners = self.triangles.astype(float)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        areas *= normals[:, Y] > _LEAST_UPWARD * areas
        middles = corners.mean(axis=1)
        if not areas.any():
            return middles.mean(axis=0)
        bands = np.unique(np.round(middles[:, Y] / _BAND), return_inverse=True)[1]
        decks = np.bincount(bands, areas)
        return np.average(middles, axis=0, weights=areas * (bands == np.argmax(decks >= decks.max() / 2)))

    @property
    def own_top(self) -> np.ndarray:
        """The point `top` in the local coordinates of the platform's node."""
        pose = np.array(self.actor.pose)
        return (self.top - pose[3]) @ np.linalg.pinv(pose[:3])

    @cached_property
    def path(self) -> np.ndarray:
        """Where `top` is at each tick of the cycle."""
        track = self.actor.track
        return Rotation.from_quat(track[:, 3:]).apply(self.top) + track[:, :3]

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.triangles.reshape(-1, 3) - self.top, axis=1).max())

    @cached_property
    def half_widths(self) -> np.ndarray:
        """How far it reaches from `top`, along x and along z. From the side, only x counts."""
        return np.abs(self.triangles - self.top)[..., [X, X if self.view.is_side else Z]].max(axis=(0, 1))


def platforms_of(level: Level) -> list[Platform]:
    faces = {number: np.flatnonzero(level.owners == number) for number in level.numbers_of(Kind.PLATFORM)}
    return [Platform(level.actors[n], own, level.triangles[own], level.view) for n, own in faces.items()]
