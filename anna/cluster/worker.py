"""A process on one node, which calls anna's functions there. Ray ends it when this process ends."""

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
_DOUBT_SECONDS = 2.0  # of silence, between checks that the node is still there
_SAME_ANNA = "Install the same anna on every node, in the Python that runs `ray start` there."

_shipping = threading.Lock()  # the first worker of a node fetches for the rest


class WorkerLostError(SceneLostError):
    """A worker died or stalled."""


class NodeLostError(WorkerLostError):
    """A worker's whole node has gone."""


class Worker:
    """A process on a node. The constructor does not wait, so several start together. Call `greet` first."""

    def __init__(self, cluster: Cluster, node: Node) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        self.node = node
        self._places: dict[str, str] = {}  # folders on the node, and what they stand for here
        self.cluster = cluster
        # It reserves no core, or a lost node's games could not crowd on to the others.
        placed = {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}
        self._actor = cluster.ray.remote(**placed)(_actor_class()).remote()
        self._identity = self._actor.identify.remote()
        self._awaited: deque[Any] = deque()

    def greet(self) -> None:
        """Refuse a node that runs a different version of anna."""
        theirs, failure = self._wait(self._identity, _START_SECONDS)
        if theirs is None:
            raise InputError(f"The node {self.node.host} has no anna that works.", _SAME_ANNA, output=failure)
        if theirs != (ours := serving.identity()):
            raise InputError(f"The node {self.node.host} has anna {theirs}, and this is {ours}.", _SAME_ANNA)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Begin a call. Calls run in order, and `answer` gives the result of the last call."""
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        self._awaited.append(self._actor.call.remote(request))

    def answer(self, seconds: float = math.inf) -> Any:
        """Return or raise the result of the last call, and log the worker's messages here."""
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
        """The node's copy of the shipment's root. Only what the node has never seen is sent."""
        with _shipping:
            for batch in shipment.batches(self.call(shipment.lacking, files)):
                self.call(shipment.store, batch)
            copy = self.call(shipment.unpack, files)
        self._places[str(copy)] = str(files.root).rstrip("/")
        return copy

    def mirror(self, folder: Path, without: Collection[str] = ()) -> Path:
        """A new folder on the node. What is written there comes back to `folder`, with the answers."""
        there = self.call(serving.new_mirror, without)
        self._places[str(there)] = str(folder)
        return there

    def as_here(self, text: str) -> str:
        for there, here in self._places.items():
            text = text.replace(there, here)
        return text

    def kill(self) -> None:
        """Kill the worker. Its child processes see their input close, and end too."""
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
    """The Ray actor. A local class is pickled whole, so even a node without anna can report that."""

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
