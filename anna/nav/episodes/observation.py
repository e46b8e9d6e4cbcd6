"""What the agent sees. Nothing here comes from the path: a shipped game has no path to give."""

import numpy as np
from gymnasium import spaces

from anna.nav.episodes.body import RAY_COUNT
from anna.nav.episodes.layout import NAVIGATION, WITH_PLATFORMS, Layout
from anna.nav.pilot import FALL_SPEED, GROUNDED, PLATFORM_SENSES, RAYS, YAW, X, Y, Z

# Places are given as waves of world coordinates, which lets an agent learn a level's layout. Unlike
# coordinates scaled to the level's bounds, they stay the same when the level is edited.
_OWN_WAVES = ((X, 128), (Z, 128), (X, 40), (Z, 40), (X, 16), (Z, 16), (Y, 16))  # (axis, metres)
_GOAL_WAVES = ((X, 128), (Z, 128), (X, 40), (Z, 40), (Y, 16))
_ANGLES = 2 + len(_OWN_WAVES) + len(_GOAL_WAVES)  # with the heading and the goal's bearing
_MEASURES = 6  # of the way to the goal, and of the pilot's motion

WIDTH = RAY_COUNT + 2 * _ANGLES + _MEASURES
PLATFORM = RAYS + RAY_COUNT  # the first of the platform's senses, in a level that has any
# A platform takes the place of the pilot's two longest waves, which follow from the goal's position.
_PLATFORM_FEATURES = [RAY_COUNT + offset for offset in (2, 3, _ANGLES + 2, _ANGLES + 3)]


def _frequencies(waves: tuple[tuple[int, int], ...]) -> tuple[np.ndarray, np.ndarray]:
    axes, lengths = np.array(waves).T
    return axes, (2 * np.pi / lengths).astype(np.float32)[:, None]


_OWN_AXES, _OWN_RATES = _frequencies(_OWN_WAVES)
_GOAL_AXES, _GOAL_RATES = _frequencies(_GOAL_WAVES)


def observation_space() -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (WIDTH,), np.float32)


def bearing(senses: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Radians to the left of forward, give or take whole turns."""
    return np.arctan2(senses[:, X] - goals[:, X], senses[:, Z] - goals[:, Z]) - senses[:, YAW]


def observe(
    senses: np.ndarray, goals: np.ndarray, velocity: np.ndarray, layout: Layout = NAVIGATION
) -> np.ndarray:
    """An observation for each pilot. `velocity` is the pilot's real one, as a share of its sprint speed."""
    own, goal = senses.T, goals.T
    features = np.empty((WIDTH, len(senses)), np.float32)
    sines, cosines = features[RAY_COUNT:-_MEASURES].reshape(2, _ANGLES, -1)
    waves = own[_OWN_AXES] * _OWN_RATES, goal[_GOAL_AXES] * _GOAL_RATES
    angles = np.concatenate((bearing(senses, goals)[None], own[None, YAW], *waves))
    np.sin(angles, out=sines)
    np.cos(angles, out=cosines)
    sin_yaw, cos_yaw = sines[1], cosines[1]
    to_goal = goal - own[:3]
    features[:RAY_COUNT] = 2 * own[RAYS:PLATFORM] - 1
    features[-_MEASURES:] = (
        2 * np.tanh(np.hypot(to_goal[X], to_goal[Z]) / 20) - 1,
        to_goal[Y] / 4,
        -sin_yaw * velocity[:, X] - cos_yaw * velocity[:, Z],
        cos_yaw * velocity[:, X] - sin_yaw * velocity[:, Z],
        own[FALL_SPEED] / -10,
        np.where(own[GROUNDED] < 0, 0, 2 * own[GROUNDED] - 1),
    )
    if layout == WITH_PLATFORMS:
        x, y, z, pace = own[PLATFORM:] if len(own) > PLATFORM else np.zeros_like(own[:PLATFORM_SENSES])
        way = np.array([-sin_yaw * x - cos_yaw * z, cos_yaw * x - sin_yaw * z, y])
        features[_PLATFORM_FEATURES] = (*np.tanh(way / 4), pace)
    return np.ascontiguousarray(features.clip(-1, 1, out=features).T)
