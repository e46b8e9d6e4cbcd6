"""GTP over TCP: each connection has a board and a player of its own."""

import os
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import anna
from anna_go.gtp.session import Session
from anna_go.player import Player
from anna_go.referee import Limits

MAX_CONNECTIONS = 16


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would share a port that is in use

    def __init__(self, host: str, port: int, new_player: Callable[[], Player], limits: Limits) -> None:
        self._new_player = new_player
        self._limits = limits
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), socketserver.BaseRequestHandler)
        except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
            raise anna.InputError(
                f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}.",
                "Choose another --host or --port; port 0 takes a free one.",
            ) from None
        self.port: int = self.socket.getsockname()[1]

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):  # the controller left
            if not self._room.acquire(blocking=False):
                request.sendall(b"? too many connections\n\n")
                return
            try:
                with closing(self._new_player()) as player, request.makefile("rb") as commands:
                    Session(player, self._limits).converse(commands, request.sendall)
            finally:
                self._room.release()
