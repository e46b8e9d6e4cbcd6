"""One Godot RL Agents game process: launching it or waiting for it, and exchanging messages with it."""

import logging
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from anna import FaultySceneError, InputError, RunError
from anna.godot.bridge.connecting import connect
from anna.godot.bridge.launch import BaseLaunch
from anna.godot.bridge.peer import LAST_PORT, Peer, listen
from anna.godot.bridge.wire import ProtocolError, Wire
from anna.godot.project import Project
from anna.plugins.godot.godot_rl.wire import SyncWire
from anna.toolkit import ONCE, shell_line

log = logging.getLogger(__name__)

USUAL_PORT = 11008
_HANDSHAKE = {"type": "handshake", "major_version": "0", "minor_version": "7"}
_TO_CONNECT = "The scene needs a Sync node whose control mode is Training, and a controller that trains."


@dataclass(frozen=True, kw_only=True)
class SyncLaunch(BaseLaunch):
    seed: int

    def command(self) -> list[str]:
        # Consecutive seeds give similar numbers in Godot. An odd multiplier spreads them without collisions.
        seed = self.seed * 2_654_435_761 % 2**31
        return [*self.arguments, f"--port={self.port}", f"--env_seed={seed}"]


class Game(Peer[SyncLaunch]):
    """A game process with a Sync node. `facts` holds its `env_info` reply, which describes its agents."""

    log_name = "rl"
    _IF_IT_QUIT = "no script may call quit() while it trains."

    def __init__(self, launch: SyncLaunch, listener: socket.socket) -> None:
        super().__init__(replace(launch, port=listener.getsockname()[1]), listener)
        self.due: str | None = None  # the type of the reply that is on its way
        self.is_closed = False
        self._has_warned = False

    def welcome(self, wire: Wire, hello: dict[str, Any]) -> None:
        self._wire = wire
        wire.set_timeout(self.launch.connect_timeout)
        self.send_message(_HANDSHAKE)
        self.ask({"type": "env_info"})
        self.facts = self.reply()

    def seconds_of_a_tick(self) -> float | None:
        """Ask the game for its physics delta, since the Sync node may override the project's tick rate."""
        self.ask({"type": "call", "method": "get_physics_process_delta_time"})
        match self.reply().get("returns"):
            case [float(seconds), *_] if 0 < seconds < 1:
                return seconds
        return None

    def ask(self, message: dict[str, Any], reply: str | None = None) -> None:
        self.due = reply or message["type"]
        self.send_message(message)

    def reply(self) -> dict[str, Any]:
        with self._talking() as wire:
            message = wire.receive_message()
            if message.get("type") != self.due:
                raise ProtocolError(f"{message.get('type')!r:.40} came where '{self.due}' was due")
            if self.due == "reset":  # loading is over, so use the shorter timeout
                wire.set_timeout(self.launch.step_timeout)
        if self.due == "step":
            self._warn_of_script_error()
        self.due = None
        return message

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Wrap the parsing of a reply, so that a `FaultySceneError` includes the game's script error."""
        try:
            with self._talking():
                yield
        except FaultySceneError as fault:
            self.close()  # so that all its output has been read
            fault.output = self._script_error
            raise

    def check_still_coming(self, waited: float) -> None:
        self._warn_of_script_error()
        try:
            super().check_still_coming(waited)
        except RunError as error:
            error.mend = f"{_TO_CONNECT} {error.mend}".strip()
            raise

    def close(self) -> None:
        if self._wire and not self.is_closed:
            with suppress(OSError):
                self._wire.set_timeout(0)
                self._wire.send_message({"type": "close"})
        self.is_closed = True
        super().close()

    def _admit(self, connection: socket.socket, awaited: Sequence[Self]) -> None:
        """Accept a connection unchecked: in this protocol the game sends no greeting and no token."""
        self.welcome(SyncWire(connection), {})

    @property
    def _script_error(self) -> str:
        """The first GDScript error in the game's output, as a sentence. The protocol reports no errors."""
        if not (error := self.errors.first):
            return ""
        return f"A script failed{f' at {error.place}' * bool(error.place)}: {error.message.rstrip('.')}."

    def _warn_of_script_error(self) -> None:
        if self.errors.first and not self._has_warned:
            self._has_warned = True
            log.warning("%s The game goes on.", self._script_error, extra=ONCE)

    def _failure(self, what: str, *, hung: bool = False, ended: bool = False) -> RunError:
        failure = super()._failure(what, hung=hung, ended=ended)
        if self._script_error:
            failure.mend = f"{self._script_error} {failure.mend}"
        return failure


def open_games(launches: Sequence[SyncLaunch], project: Project | None) -> list[Game]:
    """Start and connect the games. Each one's port is opened first, as a game tries to connect once."""
    attach = any(launch.attach for launch in launches)
    with ExitStack() as listening:
        games = []
        for launch in launches:
            if (launch.port or 0) > LAST_PORT:
                raise InputError(f"There is no port {launch.port} for one of the games.", "Lower --port.")
            games.append(Game(launch, listening.enter_context(listen(launch.port))))
            if attach:
                _say_how_to_start(games[-1].launch)
        return connect(games, project, attach=attach)


def _say_how_to_start(launch: SyncLaunch) -> None:
    if launch.arguments:
        how = f"Start it with:\n{shell_line(launch.command())}"
    elif launch.port == USUAL_PORT:
        how = "Press Play in the editor."
    else:
        how = f"Start it with --port={launch.port}, which the editor takes as Main Run Args."
    log.warning("Waiting for the game on port %d. %s", launch.port, how)
