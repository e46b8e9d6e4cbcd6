"""Classifying each collider as static scenery, an `Actor`, or something that anna cannot simulate."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from anna.godot.baking.watching import History, Sighting, Watch
from anna.nav.levels.actors import Actor, Kind

_AREA_TRAVEL = 1.0  # metres; a coin bobs by less
_SAME_PATH = 0.25  # metres; a platform this near its track in a second load differs only in phase
_MAX_LATE_ACTORS = 8
_NO_MOTION = np.array([[0, 0, 0, 0, 0, 0, 1]], np.float32)


class Verdicts:
    """Classifies the colliders of a finished `Watch`. Colliders are named by their node paths."""

    def __init__(self, watch: Watch) -> None:
        self._histories = watch.histories
        self._arrivals = watch.arrivals
        bodies = {path for path, history in watch.histories.items() if history.is_loose}
        self.loose = {path for path in watch.histories if path in bodies or _hangs_under(path, bodies)}
        self.areas = {path for path, history in watch.histories.items() if history.first.role == "area"}
        # The colliders that anna must simulate. A physics-driven hazard counts, unless it comes to rest.
        self._scenery = {
            path: history
            for path, history in watch.histories.items()
            if path not in self.areas
            and (path not in self.loose or (history.first.hazard and not history.is_at_rest))
        }
        self.moved = {path for path, history in watch.histories.items() if history.has_moved}

    def actor(self, path: str, centre: np.ndarray, belt: np.ndarray) -> Actor | None:
        """Return the collider as an `Actor`, or None for scenery. `belt` is its conveyor velocity."""
        history = self._histories[path]
        pose = history.first.pose
        traits: dict[str, Any]
        if path in self.areas:
            traits = {"kind": Kind.AREA} | ({"track": _NO_MOTION} if _travels(history, centre) else {})
        elif path in self.loose and history.is_at_rest:
            traits, pose = {"kind": Kind.FURNITURE}, history.poses[-1]
        elif path in self.loose and path not in self._scenery:
            traits = {"kind": Kind.PASSER_BY}
        elif history.track is not None:
            traits = {"kind": Kind.PLATFORM, "track": history.track}
        elif belt.any() and path not in self.moved:
            traits = {
                "kind": Kind.CONVEYOR,
                "vector": tuple(belt[0].tolist()),
                "spin": tuple(belt[1].tolist()),
            }
        else:
            return None
        x, y, z, origin = map(tuple, pose.tolist())
        return Actor(name=path, pose=(x, y, z, origin), **traits)

    def late_actors(self) -> list[Actor]:
        """Return actors for the first few rigid or character bodies that spawned after the level loaded."""
        paths = [path for path, each in self._arrivals.items() if _may_roam(each)]
        return [Actor(name=path, kind=Kind.PASSER_BY) for path in paths[:_MAX_LATE_ACTORS]]

    def idle(self) -> set[str]:
        """The paths of movable bodies that never moved."""
        return {p for p, h in self._scenery.items() if h.first.role != "fixed" and p not in self.moved}

    def flaws(self, other_load: Mapping[str, Sighting]) -> dict[str, set[str]]:
        """Return the paths of the colliders that anna cannot simulate, grouped by the reason."""
        return {
            "colliders that move or change": {
                path
                for path, history in self._scenery.items()
                if history.has_changed or (path in self.moved and history.track is None)
            },
            "colliders that appear": self._scenery_among(self._arrivals),
            "colliders that vanish": {path for path, each in self._scenery.items() if each.has_vanished},
            "colliders that differ between two loads": self._differences(other_load),
        }

    def _scenery_among(self, sightings: Mapping[str, Sighting]) -> set[str]:
        """Return the paths in `sightings` that are hazards, or neither areas nor freely moving bodies."""
        bodies = self.loose | {path for path, each in sightings.items() if _may_roam(each)}
        return {
            path
            for path, each in sightings.items()
            if each.hazard or not (each.role == "area" or path in bodies or _hangs_under(path, bodies))
        }

    def _differences(self, other_load: Mapping[str, Sighting]) -> set[str]:
        """Return the scenery that differs in a second load of the level, compared by shape and pose."""
        ours = {path: _content(history.first) for path, history in self._histories.items()}
        theirs = {path: _content(each) for path, each in other_load.items()}
        for path in ours.keys() & theirs.keys():
            if _is_on_track(self._histories[path], other_load[path]):
                theirs[path] = ours[path]
        missing = _unmatched(ours, theirs) & self._scenery.keys()
        return missing | (_unmatched(theirs, ours) & self._scenery_among(other_load))


def _may_roam(sighting: Sighting) -> bool:
    return sighting.role in ("loose", "kinematic")


def _hangs_under(path: str, bodies: set[str]) -> bool:
    return bool(bodies) and any(str(parent) in bodies for parent in PurePosixPath(path).parents)


def _travels(history: History, centre: np.ndarray) -> bool:
    poses = history.poses
    within = (centre - poses[0, 3]) @ np.linalg.pinv(poses[0, :3])
    return not np.linalg.norm(np.ptp(within @ poses[:, :3] + poses[:, 3], axis=0)) <= _AREA_TRAVEL


def _is_on_track(history: History, other: Sighting) -> bool:
    if history.track is None or other.form != history.first.form:
        return False
    origins = Rotation.from_quat(history.track[:, 3:]).apply(history.first.pose[3]) + history.track[:, :3]
    return bool(np.linalg.norm(origins - other.pose[3], axis=1).min() < _SAME_PATH)


def _content(sighting: Sighting) -> tuple[int, bytes]:
    return sighting.form, sighting.pose.tobytes()


def _unmatched(contents: Mapping[str, Any], others: Mapping[str, Any]) -> set[str]:
    surplus = Counter(contents.values()) - Counter(others.values())
    return {path for path, content in contents.items() if content in surplus}
