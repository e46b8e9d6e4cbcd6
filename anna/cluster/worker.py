"""A process on a cluster node that runs anna's functions on request. Ray ends it when its caller exits."""

import logging
import math
import pickle
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

from anna.cluster import serving, shipment
from anna.cluster.connection import Cluster, Node
from anna.cluster.shipment import Shipment
from anna.core.errors import AnnaError, InputError, SceneLostError

_START_SECONDS = 120.0
_DOUBT_SECONDS = 2.0  # while a call is unanswered, check this often that the node is still there
_SAME_ANNA = "Install the same anna on every node, in the Python that runs `ray start` there."

_shipping = threading.Lock()  # so that only the first worker of a node is sent the files


class WorkerLostError(SceneLostError):
    """A worker died or stalled."""


class NodeLostError(WorkerLostError):
    """The cluster node that a worker ran on has died or become unreachable."""


class Worker:
    """A handle to a remote process, which starts in the background. Call `greet` before other methods."""

    def __init__(self, cluster: Cluster, node: Node) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        self.node = node
        self._places: dict[str, str] = {}  # maps each folder on the node to its local counterpart
        self.cluster = cluster
        # The actor reserves no core, so that a lost node's games can move to nodes that are already full.
        placed = {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}
        self._actor = cluster.ray.remote(**placed)(_actor_class()).remote()
        self._identity = self._actor.identify.remote()
        self._awaited: deque[Any] = deque()

    def greet(self) -> None:
        """Wait for the worker to start, and raise if its node lacks anna or has another version."""
        theirs, failure = self._wait(self._identity, _START_SECONDS)
        if theirs is None:
            raise InputError(f"The node {self.node.host} has no anna that works.", _SAME_ANNA, output=failure)
        if theirs != (ours := serving.identity()):
            raise InputError(f"The node {self.node.host} has anna {theirs}, and this is {ours}.", _SAME_ANNA)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Start a remote call without waiting. Calls run in order; `answer` returns the last result."""
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        self._awaited.append(self._actor.call.remote(request))

    def answer(self, seconds: float = math.inf) -> Any:
        """Wait for all pending calls and return the last result. Remote errors and logs are relayed."""
        while self._awaited:
            reply: serving.Reply = pickle.loads(self._wait(self._awaited.popleft(), seconds))
            for name, level, message, extra in reply.notices:
                logging.getLogger(name).log(level, "%s", self.as_here(message), extra=extra)
            for (there, name), content in reply.files.items():
                shipment.write_file(Path(self._places[there], name), content)
        if isinstance(error := reply.value, AnnaError):
            error.cause = f"On {self.node.host}: {self.as_here(error.cause)}"
            error.mend, error.output = self.as_here(error.mend), self.as_here(error.output)
            raise error
        return reply.value

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.ask(function, *arguments)
        return self.answer()

    def ship(self, files: Shipment) -> Path:
        """Send the files that the node has not cached, and return the project's folder on the node."""
        with _shipping:
            for batch in shipment.batches(self.call(shipment.lacking, files)):
                self.call(shipment.store, batch)
            copy = self.call(shipment.unpack, files)
        self._places[str(copy)] = str(files.root).rstrip("/")
        return copy

    def mirror(self, folder: Path, without: Collection[str] = ()) -> Path:
        """Create and return a folder on the node whose files are copied to the local `folder` in replies."""
        there = self.call(serving.new_mirror, without)
        self._places[str(there)] = str(folder)
        return there

    def as_here(self, text: str) -> str:
        for there, here in self._places.items():
            text = text.replace(there, here)
        return text

    def kill(self) -> None:
        """Kill the worker. Its child processes exit too, when their standard input closes."""
        with suppress(self.cluster.ray.exceptions.RayError):
            self.cluster.ray.kill(self._actor)

    def _wait(self, result: Any, seconds: float) -> Any:
        ray, deadline = self.cluster.ray, monotonic() + seconds
        while True:
            try:
                return ray.get(result, timeout=_DOUBT_SECONDS)
            except ray.exceptions.GetTimeoutError:
                fate = f"did not answer within {seconds:g} s" if monotonic() > deadline else ""
                output = ""
            except ray.exceptions.RayError as error:
                fate, output = "died", str(error).strip()[-600:]
            if self.cluster.has_lost(self.node):
                raise NodeLostError(f"The node {self.node.host} is lost.")
            if fate:
                raise WorkerLostError(f"A worker on {self.node.host} {fate}.", output=output)


@cache
def _actor_class() -> type:
    """Define the Ray actor class. A local class is pickled by value, so it loads on a node without anna."""

    class AnnaWorker:
        def identify(self) -> tuple[str | None, str]:
            try:
                from anna.cluster.serving import identity, serve
            except Exception as error:
                return None, f"{type(error).__name__}: {error}"
            self._serve = serve
            return identity(), ""

        def call(self, request: bytes) -> bytes:
            return self._serve(request)

    return AnnaWorker
