"""Finding out what a level's areas do, by putting its own player into each."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from anna.core.errors import RunError
from anna.godot.player import fitting
from anna.godot.player.falling import Fall
from anna.godot.player.scene_names import is_game_over
from anna.godot.player.session import Held, PlayerSession, X, Y, Z
from anna.godot.player.spots import Spot, spot_in
from anna.godot.player.visits import Fate, Visit, visit
from anna.nav.episodes.body import like_player, make_body
from anna.nav.level import Level
from anna.nav.levels.actors import ZERO, Kind, Vector, self_moving, some_of
from anna.nav.settings import PilotSettings

logger = logging.getLogger(__name__)

_SAMPLE = 2  # areas tried among those set up alike; if these do nothing or all kill, so do the rest
_MOST_VISITS = 150
_MOST_LOSSES = 2  # crashes or hangs of the game
_NEAR_START = 1.5  # metres
_PIT_WIDTH = 10.0  # no teleporter is this wide and this long
_FASTEST_THROW = 100.0

_CHANGING = "colliders that move or vanish when the player comes near"
_PUSHING = "areas that push the player or change its gravity"
_TRAVELLING = "jump pads and teleporters that travel"
_PATROLLING = "the motion of kill zones"
_THROWING = "the sideways throw of jump pads"
_ENDING = "areas in which the game quit or hung"
UNTRIED = "areas that anna did not get to try"


class Triggers:
    """Finds what each area does to the player. `reopen` replaces `session` if the game crashes."""

    def __init__(
        self,
        level: Level,
        session: PlayerSession,
        reopen: Callable[[], PlayerSession],
        jump: Held,
        fall: Fall | None,
    ) -> None:
        assert level.player
        self._level, self._session, self._reopen, self._jump, self._fall = level, session, reopen, jump, fall
        self._height = level.player.height
        self._starts = [
            np.array(level.player.feet),
            *([] if not fall or fall.put_at is None else [fall.put_at]),
        ]
        self._body = make_body(like_player(PilotSettings(), level.movement, level.view), view=level.view)
        self._jump_height = level.movement.get("jump_height", 0) / level.view.pixels
        self._solids = level.triangles[
            level.stops(level.player.collision_mask) & ~level.owned_by(Kind.PASSER_BY)
        ]
        self._self_moving = self_moving(level.actors)
        self._actors = list(level.actors)
        self._flaws: dict[str, set[str]] = defaultdict(set)
        self._visits = self._losses = 0
        self._is_fresh, self._needs_reload = True, False

    def find(self) -> Level:
        """Return the level with its areas classified as jump pads, teleporters, kill zones or unsupported."""
        areas = self._session.ask("areas")["areas"]
        groups: dict[int | None, list[int]] = defaultdict(list)
        for number in self._level.numbers_of(Kind.AREA):
            index = self._index_of(number, areas)
            groups[None if index is None else areas[index]["setup"]].append(number)
        groups.pop(None, None)
        for group in sorted(groups.values(), key=len):
            self._try_group(group)
        phrases = (f"{reason}: {some_of(paths)}" for reason, paths in self._flaws.items() if paths)
        return replace(
            self._level, actors=tuple(self._actors), not_imitated=(*self._level.not_imitated, *phrases)
        )

    def _try_group(self, group: list[int]) -> None:
        seen: list[Visit] = []
        for number in group:
            name = self._actors[number].name
            if len(seen) >= _SAMPLE and not any(map(_matters, seen)):
                return
            if len(seen) >= _SAMPLE and all(self._has_died(each) for each in seen):
                self._classify(number, Kind.KILL_ZONE)
            elif self._visits >= _MOST_VISITS or self._losses > _MOST_LOSSES:
                self._flaws[UNTRIED].add(name)
            else:
                try:
                    seen += self._try(number, needs_control=not any(map(_matters, seen)))
                except RunError:
                    self._flaws[_ENDING].add(name)
                    self._losses += 1
                    if self._losses <= _MOST_LOSSES:
                        self._session, self._is_fresh, self._needs_reload = self._reopen(), True, False

    def _try(self, number: int, *, needs_control: bool) -> list[Visit]:
        """Put the player in one area and classify it. Return [the `Visit`], or [] if it cannot be entered."""
        was_fresh = self._is_fresh or self._needs_reload
        if not (seen := self._visit(number)):
            return []
        if seen.fate is Fate.MOVED and not was_fresh:  # an earlier area may have been a checkpoint
            self._needs_reload = True
            seen = self._visit(number) or seen
        # An exit may swap the level for the next without changing the scene.
        is_exit = (
            seen.fate is Fate.MOVED and self._index_of(number, self._session.ask("areas")["areas"]) is None
        )
        if is_exit and seen.changed:
            return [Visit(Fate.NOTHING, frozenset())]
        if needs_control and _matters(seen) and (control := self._visit(number, is_muted=True)):
            seen = self._without_control(seen, control)
        self._note(number, seen)
        return [seen]

    def _visit(self, number: int, *, is_muted: bool = False) -> Visit | None:
        if self._needs_reload:
            self._reload()
        actor, areas = self._actors[number], self._session.ask("areas")["areas"]
        if (index := self._index_of(number, areas)) is None:
            return None
        triangles = self._level.triangles[self._level.owners == number]
        triangles = triangles + np.subtract(areas[index]["origin"], actor.pose[3])
        spot = spot_in(triangles, self._solids, self._height) if len(triangles) else None
        if not spot or (self._fall and spot.feet[Y] < self._fall.height):
            return None
        bounds = np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])
        jump = self._jump if self._has_room_to_jump(spot, bounds) else {}
        seen = visit(self._session, None if is_muted else index, spot, bounds, jump, self._self_moving)
        is_usual = math.isclose(seen.jump_apex, self._jump_height, rel_tol=0.2)
        seen = replace(seen, jump_apex=0 if is_usual else seen.jump_apex)
        self._visits += 1
        logger.debug(
            "In %s%s: %s, %s.", actor.name, " (muted)" * is_muted, seen.fate.name, sorted(seen.changed)
        )
        self._is_fresh, self._needs_reload = False, _matters(seen) or self._session.is_gone
        return seen

    def _has_room_to_jump(self, spot: Spot, bounds: np.ndarray) -> bool:
        """Whether a jump from `spot` stays inside the area long enough to reveal a change of gravity."""
        return bool(bounds[1, Y] - spot.feet[Y] > self._jump_height / 2 + self._height / 2)

    def _without_control(self, seen: Visit, control: Visit) -> Visit:
        """Take out of `seen` whatever also happened in `control`, a visit with the area switched off."""
        self._self_moving |= control.changed
        is_same = seen.fate is control.fate
        same_jump = (
            math.isclose(seen.jump_apex, control.jump_apex, rel_tol=0.2) or control.fate is not Fate.NOTHING
        )
        return replace(
            seen,
            fate=Fate.NOTHING if is_same else seen.fate,
            changed=seen.changed - control.changed,
            jump_apex=0.0 if same_jump else seen.jump_apex,
        )

    def _note(self, number: int, seen: Visit) -> None:
        actor = self._actors[number]
        self._flaws[_CHANGING] |= seen.changed
        if self._has_died(seen) or (seen.fate is Fate.MOVED and self._is_respawn(number, seen.path[0])):
            self._classify(number, Kind.KILL_ZONE)
        elif seen.fate in (Fate.MOVED, Fate.LAUNCHED) and len(actor.track):
            self._flaws[_TRAVELLING].add(actor.name)
        elif seen.fate is Fate.MOVED:
            self._classify(number, Kind.TELEPORTER, _vector(seen.path[0]))
        elif seen.fate is Fate.LAUNCHED:
            self._classify(number, Kind.JUMP_PAD, self._launch_velocity(actor.name, seen.path))
        elif seen.fate is Fate.PUSHED or seen.jump_apex:
            self._flaws[_PUSHING].add(actor.name)

    def _has_died(self, seen: Visit) -> bool:
        """Whether the player died: it was freed, and any new scene is a reload or a game-over screen."""
        after_death = (None, self._session.game.launch.scene, self._fall and self._fall.successor)
        is_over = seen.successor in after_death or is_game_over(seen.successor or "")
        return seen.fate is Fate.GONE and is_over

    def _is_respawn(self, number: int, feet: np.ndarray) -> bool:
        """Whether an area's teleport to `feet` is a respawn: back to the start, or up out of a wide pit."""
        corners = self._level.triangles[self._level.owners == number].reshape(-1, 3)
        width = np.ptp(corners[:, [X] if self._level.view.is_side else [X, Z]], axis=0).min()
        is_pit = width >= _PIT_WIDTH and feet[Y] > corners[:, Y].max()
        return is_pit or any(
            np.hypot(*(feet - start)[[X, Z]]) < _NEAR_START and abs(feet[Y] - start[Y]) < 2 * self._height
            for start in self._starts
        )

    def _launch_velocity(self, name: str, path: np.ndarray) -> Vector:
        rate, gravity = self._level.tick_rate, self._body.gravity
        up = fitting.launch_speed(float(path[:, Y].max() - path[0, Y]), gravity, rate)
        way = (path[-1] - path[0]) * (1, 0, 1)
        if (distance := float(np.linalg.norm(way))) < 0.25:
            return _vector(np.array([0, up, 0]))
        ticks = round(2 * up / gravity * rate)
        speed = fitting.coasting_speed(distance, ticks, self._body.air_acceleration, rate)
        if speed > _FASTEST_THROW:  # a pilot that stops at once in the air cannot be thrown
            self._flaws[_THROWING].add(name)
            speed = 0.0
        return _vector(way / distance * speed + (0, up, 0))

    def _classify(self, number: int, kind: Kind, vector: Vector = ZERO) -> None:
        actor = self._actors[number] = replace(self._actors[number], kind=kind, vector=vector)
        if kind is Kind.KILL_ZONE and len(actor.track):
            self._flaws[_PATROLLING].add(actor.name)

    def _index_of(self, number: int, areas: list[Mapping[str, Any] | None]) -> int | None:
        """Return the index in `areas` of actor `number`, matched by node path or else by position."""
        actor = self._actors[number]
        present = [(index, area) for index, area in enumerate(areas) if area]
        by_path = (index for index, area in present if area["path"] == actor.name)
        by_place = (
            i for i, area in present if "@" in area["path"] and math.dist(area["origin"], actor.pose[3]) < 0.5
        )
        return next(by_path, next(by_place, None))

    def _reload(self) -> None:
        self._session.set_block(None)
        self._session.reload()
        self._is_fresh, self._needs_reload = True, False


def _matters(seen: Visit) -> bool:
    return seen.fate is not Fate.NOTHING or bool(seen.changed or seen.jump_apex)


def _vector(numbers: np.ndarray) -> Vector:
    x, y, z = (round(number, 3) + 0.0 for number in numbers.tolist())
    return x, y, z
