"""Fitting the settings of the pilot (anna's stock character) to the measured motion of a player."""

import math
from collections.abc import Callable

import numpy as np

from anna.nav.episodes.units import LENGTHS, in_own_units
from anna.nav.levels.view import IN_3D, View
from anna.nav.settings import PilotSettings

_SAME = 0.03  # distances that differ by less than this share count as equal


def jump_height(apex: float, gravity: float, tick_rate: int) -> float:
    """Return the `jump_height` setting that makes anna's character rise by `apex` metres."""
    return launch_speed(apex, gravity, tick_rate) ** 2 / (2 * gravity)


def launch_speed(apex: float, gravity: float, tick_rate: int) -> float:
    """Return the take-off speed that reaches height `apex`, allowing for gravity in the first tick."""
    return math.sqrt(2 * gravity * apex) + gravity / tick_rate / 2


def flight_ticks(heights: np.ndarray) -> float:
    """Return a jump's duration in fractional ticks, given its height at each tick in the air."""
    last_drop = heights[-2] - heights[-1] if len(heights) > 1 else 0.0
    return len(heights) + (min(float(heights[-1] / last_drop), 2.0) if last_drop > 0 else 1.0)


def accelerations(
    on_floor: np.ndarray, in_air: np.ndarray, top_speed: float, tick_rate: int
) -> dict[str, float]:
    """Fit `acceleration` and `air_control` to the per-tick distances of two starts from rest."""
    at_once = top_speed * tick_rate
    floor = _acceleration(on_floor, top_speed, tick_rate)
    ticks = min(len(on_floor), len(in_air))
    if not (ticks and floor) or math.isclose(in_air[ticks - 1], on_floor[ticks - 1], rel_tol=_SAME):
        return {"acceleration": floor if floor < at_once / 2 else 0.0, "air_control": 1.0}
    return {"acceleration": floor, "air_control": _acceleration(in_air, top_speed, tick_rate) / floor}


def coasting_speed(distance: float, ticks: int, braking: float, tick_rate: int) -> float:
    """Return the initial speed that covers `distance` in `ticks` while decelerating at `braking`."""
    lost = np.arange(1, ticks + 1) * braking / tick_rate
    most = distance * tick_rate + lost[0]
    return _solve(lambda speed: np.maximum(speed - lost, 0).sum() / tick_rate, distance, most)


def within_limits(measures: dict[str, float], view: View = IN_3D) -> dict[str, float]:
    """Turn measures in metres into settings: within the pilot's limits, in the view's unit, and rounded."""
    limited = {}
    for name, value in measures.items():
        limits = PilotSettings.model_fields[name].metadata
        least = max(getattr(limit, "ge", 0) for limit in limits)
        most = min(getattr(limit, "le", LENGTHS.get(name, math.inf)) for limit in limits)
        limited[name] = min(max(value, least), most)
    own = in_own_units(limited, view)
    return {name: value if isinstance(value, int) else float(f"{value:.3g}") for name, value in own.items()}


def _acceleration(distances: np.ndarray, top_speed: float, tick_rate: int) -> float:
    seconds = np.arange(1, len(distances) + 1) / tick_rate

    def covered(acceleration: float) -> float:
        return np.minimum(acceleration * seconds, top_speed).sum() / tick_rate

    return _solve(covered, distances[-1], top_speed * tick_rate) if distances[-1] > 0.01 else 0.0


def _solve(rising: Callable[[float], float], wanted: float, most: float) -> float:
    least = 0.0
    for _ in range(40):
        middle = (least + most) / 2
        least, most = (middle, most) if rising(middle) < wanted else (least, middle)
    return float(most)
