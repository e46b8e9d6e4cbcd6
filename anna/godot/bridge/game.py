"""Starting games under anna's own bridge script, which needs nothing of the project."""

import logging
import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from anna.core.errors import InputError
from anna.godot.bridge.launch import Launch, shell_line, without_stray_logs
from anna.godot.bridge.output import OutputWatcher, load_failure
from anna.godot.bridge.peer import Peer, admit, listen
from anna.godot.bridge.wire import PROTOCOL_VERSION, Wire

__all__ = ["Game", "Launch", "start_games"]

logger = logging.getLogger(__name__)


class Game(Peer[Launch]):
    """An engine with a level loaded, which one of the bridge's modes serves."""

    def __init__(self, launch: Launch, token: str, mode: dict[str, Any]) -> None:
        super().__init__(launch, token)
        self._mode = mode
        self._watcher: OutputWatcher | None = None

    def spawn(self, port: int) -> None:
        def watch(log: Path) -> Any:
            self._watcher = OutputWatcher(self.launch, log)
            return self._watcher.read

        self._run(self._mode["mode"], _address(port, self.token), watch)

    def welcome(self, wire: Wire, hello: dict[str, Any]) -> None:
        """Answer the game's hello with what to load."""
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
        self.send_message({"protocol": PROTOCOL_VERSION, **level, **pace, **self._mode})

    def wait_for_level(self) -> None:
        with self._talking() as wire:
            self.facts = wire.receive_message()
            wire.set_timeout(self.launch.step_timeout)
        errors = self._watcher.load_errors() if self._watcher else ""
        if errors or "failure" in self.facts:
            output = errors or (self._process.last_output() if self._process else "")
            raise load_failure(self.launch, self.facts.get("failure", "has errors"), output)


def start_games(launches: list[Launch], mode: dict[str, Any]) -> list[Game]:
    """Start a game for each launch, all at once, and return when every level is loaded.

    `mode` names the script that serves the game, under "mode", and holds that script's options.
    The first launch says where to listen, and whether to attach.
    """
    first = launches[0]
    if not first.project.file(first.scene).is_file():
        raise InputError(f"The scene {first.scene} does not exist in {first.project.root}.")
    shared_token = secrets.token_hex(16) if first.attach else None
    games = [Game(launch, shared_token or secrets.token_hex(16), mode) for launch in launches]

    with without_stray_logs(first.project), ExitStack() as on_failure, listen(first.port) as listener:
        port = listener.getsockname()[1]
        for game in games:
            on_failure.callback(game.close)
            if not shared_token:
                game.spawn(port)
        if shared_token:
            line = shell_line(first.command(), _address(port, shared_token))
            logger.warning("Waiting for %d game(s) on port %d. Start each with:\n%s", len(games), port, line)
        admit(listener, games)
        for game in games:
            game.wait_for_level()
        on_failure.pop_all()
    return games


def _address(port: int, token: str) -> dict[str, str]:
    # In the environment, because any user of the machine can read a command line.
    return {"ANNA_BRIDGE_PORT": str(port), "ANNA_BRIDGE_TOKEN": token}
