"""The connection to a Godot process that runs anna's addon: launching, connecting and loading a scene."""

import logging
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from anna import InputError, RunError
from anna.godot.bridge.connecting import connect
from anna.godot.bridge.editor_handshake import editor_handshake
from anna.godot.bridge.launch import BaseLaunch
from anna.godot.bridge.peer import Peer, listen
from anna.godot.bridge.wire import Kind, ProtocolError, Wire
from anna.plugins.godot.agents import faults
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.plugins.godot.agents.frames import Frames, Outcome
from anna.toolkit import shell_line

log = logging.getLogger(__name__)

LINK_VERSION = 1
_RENEW = "Run `anna init` in its project, and export it again if it is an export."


class Link(Peer[BaseLaunch]):
    """A connection to one game process. `spec` and `frames` are set only after `wait_for_scene`."""

    log_name = "agents"
    _IF_IT_QUIT = "no script may call quit() while AnnaLink.is_training()."

    spec: AgentSpec
    frames: Frames

    def __init__(self, launch: BaseLaunch, listener: socket.socket) -> None:
        super().__init__(launch, listener)
        # These names differ from those for anna's pilot, whose game may have the addon installed too.
        self.variables = {"ANNA_LINK_PORT": str(self.port), "ANNA_LINK_TOKEN": self.token}
        self.is_busy = False  # a reply is pending, or the connection is lost
        self.is_pressing = False  # a person pressed something, as of the latest `suggestions`
        self.has_warned = False  # whether its first script error has been logged

    def welcome(self, wire: Wire, hello: dict[str, Any]) -> None:
        self._wire = wire
        if hello.get("protocol") != LINK_VERSION:
            raise InputError(
                f"The game's addon speaks version {hello.get('protocol')} of the link, not {LINK_VERSION}.",
                _RENEW,
            )
        self.send_message({"protocol": LINK_VERSION})

    def check_still_coming(self, waited: float) -> None:
        try:
            super().check_still_coming(waited)
        except RunError as error:
            if not self.launch.attach:
                error.mend = f"{error.mend} It needs anna's addon. {_RENEW}"
            raise

    def load(self, request: dict[str, Any]) -> None:
        self.is_busy = True
        with self._talking() as wire:
            wire.set_timeout(self.launch.connect_timeout)
            wire.send_message({"ask": "load", **request})

    def wait_for_scene(self) -> None:
        facts = self._marked_message()
        if "failure" in facts or "fault" in facts:
            raise faults.refusal(self.launch.scene, facts, self.errors.first)
        with self._talking() as wire:
            wire.set_timeout(self.launch.step_timeout)
            self.spec = AgentSpec.of(facts)
        self.facts, self.frames, self.is_busy = facts, Frames(self.spec), False

    def reset(self, seeds: Sequence[int]) -> None:
        self.is_busy = True
        self.frames.roster.restart()
        self.send_message({"ask": "reset", "seeds": list(seeds)})

    def act(self, actions: Any) -> None:
        self.is_busy = True
        self.send_numbers(Kind.ACTIONS, self.frames.decisions(actions))

    def outcome(self) -> Outcome:
        with self._talking() as wire:
            while isinstance(frame := wire.receive_either(Kind.OUTCOME), dict) and "metrics" in frame:
                self.frames.metric_names = _names(frame["metrics"])
            if isinstance(frame, bytes):
                self.is_busy = False
                return self.frames.outcome(frame)
            if "fault" not in frame:
                raise ProtocolError("a message came where an outcome was due")
        self.parameters_read()  # waits for the game's output, which may hold the cause
        raise faults.refusal(self.launch.scene, frame, self.errors.first)

    def suggestions(self, who: str, rows: np.ndarray) -> np.ndarray:
        """Ask what a "person" or a "script" would do with the agents in the mask `rows`."""
        self.send_message({"ask": "suggest", "who": who, "rows": np.flatnonzero(rows).tolist()})
        if "fault" in (reply := self.receive_message()):
            self.parameters_read()  # waits for the game's output, which may hold the cause
            raise faults.refusal(self.launch.scene, reply, self.errors.first)
        self.is_pressing = bool(reply.get("pressing"))
        with self._talking():
            return self.frames.suggested_actions(reply.get("decisions"), rows)

    def picture(self, most_width: int) -> Any:
        self.send_message({"ask": "picture", "width": most_width})
        with self._talking() as wire:
            return self.frames.picture(wire.receive_either(Kind.PICTURE))

    def parameters_read(self) -> set[str]:
        """Ask which of `godot.parameters` the game's scripts have read. This also updates `errors`."""
        self.send_message({"ask": "mark"})
        message = self._marked_message()
        with self._talking():
            return set(_names(message.get("parameters", [])))

    def _marked_message(self) -> dict[str, Any]:
        message = self.receive_message()
        if self._process:
            self.errors.wait_for_mark()
        return message


def open_links(launch: BaseLaunch, count: int) -> list[Link]:
    """Start the games and return once all are connected. They have not loaded a scene yet."""
    with listen(launch.port) as listener, ExitStack() as waiting:
        links = [Link(launch, listener) for _ in range(count)]
        for link in links if launch.attach else ():
            if launch.project:
                waiting.enter_context(editor_handshake(launch.project, link.port, link.token))
                log.warning("Waiting for the game. Press Play in the editor of %s.", launch.project.root)
            else:
                line = shell_line(launch.command(), link.variables)
                log.warning("Waiting for the game on port %d. Start it with:\n%s", link.port, line)
        return connect(links, launch.project, attach=launch.attach)


def _names(listed: Any) -> list[str]:
    if not isinstance(listed, list):
        raise ProtocolError("a list of names was due")
    return [str(name) for name in listed]
