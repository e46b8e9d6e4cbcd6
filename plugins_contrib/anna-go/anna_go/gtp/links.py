"""Bytes to and from a GTP engine, over TCP or pipes. Every fault is an OSError."""

import io
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from anna_go.child import Child

_CHUNK_BYTES = 8192


class Link(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes:
        """Wait up to `seconds` for data, and return at least one byte."""

    def close(self) -> None: ...


class SocketLink:
    def __init__(self, host: str, port: int, timeout: float) -> None:
        self._socket = socket.create_connection((host, port), timeout)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def receive(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        if data := self._socket.recv(_CHUNK_BYTES):
            return data
        raise ConnectionError("the connection closed")

    def close(self) -> None:
        self._socket.close()


class PipeLink:
    def __init__(self, command: Sequence[str]) -> None:
        self._child = Child(command, stderr=subprocess.PIPE)
        assert isinstance(self._child.stdout, io.BufferedReader)
        self._output = self._child.stdout.raw
        self._last_error_line = b""
        self._drain = threading.Thread(target=self._drain_stderr, daemon=True)
        self._drain.start()

    def send(self, data: bytes) -> None:
        try:
            self._child.stdin.write(data)
            self._child.stdin.flush()
        except OSError:  # on Windows, a broken pipe is EINVAL
            raise self._ended() from None

    def receive(self, seconds: float) -> bytes:
        data = bytearray()

        def read() -> None:
            with suppress(OSError, ValueError):  # the link was closed meanwhile
                data.extend(self._output.read(_CHUNK_BYTES))

        reader = threading.Thread(target=read, daemon=True)  # a pipe has no portable timeout of its own
        reader.start()
        reader.join(seconds)
        if reader.is_alive():
            raise TimeoutError
        if not data:
            raise self._ended()
        return bytes(data)

    def close(self) -> None:
        self._child.close()

    def _ended(self) -> ConnectionError:
        self._drain.join(1)
        words = self._last_error_line.decode(errors="replace")
        return ConnectionError(f"the program ended: {words}" if words else "the program ended")

    def _drain_stderr(self) -> None:
        assert self._child.process.stderr
        with self._child.process.stderr as stderr:
            while line := stderr.readline(_CHUNK_BYTES):
                self._last_error_line = line.strip() or self._last_error_line
