"""A game process at the other end of a socket. Any failure stops it, and raises with its last output."""

import itertools
import secrets
import socket
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from anna.core.errors import InputError, RunError, SceneLostError, WindowClosedError
from anna.godot import saves
from anna.godot.bridge.connecting import Connectable
from anna.godot.bridge.launch import BaseLaunch, slow_start_hint
from anna.godot.bridge.script_errors import ScriptErrors
from anna.godot.bridge.wire import MAX_HELLO_BYTES, Kind, ProtocolError, Wire
from anna.godot.process import GameProcess

LAST_PORT = 65535
LOOPBACK = "127.0.0.1"
_POLL_SECONDS = 0.05
_HELLO_SECONDS = 2

_Launch = TypeVar("_Launch", bound=BaseLaunch)


class Peer(Connectable, Generic[_Launch]):
    """One game process, started by anna or by the user, that connects to anna's `listener`."""

    log_name: str
    _IF_IT_QUIT = "if a script of the level calls quit(), --ignore that script's node."

    def __init__(self, launch: _Launch, listener: socket.socket, token: str = "") -> None:
        self.launch = launch
        self.port: int = listener.getsockname()[1]
        self.token = token or secrets.token_hex(16)
        self.facts: dict[str, Any] = {}  # what the game reports once its level is loaded
        self.variables: dict[str, str] = {}  # extra environment variables for the game
        self.errors = ScriptErrors()
        self._listener = listener
        self._wire: Wire | None = None
        self._hushed = False

    @property
    def connected(self) -> bool:
        return self._wire is not None

    def spawn(self) -> None:
        try:
            self.log = log = _new_log(self.launch.log_dir, self.log_name)
            self._process = GameProcess(
                self.launch.command(),
                self.variables,
                log,
                self._line_reader(log),
                batch=not self.launch.window,
            )
        except OSError as error:
            raise RunError(f"The game could not be started: {error}") from error

    def try_to_connect(self, awaited: Sequence[Self]) -> None:
        try:
            connection, _ = self._listener.accept()
        except (TimeoutError, ConnectionError):
            return
        with suppress(OSError):  # a connection that is already broken fails at its first read
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._admit(connection, awaited)

    def wait_until_ready(self) -> None:
        if self._process and not self.launch.project:
            saves.check_export(self._process, self.launch.scene)

    @abstractmethod
    def welcome(self, wire: Wire, hello: dict[str, Any]) -> None:
        """Take over the connection, on which the game has sent its first message, `hello`."""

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

    def check_still_coming(self, waited: float) -> None:
        if self._process and self._process.ended:
            raise self._failure("ended before it connected")
        if waited > self.launch.connect_timeout:
            failure = self._failure(f"did not connect within {self.launch.connect_timeout:g} s", hung=True)
            if self._process and self.launch.project:
                failure.mend = f"{slow_start_hint(self.launch.project)} {failure.mend}"
            raise failure from TimeoutError()

    def _admit(self, connection: socket.socket, awaited: Sequence[Self]) -> None:
        """Give the connection to the awaited game whose token it sends. Close it if no token matches."""
        wire = Wire(connection)
        try:
            wire.set_timeout(_HELLO_SECONDS)
            hello = wire.receive_message(MAX_HELLO_BYTES)
        except (OSError, EOFError, ProtocolError):
            hello = {}
        token = ascii(hello.get("token"))
        if caller := next((g for g in awaited if secrets.compare_digest(token, ascii(g.token))), None):
            caller.welcome(wire, hello)
        else:
            wire.close()

    def _line_reader(self, log: Path) -> Callable[[str], None]:
        return self.errors.read

    @contextmanager
    def _talking(self) -> Iterator[Wire]:
        assert self._wire
        try:
            yield self._wire
        except TimeoutError as error:
            seconds = self.launch.step_timeout if self.facts else self.launch.connect_timeout
            raise self._failure(f"stalled: it did not answer within {seconds:g} s", hung=True) from error
        except (EOFError, OSError) as error:
            raise self._failure("quit or crashed", ended=True) from error
        except ProtocolError as error:
            raise self._failure(f"broke the bridge's protocol: {error}") from error

    def _failure(self, what: str, *, hung: bool = False, ended: bool = False) -> RunError:
        self.close()
        process = self._process
        if self.facts:
            lost = not (self.launch.window and process and process.succeeded)  # a window closed by hand
        else:
            lost = bool(process and process.was_killed and not hung)  # bad luck, not the level's own doing
        hint = f"Its log is {self.log}." if self.log else ""
        if lost and not hung and process and process.succeeded:
            hint += f" It exited cleanly: {self._IF_IT_QUIT}"
        kind = SceneLostError if lost else WindowClosedError if self.facts and ended else RunError
        return kind(
            f"The game of {self.launch.scene} {what}.",
            hint,
            output=process.last_output() if process else "",
        )


def is_hang(error: Exception) -> bool:
    """Whether a `Peer` failed because the game fell silent, and not because it ended."""
    return isinstance(error.__cause__, TimeoutError)


def listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port or 0} cannot be opened: {error.strerror}.", "Choose another with --port."
        ) from error
    listener.settimeout(_POLL_SECONDS)
    return listener


def _new_log(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"godot-{name}-{number}.log" for number in itertools.count())
    path = next(path for path in paths if not path.exists())
    path.touch()
    return path
