"""Bringing back a scene whose game crashed or stalled."""

import logging
from collections.abc import Callable
from typing import TypeVar

from anna.core.errors import RunError, SceneLostError
from anna.core.scene import Scene

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


class Restarts:
    """Counts a scene's failures in a row. A failed restart counts as a failure."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._used = 0

    def forgive(self) -> None:
        """Note real progress: the failures so far no longer count."""
        self._used = 0

    def recover(self, error: RunError) -> None:
        """Return with the scene started afresh, or raise the last failure."""
        limit = self._scene.max_restarts
        while self._used < limit:
            self._used += 1
            log.warning("%s Restarting (%d of %d).", error.cause, self._used, limit)
            self._scene.close()
            try:
                return self._scene.start()
            except RunError as failure:
                error = failure
        tried = f" Gave up after {limit} restart{'s' * (limit > 1)} in a row." if limit else ""
        raise SceneLostError(error.cause + tried, error.mend, output=error.output) from error


def with_restarts(scene: Scene, work: Callable[[], _Result]) -> _Result:
    """Do `work`, which begins with a reset, again from the start whenever the scene is lost."""
    restarts = Restarts(scene)
    while True:
        try:
            return work()
        except SceneLostError as error:
            restarts.recover(error)
