"""The message format of Godot RL Agents: a 4-byte length, then JSON that may contain `inf` or `nan`."""

import json
import re
import struct
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from anna.godot.bridge import wire
from anna.godot.bridge.wire import MAX_FRAME_BYTES, ProtocolError, Wire

_LENGTH = struct.Struct("<I")
# Matches a JSON string (to skip it), or an infinity or NaN as C prints it.
_STRING_OR_ODD = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|(-?)(?:(inf)|nan(?:\(ind\))?)', re.DOTALL)


class SyncWire(Wire):
    def send_message(self, message: dict[str, Any]) -> None:
        payload = json.dumps(message, separators=(",", ":")).encode("ascii")
        self._connection.sendall(_LENGTH.pack(len(payload)) + payload)

    def receive_message(self, max_bytes: int = MAX_FRAME_BYTES) -> dict[str, Any]:
        (size,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if size > max_bytes:
            raise ProtocolError(f"a frame of {size} bytes is over the limit of {max_bytes}")
        return decoded(self._read(size))


def decoded(payload: bytes) -> dict[str, Any]:
    with suppress(ValueError):  # this parser is much faster, but takes only well-formed JSON
        if payload.isascii() and isinstance(message := from_json(payload), dict):
            return message
    text = payload.decode("latin-1")  # Godot sends a byte for each character
    try:
        return wire.decoded(text)
    except ProtocolError:
        return wire.decoded(_STRING_OR_ODD.sub(_as_python_reads_it, text))


def _as_python_reads_it(match: re.Match[str]) -> str:
    if match[0].startswith('"'):
        return match[0]
    return f"{match[1]}Infinity" if match[2] else "NaN"
