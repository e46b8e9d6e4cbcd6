"""Generates a level from a number."""

import numpy as np

from anna.nav.generating.blueprint import Blueprint
from anna.nav.generating.bodies import random_pilot
from anna.nav.generating.grounds import add_rooms, add_terraces
from anna.nav.generating.islands import add_islands
from anna.nav.generating.ledges import add_ledges
from anna.nav.settings import PilotSettings

_KINDS = (
    ("islands", add_islands),
    ("rooms", add_rooms),
    ("islands", add_islands),
    ("terraces", add_terraces),
    ("islands", add_islands),
    ("ledges", add_ledges),
    ("terraces", add_terraces),
    ("ledges", add_ledges),
)


def generate(number: int, pilot: PilotSettings | None = None) -> Blueprint:
    """Return the level of this number. Its body is random, except for the settings that `pilot` has set."""
    random, (name, add) = np.random.default_rng(number), _KINDS[number % len(_KINDS)]
    given = pilot.model_dump(exclude_unset=True, exclude_none=True) if pilot else {}
    plan = Blueprint(f"{name}_{number}", random_pilot(random).model_copy(update=given))
    add(plan, random)
    return plan
