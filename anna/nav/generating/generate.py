"""Generates a level from a number."""

import numpy as np

from anna.nav.generating.blueprint import Blueprint
from anna.nav.generating.blueprint_2d import Blueprint2D
from anna.nav.generating.bodies import random_pilot, random_pilot_2d
from anna.nav.generating.grounds import add_rooms, add_terraces
from anna.nav.generating.islands import add_islands
from anna.nav.generating.ledges import add_ledges
from anna.nav.generating.side_views import add_caves, add_floating_ledges, add_rolling_ground
from anna.nav.generating.top_downs import add_floor_plan
from anna.nav.levels.view import View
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
_SIDE, _TOP_DOWN = View("side"), View("top-down")
_KINDS_2D = (
    ("ledges", _SIDE, add_floating_ledges),
    ("ground", _SIDE, add_rolling_ground),
    ("ledges", _SIDE, add_floating_ledges),
    ("caves", _SIDE, add_caves),
    ("rooms", _TOP_DOWN, add_floor_plan),
    ("ledges", _SIDE, add_floating_ledges),
    ("caves", _SIDE, add_caves),
)


def generate(number: int, pilot: PilotSettings | None = None) -> Blueprint:
    """Return the level of this number. Its body is random, except for the settings that `pilot` has set."""
    random, (name, add) = np.random.default_rng(number), _KINDS[number % len(_KINDS)]
    plan = Blueprint(f"{name}_{number}", random_pilot(random).model_copy(update=_given(pilot)))
    add(plan, random)
    return plan


def generate_2d(number: int, pilot: PilotSettings | None = None) -> Blueprint2D:
    random, (name, view, add) = np.random.default_rng(number), _KINDS_2D[number % len(_KINDS_2D)]
    plan = Blueprint2D(f"{name}_{number}", random_pilot_2d(random).model_copy(update=_given(pilot)), view)
    add(plan, random)
    return plan


def _given(pilot: PilotSettings | None) -> dict[str, object]:
    return pilot.model_dump(exclude_unset=True, exclude_none=True) if pilot else {}
