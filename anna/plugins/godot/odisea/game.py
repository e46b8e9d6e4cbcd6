"""One process of the game Odisea, started by anna or the user. Errors include its last output."""

import socket
from collections.abc import Sequence
from time import monotonic, sleep, strftime
from typing import Self

from anna import InputError, RunError, SceneLostError
from anna.godot import saves
from anna.godot.bridge.connecting import Connectable
from anna.godot.bridge.peer import LOOPBACK
from anna.godot.bridge.wire import ProtocolError
from anna.godot.process import GameProcess
from anna.plugins.godot.odisea import notices
from anna.plugins.godot.odisea.frames import Ending, Frame
from anna.plugins.godot.odisea.launch import OdiseaLaunch
from anna.plugins.godot.odisea.link import Link
from anna.plugins.godot.settings import GodotSettings

_FAULTS = (OSError, EOFError, ProtocolError)
_POLL_SECONDS = 0.02
_SAFE_SILENCE_SECONDS = 0.5  # Odisea waits at least a second before it drops a silent client
_CANNOT_LISTEN = "[ANNA] Failed to listen"


class Game(Connectable):
    """A connection to one Odisea process. If `launch` is None, the user starts the process."""

    width: int  # the number of values that it observes, without padding; known once it is connected

    def __init__(
        self, port: int, settings: GodotSettings, ready_timeout: float, launch: OdiseaLaunch | None
    ) -> None:
        self.port = port
        self._settings = settings
        self._ready_timeout = ready_timeout
        self._launch = launch
        self._title = f"The game of {launch.scene}" if launch else f"The game on port {port}"
        self._link: Link
        self._greeted = False
        self._cannot_listen = False
        self._delays = settings.odisea.one_step_delay
        self._held: Frame | None = None
        self._sent_at = monotonic()

    @property
    def connected(self) -> bool:
        return self._greeted

    def spawn(self) -> None:
        launch = self._launch
        assert launch
        saves.check_engine(launch.engine)
        self.log = launch.log_dir / f"odisea-{strftime('%H%M%S')}-{self.port}.log"
        try:
            launch.log_dir.mkdir(parents=True, exist_ok=True)
            self._process = GameProcess(launch.command(), launch.variables(self.port), self.log, self._read)
        except OSError as error:
            raise RunError(f"The game could not be started: {error}") from error

    def try_to_connect(self, awaited: Sequence[Self]) -> None:
        """Try once to connect to the game's port. In Odisea's protocol, the game is the server."""
        self.check_still_coming(0)  # if this game could not take its port, another program may answer there
        try:
            connection = self._connect()
        except OSError:
            if not self._process:
                notices.inform(f"Waiting for a game on port {self.port}.")
            sleep(_POLL_SECONDS)
        else:
            self._greet(connection, self._ready_timeout)

    def check_still_coming(self, waited: float) -> None:
        if self._process and self._process.ended:
            raise self._failure(RunError, "ended before it listened")
        if self._cannot_listen:
            raise self._failure(RunError, f"could not listen on port {self.port}")
        if waited > self._ready_timeout:
            raise self._never_listened(self._ready_timeout)

    def send(self, command: int) -> None:
        now = monotonic()
        try:
            if now - self._sent_at > _SAFE_SILENCE_SECONDS and self._link.was_dropped():
                self._link.resume(self._connect())
                notices.warn(notices.RECONNECTED)
            self._link.send(command)
        except _FAULTS as error:
            raise self._failure(SceneLostError, _describe(error, self._settings.step_timeout_sec)) from error
        self._sent_at = now

    def receive(self) -> Frame:
        try:
            frame = self._link.receive()
        except _FAULTS as error:
            raise self._failure(SceneLostError, _describe(error, self._settings.step_timeout_sec)) from error
        if not frame.is_finite:
            raise self._failure(SceneLostError, f"sent values that are not finite: {frame}")
        if frame.done and frame.ending is Ending.NO_PLAYER:
            raise self._no_player()
        if self._delays:
            frame, self._held = self._held or frame, frame
        return frame

    def close(self) -> None:
        if self._greeted:
            self._link.close()
        if self._process:
            self._process.stop(at_once=True)  # Odisea never quits by itself

    def _greet(self, connection: socket.socket, seconds: float) -> None:
        """Detect how the game encodes its messages, and how many values it observes."""
        self._link, self._greeted = Link(connection), True
        connection.settimeout(seconds)  # it may listen before its level is ready
        try:
            first = self._link.greet()
        except _FAULTS as error:
            hint = "" if self._process else "Start it with ANNA_RL_MODE=1, and check --port."
            raise self._failure(RunError, _describe(error, seconds), hint) from error
        connection.settimeout(self._settings.step_timeout_sec)
        if not any(first.obs):
            raise self._no_player()
        padded = self._link.layout is not None and not any(first.obs[12:])
        self.width = 12 if padded else len(first.obs)

    def _connect(self) -> socket.socket:
        connection = socket.create_connection((LOOPBACK, self.port), self._settings.step_timeout_sec)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _read(self, line: str) -> None:
        self._cannot_listen |= line.startswith(_CANNOT_LISTEN)

    def _never_listened(self, seconds: float) -> RunError:
        if not self._process:
            return RunError(
                f"No game listened on port {self.port} within {seconds:g} s.",
                f"Start it with ANNA_RL_MODE=1 ANNA_PORT={self.port}, or leave out --no-launch.",
            )
        hint = (
            "If it is only slow, raise godot.ready_timeout_sec. If it has no AnnaBridge, use --bridge anna."
        )
        return self._failure(RunError, f"did not listen within {seconds:g} s", hint)

    def _no_player(self) -> InputError:
        return InputError(
            f"{self._title} has no player (invalid_player).",
            "Add the game's player to the scene, or train the stock pilot with --bridge anna.",
        )

    def _failure(self, kind: type[RunError], what: str, hint: str = "") -> RunError:
        self.close()
        return kind(
            f"{self._title} {what}.",
            f"{hint} Its log is {self.log}.".strip() if self.log else hint,
            output=self._process.last_output() if self._process else "",
        )


def _describe(error: Exception, seconds: float) -> str:
    if isinstance(error, TimeoutError):
        return f"stalled: it did not answer within {seconds:g} s"
    if isinstance(error, ProtocolError):
        return f"broke Odisea's protocol: {error}"
    return "quit or crashed"
