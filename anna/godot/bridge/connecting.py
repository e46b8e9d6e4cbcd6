"""The loop that starts game processes and waits until each has connected to anna."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from anna.godot.bridge.launch import without_stray_logs
from anna.godot.process import GameProcess
from anna.godot.project import Project


class Connectable(ABC):
    """A game process, started by anna or by the user, that is about to be connected."""

    log: Path | None = None
    _process: GameProcess | None = None  # None if the user started the game

    @property
    @abstractmethod
    def connected(self) -> bool: ...

    @abstractmethod
    def spawn(self) -> None:
        """Start the process."""

    @abstractmethod
    def try_to_connect(self, awaited: Sequence[Self]) -> None:
        """Wait briefly for a connection. Where games share a port, any of `awaited` may be connected."""

    @abstractmethod
    def check_still_coming(self, waited: float) -> None:
        """Raise if the process has ended, or if `waited` seconds exceed the connection timeout."""

    def wait_until_ready(self) -> None:  # noqa: B027
        """Wait until the game has loaded. It is called once all the games are connected."""

    @abstractmethod
    def close(self) -> None: ...


_Game = TypeVar("_Game", bound=Connectable)


def connect(games: list[_Game], project: Project | None, *, attach: bool) -> list[_Game]:
    """Start the games (unless `attach`) and wait until all connect. If any fails, close them all."""
    with without_stray_logs(project), ExitStack() as on_failure:
        for game in games:
            on_failure.callback(game.close)
            if not attach:
                game.spawn()
        last_arrival = time.monotonic()
        while awaited := [game for game in games if not game.connected]:
            awaited[0].try_to_connect(awaited)
            if any(game.connected for game in awaited):
                last_arrival = time.monotonic()
                continue
            for game in awaited:
                game.check_still_coming(time.monotonic() - last_arrival)
        for game in games:
            game.wait_until_ready()
        on_failure.pop_all()
    return games
