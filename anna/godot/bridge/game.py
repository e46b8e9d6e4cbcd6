"""Starting Godot with anna's bridge script, which talks to anna and needs no change to the project."""

import logging
import secrets
import socket
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from anna.core.errors import InputError
from anna.core.system.shell import shell_line
from anna.godot import saves
from anna.godot.bridge.connecting import connect
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.output import OutputWatcher, load_failure
from anna.godot.bridge.peer import Peer, listen
from anna.godot.bridge.wire import PROTOCOL_VERSION, Wire
from anna.nav.levels.view import IN_3D

logger = logging.getLogger(__name__)


class Game(Peer[Launch]):
    """A Godot process that has loaded a level under anna's bridge script, and answers requests."""

    def __init__(self, launch: Launch, listener: socket.socket, token: str, mode: dict[str, Any]) -> None:
        super().__init__(launch, listener, token)
        # The token goes in an environment variable, because any local user can read a command line.
        self.variables = {"ANNA_BRIDGE_PORT": str(self.port), "ANNA_BRIDGE_TOKEN": self.token}
        self.view = launch.view or IN_3D
        self._mode, self.log_name = mode, mode["mode"]
        self._watcher: OutputWatcher | None = None

    def spawn(self) -> None:
        saves.check_engine(self.launch.engine)
        super().spawn()

    def welcome(self, wire: Wire, hello: dict[str, Any]) -> None:
        self._wire = wire
        if hello.get("protocol") != PROTOCOL_VERSION:
            raise InputError(
                f"The game speaks version {hello.get('protocol')} of the bridge, not {PROTOCOL_VERSION}.",
                "Start it with the script of this installation of anna.",
            )
        launch = self.launch
        wire.set_timeout(launch.connect_timeout)
        level = {"scene": launch.scene, "ignore": list(launch.ignore), "seed": launch.seed % 2**31}
        pace = {"tick_rate": launch.project.tick_rate, "window": launch.window, "real_time": launch.real_time}
        self.send_message(
            {"protocol": PROTOCOL_VERSION, **level, **pace, "view": asdict(self.view), **self._mode}
        )

    def wait_until_ready(self) -> None:
        with self._talking() as wire:
            self.facts = wire.receive_message()
            wire.set_timeout(self.launch.step_timeout)
        errors = self._watcher.load_errors() if self._watcher else ""
        if errors or "failure" in self.facts:
            output = errors or (self._process.last_output() if self._process else "")
            raise load_failure(self.launch, self.facts.get("failure", "has errors"), output)

    def _line_reader(self, log: Path) -> Callable[[str], None]:
        self._watcher = OutputWatcher(self.launch, log)
        return self._watcher.read


def start_games(launches: list[Launch], mode: dict[str, Any], kind: type[Game] = Game) -> list[Game]:
    """Start a game for each launch, all at once, and return when every level is loaded.

    `mode` names the script that serves the game, under "mode", and holds that script's options.
    The first launch says where to listen, and whether to attach.
    """
    first = launches[0]
    if not first.project.file(first.scene).is_file():
        raise InputError(f"The scene {first.scene} does not exist in {first.project.root}.")
    shared_token = secrets.token_hex(16) if first.attach else ""
    with listen(first.port) as listener:
        games = [kind(launch, listener, shared_token, mode) for launch in launches]
        if first.attach:
            port, line = games[0].port, shell_line(first.command(), games[0].variables)
            logger.warning("Waiting for %d game(s) on port %d. Start each with:\n%s", len(games), port, line)
        return connect(games, first.project, attach=first.attach)
