"""Remote control of the player in a running game. See also `scripts/player/player_mode.gd`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.nav.levels.actors import Vector

# Columns of a track, which has a row for each tick. The first three are the position of the feet.
X, Y, Z, YAW, ON_FLOOR = range(5)
TRACK_WIDTH = 5

Held = Mapping[str, float]  # inputs, with their strengths

_PATIENCE_SECONDS = 20
_SCRIPT_ERROR = re.compile(r"^SCRIPT ERROR.*\n.*", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A box to test climbing on. It extends along -Z from `edge`, the middle of its top front edge."""

    size: Vector
    edge: Vector
    yaw: float = 0.0
    pitch: float = 0.0


def start_with_player(launch: Launch) -> Game:
    """Start the level with its own player in it, for a `PlayerSession`."""
    launch = replace(launch, step_timeout=min(launch.step_timeout, _PATIENCE_SECONDS))
    (game,) = start_games([launch], {"mode": "player", "keep_player": True})
    return game


class PlayerSession:
    def __init__(self, game: Game, lift: float = 0.0) -> None:
        self.game = game
        self.view = game.view
        self.tick_rate = game.launch.project.tick_rate
        self.lift = lift  # metres from the feet up to the body's origin
        self.feet = np.zeros(3)  # the last known position of the feet
        self.is_on_floor = False  # never, for a rigid body
        self.is_gone = False  # the player has been freed, or its level has
        self.successor: str | None = None  # the scene that has taken the level's place; "" if none has yet

    def ticks(self, seconds: float) -> int:
        return max(1, math.ceil(seconds * self.tick_rate))

    def play(self, ticks: int, held: Held | None = None) -> np.ndarray:
        """Hold only the inputs in `held`, and return the player's state at each tick until it is freed."""
        self._tell("play", ticks=ticks, hold=dict(held or {}))
        return self._receive_track(ticks)

    def describe(self) -> dict[str, Any]:
        """Facts about the player. The keys "origin" and "shape" are missing while there is no player."""
        return self.ask("describe")

    def place(self, feet: Sequence[float] | np.ndarray) -> None:
        """Teleport the player, and zero its velocity if the script keeps that under a common name."""
        self.feet = np.array(feet, float)
        self._tell("place", at=(self.feet + self.lift * self.view.up).tolist())

    def make_ghost(self) -> None:
        """Let the player pass through all colliders and areas, until the level is reloaded."""
        self._tell("ghost")

    def set_floor(self, height: float | None) -> None:
        self._tell("floor", height=height)

    def set_block(self, block: Block | None) -> None:
        self._tell("block", block=block and asdict(block))

    def watch(self, area: int | None) -> None:
        """Let only this area detect the player, and note the colliders for `ask("changes")`."""
        self._tell("watch", area=-1 if area is None else area)

    def reload(self) -> None:
        self._tell("reload")
        self._receive_track(1)
        self.await_player()

    def await_player(self, seconds: float = 6.0) -> bool:
        """Wait up to `seconds` for the level to spawn its player, and return whether it did."""
        return len(self.play(1)) > 0 or any(
            len(self.play(self.ticks(0.1))) and len(self.play(1)) for _ in range(round(seconds / 0.1))
        )

    def script_error(self, script: str = "") -> str:
        """Return the first script error in the game's log that mentions `script`. Close the game first."""
        output = self.game.log.read_text(encoding="utf-8", errors="replace") if self.game.log else ""
        return next((error for error in _SCRIPT_ERROR.findall(output) if script in error), "")

    def ask(self, question: str) -> dict[str, Any]:
        self._tell(question)
        return self.game.receive_message()

    def _tell(self, request: str, **details: Any) -> None:
        self.game.send_message({"ask": request, **details})

    def _receive_track(self, ticks: int) -> np.ndarray:
        answer = self.game.receive_message()
        track = np.array(answer["track"], float).reshape(-1, TRACK_WIDTH)
        track[:, :3] -= self.lift * self.view.up
        self.is_gone, self.successor = len(track) < ticks, answer["successor"]
        if len(track):
            self.feet, self.is_on_floor = track[-1, :3], bool(track[-1, ON_FLOOR])
        return track
