"""A task's `Rules` on a Warp device."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import warp as wp

from anna.core.system.kernels import rows_of
from anna.nav.episodes.body import eye_reach, pace_of, traits
from anna.nav.episodes.kernels.episodes import Terms
from anna.nav.episodes.kernels.floor import Floor
from anna.nav.episodes.kernels.guide import Atlas, Deck, Pad
from anna.nav.episodes.kernels.senses import Measures
from anna.nav.episodes.layout import NAVIGATION
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.triggers import triggers_of
from anna.nav.planning.roadmap import Arrival

if TYPE_CHECKING:
    from anna.nav.task import Rules

_SCALARS = {"b": np.bool_, "i": np.int32, "u": np.int32, "f": np.float32}
_OF_SETTINGS = (
    *("goal_radius", "progress_reward", "goal_reward"),
    *("fail_penalty", "time_penalty", "wall_penalty", "aim_penalty", "jump_penalty"),
)
_OF_BODY = (
    *("radius", "height", "step_height", "gravity", "jump_speed", "rise"),
    *("acceleration", "air_acceleration", "air_jumps", "air_jump_speed"),
)


def terms_of(rules: Rules, device: str) -> Terms:
    routes, terms = rules.routes, Terms()
    terms.body, terms.floor = _measures(rules), _floor(rules, device)
    terms.is_guided = rules.layout != NAVIGATION
    if terms.is_guided:
        terms.atlas = _atlas(rules, device)
    terms.goals = wp.array(routes.goals, wp.vec3, device=device)
    for name in ("is_aloft", "pool", "starts", "distances"):
        setattr(terms, name, _table(getattr(routes, name), device))
    terms.bottom, terms.episode_limit = routes.bottom, min(rules.episode_limit, np.iinfo(np.int32).max)
    terms.eye_reach = eye_reach(rules.body)
    for name in _OF_SETTINGS:
        setattr(terms, name, getattr(rules.settings, name))
    return terms


def _measures(rules: Rules) -> Measures:
    body, speed, measures = rules.body, rules.sprint_speed, Measures()
    for name in _OF_BODY:
        setattr(measures, name, float(getattr(body, name)))
    measures.sprint_speed, measures.step_seconds = speed, rules.step_seconds
    measures.pace, measures.traits = pace_of(body, speed), wp.vec4(*traits(body, speed))
    measures.is_2d, measures.is_side = rules.level.view.is_2d, body.view.is_side
    return measures


def _floor(rules: Rules, device: str) -> Floor:
    grid, floor = rules.routes.walkable.grid, Floor()
    floor.origin, floor.cell, floor.shape = wp.vec2(*grid.origin), grid.cell, wp.vec2i(*grid.shape)
    floor.tolerance = rules.body.height / 2
    floor.first, floor.points = _table(grid.first, device), _table(grid.points, device).view(wp.vec3)
    return floor


def _atlas(rules: Rules, device: str) -> Atlas:
    roadmap, atlas = rules.roadmap, Atlas()
    atlas.points = wp.array(rules.directions.points, wp.vec3, device=device)
    for name in ("is_landing", "weights", "rooms", "platforms", "ends", "nexts", "costs"):
        setattr(atlas, name, _table(getattr(rules.directions, name), device))
    atlas.places, atlas.floor_rooms = _table(roadmap.places, device), _table(roadmap.floor_rooms, device)

    is_stop, platforms = roadmap.arrivals == Arrival.STOP, platforms_of(rules.level)
    stops: list[int] = []
    decks = rows_of(Deck, len(platforms))
    for number, (row, platform) in enumerate(zip(decks, platforms, strict=True), 1):
        row["first"] = len(stops)
        stops += np.flatnonzero(is_stop & (roadmap.platforms == number)).tolist()
        row["end"], row["unevenness"] = len(stops), platform.unevenness
        row["inner"], row["outer"] = platform.half_widths.min(), np.hypot(*platform.half_widths)
    atlas.stops = wp.array(stops, wp.int32, device=device)

    triggers = triggers_of(rules.level)
    pads = rows_of(Pad, len(triggers))
    pads["place"] = np.flatnonzero(is_stop & (roadmap.triggers > 0))
    for row, trigger in zip(pads, triggers, strict=True):
        row["low"], row["high"] = trigger.low, trigger.high
        row["teleports"], row["vector"] = trigger.teleports, trigger.actor.vector
    atlas.decks, atlas.pads = wp.array(decks, Deck, device=device), wp.array(pads, Pad, device=device)
    return atlas


def _table(values: np.ndarray, device: str) -> wp.array:
    """On the CPU this shares the memory of a large table, which several batches of pilots read."""
    values = np.ascontiguousarray(values, _SCALARS[values.dtype.kind])
    return wp.array(values, wp.dtype_from_numpy(values.dtype), device="cpu", copy=False).to(device)
