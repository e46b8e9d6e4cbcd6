"""A client for a GTP engine."""

import re
import time
from collections.abc import Callable
from contextlib import suppress

from anna_go.gtp.links import Link
from anna_go.player import CommError

MAX_REPLY_BYTES = 64 * 1024
_REPLY = re.compile(rb"([=?])([0-9]{0,10})(?:\s(.*))?", re.DOTALL)


class Client:
    """A GTP client that connects on demand. Any fault drops the link, so that no late reply is misread."""

    def __init__(self, connect: Callable[[], Link], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._link: Link | None = None
        self._unread = b""
        self._last_id = 0

    def ask(self, command: str) -> str:
        """Send a command, and return the text of its reply. Raises `CommError` on any failure."""
        try:
            return self._exchange(command)
        except (OSError, CommError) as error:
            step = command.split()[0] if self._link else "connect"
            self._drop()
            if isinstance(error, TimeoutError):
                raise CommError(f"{step}: no reply within {self._timeout:g} s") from None
            raise CommError(f"{step}: {getattr(error, 'strerror', None) or error}") from None

    def close(self) -> None:
        if self._link:
            with suppress(OSError):
                self._link.send(b"quit\n")
                self._link.receive(0.5)
        self._drop()

    def _exchange(self, command: str) -> str:
        self._link = self._link or self._connect()
        self._last_id += 1
        self._link.send(f"{self._last_id} {command}\n".encode())
        raw = self._next_reply(self._link)
        reply = _REPLY.fullmatch(raw)
        if reply is None:
            raise _not_gtp(raw)
        if reply[2] and int(reply[2]) != self._last_id:
            raise CommError("the reply has another command's id")
        text = (reply[3] or b"").decode(errors="replace").strip()
        if reply[1] == b"?":
            raise CommError(f"refused: {text}")
        return text

    def _next_reply(self, link: Link) -> bytes:
        deadline, received = time.monotonic() + self._timeout, 0
        while True:
            self._unread = self._unread.lstrip(b"\n")
            reply, end, rest = self._unread.partition(b"\n\n")
            if reply[:1] not in b"=?":
                raise _not_gtp(reply)
            if len(reply) > MAX_REPLY_BYTES or (received > MAX_REPLY_BYTES and not end):
                raise CommError(f"the reply is longer than {MAX_REPLY_BYTES:,} bytes")
            if end:
                self._unread = rest
                return reply
            if (seconds := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            data = link.receive(seconds)
            received += len(data)
            self._unread += data.replace(b"\r", b"")

    def _drop(self) -> None:
        link, self._link, self._unread = self._link, None, b""
        if link:
            link.close()


def _not_gtp(reply: bytes) -> CommError:
    first_line = reply.partition(b"\n")[0][:80].decode(errors="replace")
    return CommError(f"the reply is not GTP: {first_line} (is the engine in its GTP mode?)")
