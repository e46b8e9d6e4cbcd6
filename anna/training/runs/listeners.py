"""Sending a run's progress to its listeners, so that a failing listener cannot stop the run."""

import json
import logging
import math
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from anna.core.discovery.loading import load_object
from anna.core.listener import Listener, Progress
from anna.core.registry import Registry
from anna.core.system.files import drop_torn_line
from anna.training.runs.position import Position

log = logging.getLogger(__name__)


class MetricsLog(Listener):
    """Appends each progress report to the run's metrics.jsonl, as one line."""

    VERSION = 1

    def __init__(self, folder: Path, position: Callable[[], Position]) -> None:
        self._position = position
        self._path = folder / "metrics.jsonl"
        drop_torn_line(self._path)

    def on_progress(self, progress: Progress) -> None:
        scalars = {name: value if math.isfinite(value) else None for name, value in progress.scalars.items()}
        position = self._position()
        place = {"phase": progress.phase, "round": len(position.rounds) + 1, "stage": position.stage + 1}
        line = {"version": self.VERSION, **place, "steps": progress.steps, **scalars}
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")


class AllListeners(Listener):
    """Forwards to the metrics log and to all listeners. A listener that fails is reported and dropped."""

    def __init__(
        self, folder: Path, registry: Registry, others: Iterable[Listener], position: Callable[[], Position]
    ) -> None:
        self._listeners = {f"{type(each).__name__} {n}": each for n, each in enumerate(others, 1)}
        self._callers = set(self._listeners)
        self._listeners["metrics.jsonl"] = MetricsLog(folder, position)
        for name in registry.listeners.claims:
            self._guarded(name, partial(self._load, name, registry, folder))

    def on_progress(self, progress: Progress) -> None:
        for name, listener in list(self._listeners.items()):
            if progress.phase == "warm-up" and name not in self._callers:
                continue  # warm-up steps do not belong on the run's curves
            if not self._guarded(name, partial(listener.on_progress, progress)):
                self._guarded(name, self._listeners.pop(name).close)

    def close(self) -> None:
        for name, listener in self._listeners.items():
            self._guarded(name, listener.close)

    def _load(self, name: str, registry: Registry, folder: Path) -> None:
        self._listeners[name] = load_object(registry.listeners[name].factory)(folder)

    def _guarded(self, name: str, call: Callable[[], None]) -> bool:
        try:
            call()
        except Exception as error:
            log.warning("The listener %s failed, and the run goes on without it: %s", name, error)
            return False
        return True
