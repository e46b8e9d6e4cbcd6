"""Restarting a scene whose game crashed or stalled."""

import logging
from collections.abc import Callable
from typing import TypeVar

from anna.core.errors import RunError, SceneLostError
from anna.core.scene import Scene

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


class Restarts:
    """Restarts a crashed scene, up to `max_restarts` times in a row. A failed restart counts too."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._used = 0

    def forgive(self) -> None:
        """Reset the count of consecutive failures. Call it once the scene has made real progress."""
        self._used = 0

    def recover(self, error: RunError) -> None:
        """Close and restart the scene after `error`. Raise `SceneLostError` if no restarts are left."""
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
    """Call `work`, which must begin with a reset. If the scene crashes, restart it and call `work` again."""
    restarts = Restarts(scene)
    while True:
        try:
            return work()
        except SceneLostError as error:
            restarts.recover(error)
