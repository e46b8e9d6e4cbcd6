"""Starting games, and talking to one. Whatever goes wrong ends the game and raises with its last output."""

import itertools
import logging
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from anna.core.errors import InputError, RunError, SceneLostError
from anna.godot.launch import Launch, shell_line, without_stray_logs
from anna.godot.output import OutputWatcher, load_failure
from anna.godot.process import GameProcess
from anna.godot.wire import MAX_HELLO_BYTES, PROTOCOL_VERSION, Kind, ProtocolError, Wire

__all__ = ["Game", "Launch", "start_games"]

logger = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_POLL_SECONDS = 0.05
_HELLO_SECONDS = 2


class Game:
    """One engine process with a level loaded, or one that the user started."""

    def __init__(self, launch: Launch, token: str) -> None:
        self.launch = launch
        self.token = token
        self.facts: dict[str, Any] = {}  # what the game reports once its level is loaded
        self.log: Path | None = None
        self._process: GameProcess | None = None
        self._watcher: OutputWatcher | None = None
        self._wire: Wire | None = None
        self._hushed = False

    @property
    def connected(self) -> bool:
        return self._wire is not None

    def send_message(self, message: dict[str, Any]) -> None:
        with self._talking() as wire:
            wire.send_message(message)

    def send_numbers(self, kind: Kind, numbers: np.ndarray) -> None:
        with self._talking() as wire:
            if self._process and self._process.log_is_full and not self._hushed:
                # An error on every tick slows the game, and fills the engine's own log file without end.
                wire.send_numbers(Kind.HUSH, np.zeros(0))
                self._hushed = True
            wire.send_numbers(kind, numbers)

    def receive_message(self) -> dict[str, Any]:
        with self._talking() as wire:
            return wire.receive_message()

    def receive_numbers(self, count: int) -> np.ndarray:
        with self._talking() as wire:
            return wire.receive_numbers(count)

    def close(self) -> None:
        if self._wire:
            self._wire.close()
        if self._process:
            self._process.stop()

    def spawn(self, port: int, name: str) -> None:
        try:
            self.log = _new_log(self.launch.log_dir, name)
            self._watcher = OutputWatcher(self.launch, self.log)
            env = _address(port, self.token)
            self._process = GameProcess(self.launch.command(), env, self.log, self._watcher.read)
        except OSError as error:
            raise RunError(f"The game could not be started: {error}") from error

    def check_still_coming(self, waited: float) -> None:
        if self._process and self._process.ended:
            raise self._failure("ended before it connected")
        if waited > self.launch.connect_timeout:
            raise self._failure(f"did not connect within {self.launch.connect_timeout:g} s", hung=True)

    def welcome(self, wire: Wire, hello: dict[str, Any], mode: dict[str, Any]) -> None:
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
        self.send_message({"protocol": PROTOCOL_VERSION, **level, **pace, **mode})

    def wait_for_level(self) -> None:
        with self._talking() as wire:
            self.facts = wire.receive_message()
            wire.set_timeout(self.launch.step_timeout)
        errors = self._watcher.load_errors() if self._watcher else ""
        if errors or "failure" in self.facts:
            output = errors or (self._process.last_output() if self._process else "")
            raise load_failure(self.launch, self.facts.get("failure", "has errors"), output)

    @contextmanager
    def _talking(self) -> Iterator[Wire]:
        assert self._wire
        try:
            yield self._wire
        except TimeoutError as error:
            seconds = self.launch.step_timeout if self.facts else self.launch.connect_timeout
            raise self._failure(f"stalled: it did not answer within {seconds:g} s", hung=True) from error
        except (EOFError, OSError) as error:
            raise self._failure("quit or crashed") from error
        except ProtocolError as error:
            raise self._failure(f"broke the bridge's protocol: {error}") from error

    def _failure(self, what: str, *, hung: bool = False) -> RunError:
        self.close()
        process = self._process
        if self.facts:
            lost = not (self.launch.window and process and process.succeeded)  # a window closed by hand
        else:
            lost = bool(process and process.was_killed and not hung)  # from outside: the level may be sound
        mend = f"Its log is {self.log}." if self.log else ""
        if lost and not hung and process and process.succeeded:
            mend += " It exited cleanly: if a script of the level calls quit(), --ignore that script's node."
        return (SceneLostError if lost else RunError)(
            f"The game of {self.launch.scene} {what}.",
            mend,
            output=process.last_output() if process else "",
        )


def start_games(launches: list[Launch], mode: dict[str, Any]) -> list[Game]:
    """Start a game for each launch, all at once, and return when every level is loaded.

    `mode` names the script that serves the game, under "mode", and holds that script's options.
    The first launch says where to listen, and whether to attach.
    """
    first = launches[0]
    if not first.project.file(first.scene).is_file():
        raise InputError(f"The scene {first.scene} does not exist in {first.project.root}.")
    shared_token = secrets.token_hex(16) if first.attach else None
    games = [Game(launch, shared_token or secrets.token_hex(16)) for launch in launches]

    with without_stray_logs(first.project), ExitStack() as on_failure, _listen(first.port) as listener:
        port = listener.getsockname()[1]
        for game in games:
            on_failure.callback(game.close)
            if not shared_token:
                game.spawn(port, mode["mode"])
        if shared_token:
            line = shell_line(first.command(), _address(port, shared_token))
            logger.warning("Waiting for %d game(s) on port %d. Start each with:\n%s", len(games), port, line)
        _admit(listener, games, mode)
        for game in games:
            game.wait_for_level()
        on_failure.pop_all()
    return games


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port or 0} cannot be opened: {error.strerror}.", "Choose another with --port."
        ) from error
    listener.settimeout(_POLL_SECONDS)
    return listener


def _admit(listener: socket.socket, games: list[Game], mode: dict[str, Any]) -> None:
    """Pair each game with its connection. One that does not open with a game's token is dropped."""
    began = time.monotonic()
    while awaited := [game for game in games if not game.connected]:
        for game in awaited:
            game.check_still_coming(time.monotonic() - began)
        try:
            connection, _ = listener.accept()
        except (TimeoutError, ConnectionError):
            continue
        wire = Wire(connection)
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            wire.set_timeout(_HELLO_SECONDS)
            hello = wire.receive_message(MAX_HELLO_BYTES)
        except (OSError, EOFError, ProtocolError):
            hello = {}
        token = ascii(hello.get("token"))
        if caller := next((g for g in awaited if secrets.compare_digest(token, ascii(g.token))), None):
            caller.welcome(wire, hello, mode)
        else:
            wire.close()


def _address(port: int, token: str) -> dict[str, str]:
    # In the environment, because any user of the machine can read a command line.
    return {"ANNA_BRIDGE_PORT": str(port), "ANNA_BRIDGE_TOKEN": token}


def _new_log(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"godot-{name}-{number}.log" for number in itertools.count())
    path = next(path for path in paths if not path.exists())
    path.touch()
    return path
