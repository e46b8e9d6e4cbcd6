"""Checking a bake (the geometry copied out of Godot) by casting the same rays on it and in the engine."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from anna.godot.baking.rays import RayCaster
from anna.godot.baking.shapes import face_normals
from anna.godot.bridge.game import Game
from anna.nav.levels.view import View

_RAYS = 1000  # per direction: down from the sky, down from just above a surface, and sideways
_EYE_HEIGHT = 0.9  # metres, as are all lengths here
_DROP = 2.3
_SKY = 50.0
_SIDEWAYS_REACH = 30.0
_BORDER = 10.0  # the margin around the baked geometry in which rays look for missed colliders
_TOLERANCE = 0.2  # allowed gap along a surface's normal; engines round edges and add margins
_TOLERANCE_BY_SIZE = 0.002  # of a triangle's extent, as the engines' rays lose accuracy on huge shapes
_SPREAD = 0.15  # between a mismatched ray and the parallel rays that must confirm it
_MOST_SUSPECTS = 400
_LEAST_RAYS = 2  # a collider is reported only if this many rays disagree on it


@dataclass(frozen=True)
class Mismatch:
    point: tuple[float, ...]  # the nearer of the two hits
    name: str  # of the collider there
    other_name: str  # of the collider at the farther hit, or "" if there is none


class CrossCheck:
    """Compares ray casts on the baked triangles and in Godot, before the game advances another tick."""

    def __init__(self, game: Game, triangles: np.ndarray, two_sided: np.ndarray, names: np.ndarray) -> None:
        """Prepare to cast rays on `triangles`. `names` holds the node path of each triangle's collider."""
        self._game, self._triangles, self._names = game, triangles, names
        self._caster = RayCaster(triangles, two_sided)
        self._random = np.random.default_rng(0)

    def mismatches(self, landmarks: np.ndarray) -> list[Mismatch]:
        """Return the rays that disagree. Rays aim at triangles and at random points around `landmarks`."""
        if self._game.view.is_2d:
            rays = self._rays_in_plane(landmarks)
            found = self._compare(rays)[1]
        else:
            down = self._downward_rays(landmarks)
            landings, found = self._compare(down)
            across = self._sideways_rays(landings)
            found += self._compare(across)[1]
            rays = np.concatenate([down, across])
        suspects = self._random.permutation(np.flatnonzero([bool(each) for each in found]))[:_MOST_SUSPECTS]
        # A ray that grazes an edge may hit only in the bake or only in Godot. Parallel rays rule that out.
        _, beside = self._compare(_neighbours(rays[suspects], self._game.view).reshape(-1, 2, 3))
        is_confirmed = np.array([bool(each) for each in beside], bool).reshape(-1, 4).all(axis=1)
        return [each for index in np.sort(suspects[is_confirmed]) if (each := found[index])]

    def _rays_in_plane(self, landmarks: np.ndarray) -> np.ndarray:
        """Rays at a 2D level's edges from just outside them, and rays from anywhere in any direction."""
        chosen = self._triangles[self._random.integers(len(self._triangles), size=_RAYS)]
        spots = (self._random.dirichlet(np.ones(3), _RAYS)[..., None] * chosen).sum(axis=1)
        normals = face_normals(chosen)
        normals *= _EYE_HEIGHT / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        starts = self._random.uniform(landmarks.min(0) - _BORDER, landmarks.max(0) + _BORDER, (2 * _RAYS, 3))
        ends = starts + self._random.uniform(-_SIDEWAYS_REACH, _SIDEWAYS_REACH, starts.shape)
        rays = np.stack([np.vstack((spots + normals, starts)), np.vstack((spots - normals, ends))], axis=1)
        return rays * np.isin(range(3), self._game.view.axes)

    def _downward_rays(self, landmarks: np.ndarray) -> np.ndarray:
        chosen = self._triangles[self._random.integers(len(self._triangles), size=_RAYS)]
        spots = (self._random.dirichlet(np.ones(3), _RAYS)[..., None] * chosen).sum(axis=1)
        low, high = landmarks.min(axis=0) - _BORDER, landmarks.max(axis=0) + _BORDER
        sky = self._random.uniform(low, high, (_RAYS, 3))
        starts = np.concatenate([spots + np.array([0, _DROP, 0]), sky])
        starts[_RAYS:, 1] = high[1] + _SKY
        ends = starts - [0, 2 * _DROP, 0]
        ends[_RAYS:, 1] = low[1] - _SKY
        return np.stack([starts, ends], axis=1)

    def _sideways_rays(self, landings: np.ndarray) -> np.ndarray:
        starts = landings + np.array([0, _EYE_HEIGHT, 0])
        angles = self._random.uniform(0, 2 * np.pi, len(starts))
        reaches = _SIDEWAYS_REACH * np.c_[np.cos(angles), np.zeros(len(starts)), np.sin(angles)]
        return np.stack([starts, starts + reaches], axis=1)

    def _compare(self, rays: np.ndarray) -> tuple[np.ndarray, list[Mismatch | None]]:
        """Cast the rays on the bake and in Godot. Return Godot's hit points, and each ray's mismatch."""
        rays = rays.round(3)
        self._game.send_message({"ask": "rays", "rays": rays.reshape(-1, 6).tolist()})
        starts, reaches = rays[:, 0], rays[:, 1] - rays[:, 0]
        shares, faces = self._caster.cast(starts, rays[:, 1])
        ours = starts + shares[:, None] * reaches
        names = self._game.receive_message()["names"]
        hits = np.nan_to_num(self._game.receive_numbers(6 * len(rays)).reshape(-1, 2, 3)).astype(float)
        theirs, their_normals = hits[:, 0], hits[:, 1]

        triangles = self._triangles[faces].astype(float)
        normals = face_normals(triangles)
        their_distances = np.linalg.norm(theirs - starts, axis=1)
        our_distances = np.linalg.norm(ours - starts, axis=1)
        is_ours_nearer = (faces >= 0) & (our_distances < their_distances)
        normals = np.where(is_ours_nearer[:, None], normals, their_normals)
        gaps = abs(((ours - theirs) * normals).sum(axis=1)) / np.linalg.norm(normals, axis=1).clip(1e-30)
        sizes = np.where(faces >= 0, np.ptp(triangles, axis=1).max(axis=1), 0)
        tolerances = _TOLERANCE + _TOLERANCE_BY_SIZE * sizes
        # A ray that begins on a surface, or inside a shape, may hit at once or not at all.
        differs = (gaps > tolerances) & (np.minimum(our_distances, their_distances) > tolerances)

        found: list[Mismatch | None] = [None] * len(rays)
        for index in np.flatnonzero(differs):
            our_name, their_name = self._names[faces[index]] if faces[index] >= 0 else "", names[index]
            if their_name is not None:  # None stands for a soft body, or a 2D ray from inside a shape
                found[index] = (
                    Mismatch(tuple(ours[index]), our_name, their_name)
                    if is_ours_nearer[index]
                    else Mismatch(tuple(theirs[index]), their_name, our_name)
                )
        return theirs[np.array([bool(name) for name in names], bool)], found


def places(mismatches: list[Mismatch], excused: set[str], view: View) -> set[str]:
    """Describe each collider with repeated mismatches as "path at (x, y, z)", unless it is `excused`."""
    points = defaultdict(list)
    for each in mismatches:
        if each.name not in excused and each.other_name not in excused:
            points[each.name].append(each.point)
    return {
        f"{name} at ({', '.join(str(round(number)) for number in view.shown(np.array(own[0])))})"
        for name, own in points.items()
        if len(own) >= _LEAST_RAYS
    }


def _neighbours(rays: np.ndarray, view: View) -> np.ndarray:
    directions = rays[:, 1] - rays[:, 0]
    first = np.cross(directions, [0.6, 0.5, 0.3])
    second = np.cross(directions, first)
    if view.is_2d:
        first = second = np.cross(directions, ~np.isin(range(3), view.axes) * 1.0)
    offsets = np.stack([first, -first, second, -second], axis=1)
    offsets *= _SPREAD / np.linalg.norm(offsets, axis=-1, keepdims=True)
    return rays[:, None] + offsets[:, :, None]
