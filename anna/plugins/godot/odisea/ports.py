"""Reserves free localhost ports for Odisea processes to listen on."""

import itertools
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from anna import InputError
from anna.godot.bridge.peer import LAST_PORT, LOOPBACK
from anna.toolkit.machine import try_lock

USUAL_PORT = 5000
_SEARCHED = 200


@contextmanager
def reserved_ports(count: int, first: int | None) -> Iterator[list[int]]:
    """Reserve free ports, from `first` upwards if it is given. Start the games before the context ends."""
    with ExitStack() as claims, ExitStack() as held:

        def claim(port: int) -> bool:
            return claims.enter_context(try_lock(f"port {port}"))

        candidates: Iterator[int] = itertools.repeat(0, _SEARCHED + count)
        if first:  # two sockets that do not listen can bind the same port, so take a lock per port too
            candidates = filter(claim, range(first, min(first + _SEARCHED + count, LAST_PORT + 1)))
        ports: list[int] = []
        while len(ports) < count:
            port = held.enter_context(_bind_next(candidates, first)).getsockname()[1]
            # On Linux, a game can listen on a port that is still bound here, and no other run is given it.
            if first or sys.platform == "linux" or claim(port):
                ports.append(port)
        if sys.platform != "linux":
            held.close()
        yield ports


def _bind_next(candidates: Iterator[int], first: int | None) -> socket.socket:
    for port in candidates:
        holder = socket.socket()
        if sys.platform == "linux":
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind((LOOPBACK, port))
        except OSError:
            holder.close()
        else:
            return holder
    raise InputError(
        f"Too few ports are free{f' from {first} upwards' if first else ''}.", "Choose another with --port."
    )
