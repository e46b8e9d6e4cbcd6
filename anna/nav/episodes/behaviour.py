"""Behaviour metrics: an agent's wall contact, speed and aim, and the score that combines them."""

from collections.abc import Mapping

import numpy as np

from anna.core.scene import Episodes

WALL_DISTANCE = 0.8  # metres from the agent's middle that count as touching
ALIGNED = 0.10  # the largest bearing that counts as facing the goal, as a share of a half turn
_NOTICEABLE_TURN = 0.01
_SHARES = ("wall", "speed", "distance", "aligned", "turn", "improving", "worsening", "forward", "pace")


class BehaviourMetrics:
    """Running behaviour metrics for each agent's episode. Array arguments have an entry per agent."""

    def __init__(self, rows: int, pixels: float = 1.0) -> None:
        self._pixels = pixels  # to a metre; lengths are reported in the game's own unit
        self._sums = np.zeros((len(_SHARES), rows))
        self._steps = np.zeros(rows)
        self._nearest = np.zeros(rows)
        self._bearing = np.zeros(rows)

    def begin(self, rows: np.ndarray, bearing: np.ndarray) -> None:
        """Reset the metrics of the agents with indices `rows`. `bearing` covers only those agents."""
        self._sums[:, rows] = self._steps[rows] = 0
        self._nearest[rows] = np.inf
        self._bearing[rows] = np.abs(bearing)

    def add(
        self,
        *,
        wall: np.ndarray,  # metres to the nearest wall
        speed: np.ndarray,  # metres a second over the ground
        distance: np.ndarray,  # metres to the goal, in a straight line
        bearing: np.ndarray,  # of the goal, from -1 to 1
        forward: np.ndarray,  # whether the action was to go straight ahead
    ) -> dict[str, np.ndarray]:
        bearing = np.abs(bearing)
        gain, self._bearing = self._bearing - bearing, bearing
        turns = np.abs(gain), gain > _NOTICEABLE_TURN, gain < -_NOTICEABLE_TURN
        pace, speed, distance = speed, self._pixels * speed, self._pixels * distance
        self._sums += (wall < WALL_DISTANCE, speed, distance, bearing < ALIGNED, *turns, forward, pace)
        self._steps += 1
        self._nearest = np.minimum(self._nearest, distance)
        means = {f"_{name}": mean for name, mean in zip(_SHARES, self._sums / self._steps, strict=True)}
        return means | {"_nearest": self._nearest.copy()}


def summarise(episodes: Episodes, common: Mapping[str, float]) -> dict[str, float]:
    mean = {
        name: float(np.average(episodes.metrics[f"_{name}"], weights=episodes.lengths)) for name in _SHARES
    }
    improve_ratio = mean["improving"] / max(mean["improving"] + mean["worsening"], 1 / episodes.lengths.sum())
    commonest = common.get("max_action_fraction", 0.0)
    direction_score = (
        0.45 * improve_ratio
        + 0.25 * mean["aligned"]
        + 0.20 * (1 - commonest)
        + 0.10 * min(1, mean["turn"] / 0.03)
    )
    speed_score = min(1.0, mean["pace"] / 7)
    return {
        "wall_touch_ratio": mean["wall"],
        "wall_clear_ratio": 1 - mean["wall"],
        "avg_speed": mean["speed"],
        "speed_score": speed_score,
        "avg_target_dist": mean["distance"],
        "min_target_dist": float(episodes.metrics["_nearest"].min()),
        "aligned_ratio": mean["aligned"],
        "turn_activity": mean["turn"],
        "improve_ratio": float(improve_ratio),
        "forward_fraction": mean["forward"],
        "direction_score": float(direction_score),
        "collapse_forward": float(mean["forward"] > 0.92 and commonest > 0.88 and improve_ratio < 0.52),
        "score": float(common["score"] + (1 - mean["wall"]) + 0.9 * direction_score + 0.35 * speed_score),
    }
