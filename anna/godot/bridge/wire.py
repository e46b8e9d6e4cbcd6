"""Messages to and from Godot: a type, a length, then JSON or float32s. See also `scripts/wire.gd`."""

import json
import socket
import struct
from enum import IntEnum
from typing import Any

import numpy as np

PROTOCOL_VERSION = 1
MAX_HELLO_BYTES = 4096
MAX_FRAME_BYTES = 256 * 2**20

_HEADER = struct.Struct("<II")
_FLOAT = np.dtype("<f4")


class Kind(IntEnum):
    MESSAGE = 1  # a JSON object; the other kinds hold float32, and any pixels after those
    NUMBERS = 2  # an answer from the game
    PLACE = 3
    DRIVE = 4
    GOALS = 5
    HUSH = 6
    ACTIONS = 16  # this and the next two are used only by the addon
    OUTCOME = 17
    PICTURE = 18


class ProtocolError(Exception):
    """The game sent a malformed message, or a message of an unexpected type."""


class Wire:
    """anna's end of a socket to a game. It raises `ProtocolError`, `EOFError` or `OSError`."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")

    def set_timeout(self, seconds: float) -> None:
        self._connection.settimeout(seconds)

    def send_message(self, message: dict[str, Any]) -> None:
        self._send(Kind.MESSAGE, json.dumps(message, ensure_ascii=False).encode(errors="replace"))

    def send_numbers(self, kind: Kind, numbers: np.ndarray) -> None:
        self._send(kind, numbers.astype(_FLOAT, copy=False).tobytes())

    def receive_message(self, max_bytes: int = MAX_FRAME_BYTES) -> dict[str, Any]:
        return decoded(self._read(self._header(max_bytes, Kind.MESSAGE)[1]))

    def receive_either(self, due: Kind) -> bytes | dict[str, Any]:
        """Return the bytes of the next message if its type is `due`, or a dict if it is a JSON message."""
        kind, size = self._header(MAX_FRAME_BYTES, due, Kind.MESSAGE)
        return self._read(size) if kind == due else decoded(self._read(size))

    def receive_numbers(self, count: int) -> np.ndarray:
        """Receive exactly `count` numbers, as a read-only array."""
        _, size = self._header(MAX_FRAME_BYTES, Kind.NUMBERS)
        if size != count * _FLOAT.itemsize:
            raise ProtocolError(f"{size} bytes came where {count} numbers were due")
        return np.frombuffer(self._read(size), _FLOAT)

    def close(self) -> None:
        self._incoming.close()
        self._connection.close()

    def _send(self, kind: Kind, payload: bytes) -> None:
        self._connection.sendall(_HEADER.pack(kind, len(payload)) + payload)

    def _header(self, max_bytes: int, *due: Kind) -> tuple[int, int]:
        kind, size = _HEADER.unpack(self._read(_HEADER.size))
        if kind not in due:
            raise ProtocolError(f"a frame of kind {kind} came where kind {due[0]} was due")
        if size > max_bytes:
            raise ProtocolError(f"a frame of {size} bytes is over the limit of {max_bytes}")
        return kind, size

    def _read(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data


def decoded(payload: bytes | str) -> dict[str, Any]:
    try:
        message = json.loads(payload, strict=False)
    except (ValueError, RecursionError) as error:
        raise ProtocolError(f"a message is not JSON ({error})") from error
    if not isinstance(message, dict):
        raise ProtocolError("a message is not a JSON object")
    return message
