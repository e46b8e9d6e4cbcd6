"""One TCP connection to Odisea, which sends commands and receives state messages ("frames")."""

import json
import socket
import struct

from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.odisea.frames import NARROW, WIDE, Frame, parse_line, unpack

RESET = 255
ACTIONS = 8
MAX_LINE_BYTES = 4096

_BINARY_COMMANDS = {command: bytes([command]) for command in (*range(ACTIONS), RESET)}
_JSON_COMMANDS = {
    command: json.dumps({"command": "RESET"} if command == RESET else {"action": command}).encode() + b"\n"
    for command in _BINARY_COMMANDS
}
_STRAGGLER_SECONDS = 1.0


class Link:
    """A connection to Odisea. Call `greet` first. Methods raise `OSError`, `EOFError` or `ProtocolError`."""

    def __init__(self, connection: socket.socket) -> None:
        self.layout: struct.Struct | None = None  # None for JSON
        self._socket = connection
        self._buffer = b""

    def greet(self) -> Frame:
        """Detect the encoding from the game's first message, then reset and return the new state."""
        self._fill(1)
        if self._buffer.startswith(b"{"):
            self.receive()
            self.send(RESET)
        else:
            self._fill(NARROW.size)
            self._socket.sendall(_BINARY_COMMANDS[RESET])
            self.layout = self._measure()
            self.receive()
        return self.receive()

    def resume(self, connection: socket.socket) -> None:
        """Continue the current episode over a new connection to the same game."""
        self.close()
        self._socket, self._buffer = connection, b""
        self.receive()

    def send(self, command: int) -> None:
        self._socket.sendall((_BINARY_COMMANDS if self.layout else _JSON_COMMANDS)[command])

    def receive(self) -> Frame:
        if layout := self.layout:
            self._fill(layout.size)
            data, self._buffer = self._buffer[: layout.size], self._buffer[layout.size :]
            return unpack(layout, data)
        while b"\n" not in self._buffer[:MAX_LINE_BYTES]:
            if len(self._buffer) >= MAX_LINE_BYTES:
                raise ProtocolError(f"a line is longer than {MAX_LINE_BYTES} bytes")
            self._fill(len(self._buffer) + 1)
        line, _, self._buffer = self._buffer.partition(b"\n")
        return parse_line(line)

    def was_dropped(self) -> bool:
        """Whether the game has closed the connection. Call it only when no reply is pending."""
        try:
            self._arrives(len(self._buffer) + 1, 0)
        except (EOFError, ConnectionError):
            return True
        return False

    def close(self) -> None:
        self._socket.close()

    def _measure(self) -> struct.Struct:
        """Detect from the first two binary messages whether each holds 12 (NARROW) or 13 (WIDE) values."""
        self._fill(2 * NARROW.size)
        # After 52 bytes, WIDE has its reward. NARROW has its done byte, then the next message's first float.
        first, *rest = self._buffer[NARROW.size - 1 : WIDE.size - 1]
        if first > 1 or (not any(rest) and self._arrives(2 * WIDE.size, _STRAGGLER_SECONDS)):
            return WIDE
        return NARROW

    def _arrives(self, size: int, seconds: float) -> bool:
        usual = self._socket.gettimeout()
        self._socket.settimeout(seconds)
        try:
            self._fill(size)
        except (TimeoutError, BlockingIOError):
            return False
        finally:
            self._socket.settimeout(usual)
        return True

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            if not (data := self._socket.recv(MAX_LINE_BYTES)):
                raise EOFError
            self._buffer += data
