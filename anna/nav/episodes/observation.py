"""The observation of the layout `navigation`, whose agent learns one level by its coordinates."""

import numpy as np

from anna.nav.episodes.body import RAY_COUNT
from anna.nav.pilot import FALL_SPEED, GROUNDED, RAYS, YAW, X, Y, Z

# Positions are encoded as sines and cosines of world coordinates, so that an agent can learn a level's map.
# Unlike coordinates scaled to the level's bounds, they stay the same when the level is edited.
_OWN_WAVES = ((X, 128), (Z, 128), (X, 40), (Z, 40), (X, 16), (Z, 16), (Y, 16))  # (axis, wavelength)
_GOAL_WAVES = ((X, 128), (Z, 128), (X, 40), (Z, 40), (Y, 16))
_ANGLES = 2 + len(_OWN_WAVES) + len(_GOAL_WAVES)  # with the heading and the goal's bearing
_MEASURES = 6  # of the way to the goal, and of the pilot's motion

WIDTH = RAY_COUNT + 2 * _ANGLES + _MEASURES
PLATFORM = RAYS + RAY_COUNT  # the first column of platform sensor data, in a level with platforms


def _frequencies(waves: tuple[tuple[int, int], ...]) -> tuple[np.ndarray, np.ndarray]:
    axes, lengths = np.array(waves).T
    return axes, (2 * np.pi / lengths).astype(np.float32)[:, None]


_OWN_AXES, _OWN_RATES = _frequencies(_OWN_WAVES)
_GOAL_AXES, _GOAL_RATES = _frequencies(_GOAL_WAVES)


def bearing(senses: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Return the angle to each goal in radians to the left of forward, not wrapped to one turn."""
    return np.arctan2(senses[:, X] - goals[:, X], senses[:, Z] - goals[:, Z]) - senses[:, YAW]


def observe(senses: np.ndarray, goals: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Build each agent's observation from its sensors and goal. `velocity` is divided by sprint speed."""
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
    return np.ascontiguousarray(features.clip(-1, 1, out=features).T)
