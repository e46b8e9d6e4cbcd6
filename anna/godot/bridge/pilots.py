"""Running pilots (anna's stock capsule characters) in Godot processes."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.wire import Kind
from anna.nav.level import Level
from anna.nav.levels.actors import Kind as ActorKind
from anna.nav.pilot import Body, sense_width


class GodotPilots:
    """The `anna.nav.pilot.Pilots` of one Godot process. Only active pilots' data is exchanged."""

    def __init__(self, game: Game, count: int, width: int, *, steer_themselves: bool = False) -> None:
        self.count = count
        self._steer_themselves = steer_themselves
        self._game = game
        self._senses = np.zeros((count, width), np.float32)
        self._driven: np.ndarray | None = None  # the pilots whose sensor readings are still awaited

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        self._finish_decision()
        self._send(Kind.PLACE, rows, poses)
        self._receive(rows)
        return self._senses[rows]

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        self._finish_decision()
        self._driven = np.flatnonzero(active)
        self._send(Kind.DRIVE, self._driven, controls[self._driven])

    def sense(self) -> np.ndarray:
        self._finish_decision()
        return self._senses.copy()

    def show_goals(self, rows: np.ndarray, points: np.ndarray) -> None:
        """Send the goals of some pilots, if a window shows them or the pilots steer themselves."""
        if self._game.launch.window or self._steer_themselves:
            self._send(Kind.GOALS, rows, points)

    def close(self) -> None:
        self._game.close()

    def _finish_decision(self) -> None:
        if self._driven is not None:
            rows, self._driven = self._driven, None
            self._receive(rows)

    def _send(self, kind: Kind, rows: np.ndarray, values: np.ndarray) -> None:
        self._game.send_numbers(kind, np.column_stack((rows, values)))

    def _receive(self, rows: np.ndarray) -> None:
        width = self._senses.shape[1]
        self._senses[rows] = self._game.receive_numbers(len(rows) * width).reshape(-1, width)


def body_for_game(body: Body, level: Level | None = None) -> dict[str, Any]:
    """Return the settings for rig.gd and pilot.gd: the body, and the level's platforms and triggers."""
    if level is None:
        return asdict(body) | {"is_carried": False}
    # Looking for a moving floor costs time in every tick, so it is skipped in a level where nothing moves.
    may_move = bool(level.unfaithful or level.numbers_of(ActorKind.PLATFORM, ActorKind.CONVEYOR))
    return asdict(body) | {"is_carried": body.is_carried and may_move} | _actors(level)


def _actors(level: Level) -> dict[str, Any]:
    if not level.actors:
        return {}
    from anna.nav.levels.platforms import platforms_of  # these import scipy
    from anna.nav.levels.triggers import triggers_of

    platforms = [
        {"path": p.actor.name, "top": p.own_top.tolist(), "rise": p.rise, "place": p.top.tolist()}
        for p in platforms_of(level)
    ]
    triggers = [
        {name: getattr(each, name).tolist() for name in ("low", "high", "planes")}
        | {"teleports": each.teleports, "vector": list(each.actor.vector)}
        for each in triggers_of(level)
    ]
    kill_zones = [level.actors[number].name for number in level.numbers_of(ActorKind.KILL_ZONE)]
    return {"actors": {"platforms": platforms, "triggers": triggers, "kill_zones": kill_zones}}


def launch_pilots(
    launch: Launch,
    body: Body,
    *,
    games: int,
    count: int,
    repeat: int,
    level: Level | None = None,
    shipped: Mapping[str, Any] | None = None,
) -> list[GodotPilots]:
    """Start `games` Godot processes, each with `count` pilots (stock characters) acting every `repeat` ticks.

    The platforms and triggers of `level` act on the pilots. With `shipped`, each pilot is an exported node
    that steers itself: see scripts/training/shipped_pilot.gd.
    """
    mode = {
        "mode": "pilots",
        "body": body_for_game(body, level),
        "count": count,
        "repeat": repeat,
        "shipped": shipped,
    }
    started = start_games([launch] * games, mode)
    return [
        GodotPilots(game, count, sense_width(body, level), steer_themselves=bool(shipped)) for game in started
    ]
