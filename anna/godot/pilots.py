"""The stock pilot in real Godot: one game for each group of pilots."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from anna.godot.game import Game, Launch, start_games
from anna.godot.wire import Kind
from anna.nav.pilot import RAYS, Body


class GodotPilots:
    """The pilots of one game, as `anna.nav.pilot.Pilots`. Only the rows that matter cross the bridge."""

    def __init__(self, game: Game, count: int, ray_count: int, *, steer_themselves: bool = False) -> None:
        self.count = count
        self._steer_themselves = steer_themselves
        self._game = game
        self._senses = np.zeros((count, RAYS + ray_count), np.float32)
        self._driven: np.ndarray | None = None  # the rows whose senses are on their way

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
        """Move the goal markers of some pilots, if there is a window to see them in, or they need them."""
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


def launch_pilots(
    launch: Launch,
    body: Body,
    *,
    games: int,
    count: int,
    repeat: int,
    shipped: Mapping[str, Any] | None = None,
) -> list[GodotPilots]:
    """Start `games` games at once, each with `count` pilots whose decisions last `repeat` ticks.

    With `shipped`, each is an exported node that steers itself: see scripts/shipped_pilot.gd.
    """
    mode = {"mode": "pilots", "body": asdict(body), "count": count, "repeat": repeat, "shipped": shipped}
    started = start_games([launch] * games, mode)
    return [GodotPilots(game, count, len(body.rays), steer_themselves=bool(shipped)) for game in started]
