"""The geometry and motion of a level's moving platforms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from anna.nav.level import Level
from anna.nav.levels.actors import Actor, Kind
from anna.nav.levels.view import View
from anna.nav.pilot import UP, X, Y, Z

_LEAST_UPWARD = 0.7  # a face can be a platform's top if its normal's y is above this
_OVER = np.radians(60)
_BAND = 0.25  # metres of height within which faces form one deck, a surface to stand on


@dataclass(frozen=True, eq=False)
class Platform:
    actor: Actor
    faces: np.ndarray  # the numbers of its triangles in the level
    triangles: np.ndarray
    view: View

    @cached_property
    def is_wheel(self) -> bool:
        """Whether it turns over in a side view, so that no one part of it is its top."""
        return self.view.is_side and bool(
            Rotation.from_quat(self.actor.track[:, 3:]).magnitude().max() > _OVER
        )

    @cached_property
    def rise(self) -> float:
        """How far above `top` a rider stands, which only on a wheel is more than 0."""
        if not self.is_wheel:
            return 0.0
        track = self.actor.track[:: 1 + len(self.actor.track) // 64]
        ups = Rotation.from_quat(track[:, 3:]).as_matrix()[:, Y]
        return float(((self.triangles.reshape(-1, 3) - self.top) @ ups.T).max(axis=0).min())

    @property
    def unevenness(self) -> float:
        """How far above or below `path` a rider may stand."""
        return self.half_widths.max() * self.is_wheel

    @cached_property
    def top(self) -> np.ndarray:
        """The centre of the surface that a rider stands on (in a cabin, the floor), at the starting pose."""
        if self.is_wheel:
            return np.array(self.actor.pose[3], float)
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
        """Where a rider is at each tick of the cycle."""
        track = self.actor.track
        return Rotation.from_quat(track[:, 3:]).apply(self.top) + track[:, :3] + UP * self.rise

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.triangles.reshape(-1, 3) - self.top, axis=1).max()) + abs(self.rise)

    @cached_property
    def half_widths(self) -> np.ndarray:
        """How far it reaches from `top`, along x and along z. From the side, only x counts."""
        if self.is_wheel:  # only the middle of it is level
            return np.linalg.norm((self.triangles - self.top)[..., [X, Y]], axis=2).max() * np.array([0.4, 1])
        return np.abs(self.triangles - self.top)[..., [X, X if self.view.is_side else Z]].max(axis=(0, 1))


def platforms_of(level: Level) -> list[Platform]:
    faces = {number: np.flatnonzero(level.owners == number) for number in level.numbers_of(Kind.PLATFORM)}
    return [Platform(level.actors[n], own, level.triangles[own], level.view) for n, own in faces.items()]
