"""Random bodies, over the range of the players that anna measures."""

import math

import numpy as np

from anna.nav.settings import PilotSettings


def spread(random: np.random.Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return low * (high / low) ** random.random()


def random_pilot(random: np.random.Generator) -> PilotSettings:
    speed = spread(random, 2.5, 10) if random.random() < 0.8 else spread(random, 10, 18)
    # A very fast player takes long to get up to speed, as a pushed rigid body does.
    seconds = spread(random, 0.6, 2.8) if speed > 10 else spread(random, 0.1, 1.8)
    is_instant = random.random() < (0.1 if speed > 10 else 0.25)
    height, jump = random.uniform(0.8, 2.2), spread(random, 0.7, 4)
    measures = {
        "radius": random.uniform(0.25, min(0.6, 0.45 * height)),
        "height": height,
        "sprint_speed": speed,
        "walk_speed": speed * (1 if random.random() < 0.65 else random.uniform(0.5, 0.7)),
        "jump_height": jump,
        "gravity": 8 * jump / random.uniform(0.45, 1.25) ** 2,  # from the seconds of a jump
        "step_height": random.uniform(0.07, 0.4),
        "acceleration": 0 if is_instant else speed / seconds,
        "air_control": 1 if random.random() < 0.6 else spread(random, 0.15, 1),
        "air_jumps": random.choice(3, p=(0.72, 0.22, 0.06)),
    }
    measures["gravity"] = min(max(measures["gravity"], 8), 45)
    return PilotSettings.model_validate({name: round(float(value), 2) for name, value in measures.items()})


def random_pilot_2d(random: np.random.Generator) -> PilotSettings:
    """Its greater side is about one metre, as that of a 2D player is by definition."""
    speed, jump = spread(random, 3, 17), spread(random, 1.3, 5)
    height = 1 if random.random() < 0.75 else random.uniform(0.5, 1)
    measures = {
        "radius": random.uniform(0.2, 0.5) if height == 1 else 0.5,
        "height": height,
        "sprint_speed": speed,
        "walk_speed": speed * (1 if random.random() < 0.8 else random.uniform(0.5, 0.7)),
        "jump_height": jump,
        "jump_cut": 1 if random.random() < 0.45 else random.uniform(0, 0.85),
        "gravity": 8 * jump / random.uniform(0.5, 1.15) ** 2,  # from the seconds of a jump
        "step_height": random.uniform(0.05, 0.2),
        "acceleration": 0 if random.random() < 0.3 else speed / spread(random, 0.08, 0.6),
        "air_control": 1 if random.random() < 0.6 else spread(random, 0.2, 1),
        "air_jumps": random.choice(3, p=(0.7, 0.26, 0.04)),
    }
    return PilotSettings.model_validate({name: round(float(value), 2) for name, value in measures.items()})


def rise_of(pilot: PilotSettings) -> float:
    return pilot.jump_height * (1 + pilot.air_jumps)


def range_of(pilot: PilotSettings, rise: float, run_up: float) -> float:
    """Estimate the widest gap that the pilot clears to a floor `rise` metres higher."""
    speed = pilot.sprint_speed
    if pilot.acceleration:
        speed = min(speed, math.sqrt(2 * pilot.acceleration * run_up))
    up = (1 + pilot.air_jumps) * math.sqrt(2 * pilot.jump_height / pilot.gravity)
    return speed * (up + math.sqrt(2 * max(rise_of(pilot) - rise, 0) / pilot.gravity))
