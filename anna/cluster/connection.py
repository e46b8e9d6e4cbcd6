"""Joining a Ray cluster that the user has started, and tracking its live nodes. Ray is imported on use."""

import logging
import os
import re
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from anna.core.errors import InputError, RunError

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")
_REACH_SECONDS = 5.0  # long enough for TCP to try three times
_JOIN_SECONDS = 30.0
_SHUNNED_SECONDS = 120.0  # how long to avoid a lost node: by then Ray has dropped it, or it is back


@dataclass(frozen=True)
class Node:
    id: str
    host: str
    port: int
    cores: int


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address
        self.ray = _import_ray()
        self._shunned: dict[Node, float] = {}
        self._is_own = not self.ray.is_initialized()  # a caller's connection is used, and left open
        if self._is_own:
            _join(self.ray, address)
        if not self.nodes():
            self.close()
            raise InputError(
                f"No node of the Ray cluster at {address} offers a core.",
                "Start one with `ray start`, and a --num-cpus above 0.",
            )

    def nodes(self) -> list[Node]:
        """The live nodes that offer CPU cores, except those that were recently found unreachable."""
        listed = (
            Node(each["NodeID"], each["NodeManagerAddress"], each["NodeManagerPort"], int(cores))
            for each in self.ray.nodes()
            if each["Alive"] and (cores := each["Resources"].get("CPU", 0)) >= 1
        )
        return sorted((node for node in listed if not self._is_shunned(node)), key=lambda node: node.host)

    def has_lost(self, node: Node) -> bool:
        """Whether a node is gone. Ray may take a minute to notice, so this also tries the node's own port."""
        if self._is_shunned(node):
            return True
        if _why_unreachable(node.host, node.port) or node not in self.nodes():
            self.shun(node)
            return True
        return False

    def shun(self, node: Node) -> None:
        self._shunned[node] = time.monotonic() + _SHUNNED_SECONDS

    def close(self) -> None:
        if self._is_own:
            self.ray.shutdown()

    def _is_shunned(self, node: Node) -> bool:
        return time.monotonic() < self._shunned.get(node, 0)


def least_busy(nodes: Sequence[Node], load: Mapping[Node, int]) -> Node:
    """Choose the node for the next piece of work, so that each node's load is in proportion to its cores."""
    if not nodes:
        raise RunError("The Ray cluster has no node left that offers a core.", "Start one with `ray start`.")
    return min(nodes, key=lambda node: (load.get(node, 0) + 1) / node.cores)


def _import_ray() -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise InputError(
            "--ray needs the extra `ray`.", 'In a clone of anna, run: pip install ".[ray]"'
        ) from error
    return ray


def _join(ray: Any, address: str) -> None:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto":
        _check_address(address)
    joined: Future[None] = Future()

    def join() -> None:
        try:
            ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
            joined.set_result(None)
        except Exception as error:
            joined.set_exception(error)

    # On a thread, ray.init cannot block for minutes or replace the SIGTERM handler that saves a run.
    threading.Thread(target=join, daemon=True).start()
    try:
        joined.result(_JOIN_SECONDS)
    except Exception as error:
        raise InputError(
            f"Cannot join a Ray cluster at {address}.",
            "anna must run on one of its machines, with the same Python, Ray and token. To make this "
            "one of them: ray start --address HOST:PORT --num-cpus 0 --disable-usage-stats",
            output=str(error) or f"Ray did not let this process in within {_JOIN_SECONDS:g} s.",
        ) from error


def _check_address(address: str) -> None:
    """Raise unless `address` is a reachable HOST:PORT. Given other text, Ray might start a new cluster."""
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts[2]) < 2**16:
        raise InputError(
            f"'{address}' is not the address of a Ray cluster.",
            "Give the HOST:PORT that `ray start --head` printed, or auto for the cluster of this machine.",
        )
    if reason := _why_unreachable(parts[1].strip("[]"), int(parts[2])):
        raise InputError(
            f"No Ray cluster answers at {address}: {reason}.",
            "anna starts none. Check the address, or start one with `ray start --head`.",
        )


def _why_unreachable(host: str, port: int) -> str:
    try:
        socket.create_connection((host, port), _REACH_SECONDS).close()
    except (OSError, UnicodeError) as error:
        return str(getattr(error, "strerror", None) or error).lower()
    return ""
