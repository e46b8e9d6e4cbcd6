"""The guide finds each pilot on the roadmap, and shows it the route ahead."""

from typing import NamedTuple

import numpy as np

from anna.nav.episodes.observation import PLATFORM
from anna.nav.episodes.route_observation import Ahead
from anna.nav.level import Level
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.triggers import triggers_of
from anna.nav.pilot import FALL_SPEED, GROUNDED, Body, X, Y, Z
from anna.nav.planning.directions import Directions
from anna.nav.planning.roadmap import Arrival

LOOK_AHEAD = 4  # points among which the next landing is looked for
_FLUSH = 0.1  # metres of height within which a platform and a floor are level


class Guidance(NamedTuple):
    ahead: Ahead
    distances: np.ndarray  # the cost of the rest of each route in metres; NaN in the air or with no route


class Guide:
    """Keeps the place of each pilot of a batch. In the air, or off the mapped floor, that stays as it was."""

    def __init__(
        self, directions: Directions, level: Level, body: Body, speed: float, seconds: float, count: int
    ) -> None:
        self._directions, self._body, self._seconds = directions, body, seconds
        self._stride = speed * seconds
        roadmap = directions.roadmap
        stops = roadmap.arrivals == Arrival.STOP
        self._platforms = [
            (np.flatnonzero(stops & (roadmap.platforms == number)), each.half_widths, each.unevenness)
            for number, each in enumerate(platforms_of(level), 1)
        ]
        self._triggers = list(
            zip(np.flatnonzero(stops & (roadmap.triggers > 0)), triggers_of(level), strict=True)
        )
        self._goals, self._places = np.zeros(count, np.intp), np.zeros(count, np.intp)
        self._feet = np.zeros((count, 3), np.float32)
        # By pilot and platform number. Number 0 is the ground, which stays at 0.
        self._tops = np.zeros((count, 1 + len(self._platforms), 3), np.float32)

    def begin(self, rows: np.ndarray, goals: np.ndarray, senses: np.ndarray) -> Guidance:
        self._goals[rows], self._places[rows] = goals, self._directions.ends[goals]
        self._feet[rows], self._tops[rows, 1:] = senses[:, :3], senses[:, PLATFORM:].reshape(len(rows), -1, 3)
        return self.follow(senses, rows)

    def follow(self, senses: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Guidance:
        """Take the `senses` of the pilots `rows`, one step after the last call."""
        roadmap, feet, is_grounded = self._directions.roadmap, senses[:, :3], senses[:, GROUNDED] > 0
        tops, own = self._tops[rows].copy(), np.arange(len(feet))
        tops[:, 1:] = senses[:, PLATFORM:].reshape(len(feet), -1, 3)
        drifts = tops - self._tops[rows]
        drifts *= (np.abs(drifts).max(axis=2, keepdims=True) < self._body.height) / np.float32(self._seconds)

        nodes, weights = roadmap.grid.around(feet, self._body.height / 2)
        fits = np.where(nodes < 0, -np.inf, weights - 2 * np.abs(roadmap.grid.points[nodes, Y] - feet[:, Y]))
        nodes = nodes[fits.argmax(axis=0), own]
        is_on_floor = is_grounded & (nodes >= 0)
        places = np.where(is_on_floor, roadmap.places[nodes], self._places[rows])
        rooms, carriers = roadmap.floor_rooms[nodes] * is_on_floor, np.zeros(len(feet), np.intp)
        is_floor_level = is_on_floor & (np.abs(roadmap.grid.points[nodes, Y] - feet[:, Y]) < _FLUSH)
        for number, (stops, half_widths, unevenness) in enumerate(self._platforms, 1):
            ways = tops[:, number] - feet
            gaps = np.hypot(ways[:, X], ways[:, Z])
            reach = np.where(is_floor_level, half_widths.min(), np.hypot(*half_widths) + self._body.radius)
            rise = np.where(is_floor_level, _FLUSH, self._body.height / 2 + unevenness)
            if len(aboard := np.flatnonzero(is_grounded & (gaps < reach) & (np.abs(ways[:, Y]) < rise))):
                apart = np.linalg.norm(tops[aboard, number, None] - roadmap.points[stops], axis=2)
                places[aboard], carriers[aboard] = stops[apart.argmin(axis=1)], number
                rooms[aboard] = np.maximum(half_widths.min() - gaps[aboard], 0)
        self._note_triggers(places, senses, self._feet[rows])
        self._places[rows], self._feet[rows], self._tops[rows] = places, feet, tops

        ahead, costs = self._ahead(self._goals[rows], places, tops, drifts, feet)
        ahead.rooms, ahead.is_aboard = rooms, carriers > 0
        ahead.drift = drifts[own, carriers]
        return Guidance(ahead, np.where((is_on_floor | (carriers > 0)) & np.isfinite(costs), costs, np.nan))

    def _room_at(self, points: np.ndarray) -> np.ndarray:
        roadmap = self._directions.roadmap
        nodes = roadmap.grid.node_at(roadmap.grid.columns_of(points), points[:, Y], self._body.height / 2)
        return np.where(nodes < 0, -1, roadmap.floor_rooms[nodes])

    def _note_triggers(self, places: np.ndarray, senses: np.ndarray, before: np.ndarray) -> None:
        """Put the pilots that a pad has just thrown, or a teleporter has moved, at that trigger's point."""
        body, feet = self._body, senses[:, :3]
        margin = body.radius + 2 * self._stride + np.array([0, body.height, 0])
        for place, trigger in self._triggers:
            was_near = ((before > trigger.low - margin) & (before < trigger.high + margin)).all(axis=1)
            if trigger.teleports:
                has_fired = np.linalg.norm(feet - trigger.actor.vector, axis=1) < 2 * self._stride + 0.5
            else:
                lost = trigger.actor.vector[Y] + senses[:, FALL_SPEED]
                has_fired = (lost > -0.1) & (lost < body.gravity * self._seconds + 0.1)
            places[was_near & has_fired & (senses[:, GROUNDED] <= 0)] = place

    def _ahead(
        self, goals: np.ndarray, places: np.ndarray, tops: np.ndarray, drifts: np.ndarray, feet: np.ndarray
    ) -> tuple[Ahead, np.ndarray]:
        directions, own = self._directions, np.arange(len(places))
        table_rows = goals * directions.nexts.shape[1]
        chain = np.empty((LOOK_AHEAD + 1, len(places)), np.intp)
        chain[0] = places
        for at in range(1, len(chain)):
            chain[at] = directions.nexts.take(table_rows + chain[at - 1])
        is_landing = directions.is_landing[chain[1:]]
        first = is_landing.argmax(axis=0)
        take_off_and_landing = chain[first + np.arange(2)[:, None], own]
        shown = np.vstack((chain[1:4], take_off_and_landing))

        planned, platforms = directions.points[shown], directions.platforms[shown]
        points = (
            np.where(platforms[..., None] > 0, tops[own, platforms], planned) if self._platforms else planned
        )
        ahead = Ahead(
            points=points[:3],
            has_leap=is_landing[first, own],
            take_off=points[3],
            landing=points[4],
            room_at=self._room_at,
            landing_room=directions.rooms[shown[4]],
            landing_drift=drifts[own, platforms[4]],
            shortfall=np.linalg.norm(points[3:5] - planned[3:5], axis=2).sum(axis=0),
        )
        walked = directions.weights[chain[1]] * np.linalg.norm(planned[0] - feet, axis=1)
        is_aboard = directions.platforms[places] > 0
        costs = (
            directions.costs.take(table_rows + np.where(is_aboard, places, chain[1])) + walked * ~is_aboard
        )
        return ahead, np.where(np.isfinite(directions.costs.take(table_rows + places)), costs, np.inf)
