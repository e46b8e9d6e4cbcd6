"""Running the game's own character scene in Godot. See also `scripts/training/character_mode.gd`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import GodotPilots, body_for_game
from anna.godot.player.session import PlayerSession
from anna.nav.level import Level
from anna.nav.levels.actors import Kind
from anna.nav.pilot import Body


@dataclass(frozen=True, kw_only=True)
class Character:
    scene: str  # a res:// path
    adapter: str  # `adapter` and `level` may also be absolute paths outside the project
    level: str
    in_place: bool = True  # copies get the overrides of the level's own instance of the character

    def setup(self) -> dict[str, Any]:
        return {
            "scene": self.level,
            "character": self.scene,
            "adapter": self.adapter,
            "in_place": self.in_place,
        }


@dataclass(frozen=True, kw_only=True)
class Gait:
    """The figures that convert the controls of the pilot (anna's stock character) to gamepad input."""

    walk_speed: float
    sprint_speed: float
    turn_speed: float  # degrees a second
    lift: float  # metres from the feet up to the body's origin
    dead_zone: float = 0.0  # the tilt of the stick at which it begins to move


class JoinedPilots:
    """Presents the characters of several Godot processes as a single `anna.nav.pilot.Pilots`."""

    def __init__(self, games: Sequence[GodotPilots]) -> None:
        self._games = games
        self._each = games[0].count
        self.count = self._each * len(games)

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        for game, own_rows, own_poses in self._shares(rows, poses):
            game.place(own_rows, own_poses)
        return self.sense()[rows]

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        by_game = (len(self._games), self._each)
        controls, active = controls.reshape(*by_game, -1), active.reshape(by_game)
        for index in np.flatnonzero(active.any(axis=1)).tolist():
            self._games[index].drive(controls[index], active[index])

    def sense(self) -> np.ndarray:
        return np.concatenate([game.sense() for game in self._games])

    def show_goals(self, rows: np.ndarray, points: np.ndarray) -> None:
        for game, own_rows, own_points in self._shares(rows, points):
            game.show_goals(own_rows, own_points)

    def close(self) -> None:
        for game in self._games:
            game.close()

    def _shares(
        self, rows: np.ndarray, values: np.ndarray
    ) -> Iterator[tuple[GodotPilots, np.ndarray, np.ndarray]]:
        owners, own_rows = np.divmod(rows, self._each)
        for owner in set(owners.tolist()):
            yield self._games[owner], own_rows[owners == owner], values[owners == owner]


def start_character_games(
    launches: list[Launch],
    character: Character,
    body: Body,
    gait: Gait,
    *,
    count: int,
    repeat: int,
    level: Level | None = None,
    shipped: Mapping[str, Any] | None = None,
) -> list[Game]:
    """Start Godot processes that each run `count` copies of the character.

    The jump pads and teleporters of `level` act on the copies. `shipped` names an exported script that steers
    each copy: see scripts/training/shipped_navigators.gd.
    """
    triggers = (
        [level.actors[n].name for n in level.numbers_of(Kind.JUMP_PAD, Kind.TELEPORTER)] if level else []
    )
    mode = {
        "mode": "character",
        **character.setup(),
        "body": body_for_game(body, level),
        "gait": asdict(gait),
        "count": count,
        "repeat": repeat,
        "triggers": triggers,
        "shipped": shipped,
    }
    return start_games(launches, mode)


def start_character_session(launch: Launch, character: Character, height: float) -> PlayerSession:
    """Start a game for measuring one copy of the character, which spawns at `height`."""
    (game,) = start_games([launch], {"mode": "player", **character.setup(), "height": height})
    return PlayerSession(game)
