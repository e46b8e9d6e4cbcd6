"""What every scene of a Godot project does before it plays, whichever bridge it speaks."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from time import sleep
from typing import TypeVar

from anna.core.errors import RunError
from anna.core.scene import Scene, SceneContext
from anna.godot.engines import Engine, find_engine
from anna.godot.project import Project, find_project
from anna.plugins.godot.settings import GodotSettings

log = logging.getLogger(__name__)

_Started = TypeVar("_Started")
_RETRY_PAUSE_SECONDS = 1.0


class ProjectScene(Scene):
    """A mixin. Set `context` and `level_file`; in `start`, call `prepare` and then `start_patiently`."""

    context: SceneContext  # its settings are `GodotSettings`
    level_file: Path | None  # None for a bundled level

    @property
    def project(self) -> Project | None:
        return find_project(self.level_file.parent) if self.level_file else None

    def choose_engine(self, *, window: bool = False) -> Engine:
        """Begin its command lines with `Engine.command`. Raises `NoEngineError` if none fits."""
        prefer_server = self.context.settings.prefer_server
        return find_engine(
            self.project, self.context.run.godot_bin, window=window, prefer_server=prefer_server
        )

    def prepare(self) -> None:
        """Whatever must come before the first game. Calling it again, after a restart, costs nothing."""
        if os.environ.pop("ANNA_GODOT_MAX_FPS", ""):
            log.warning("ANNA_GODOT_MAX_FPS is ignored: given --max-fps, Godot 3 runs the wrong scene.")

    def start_patiently(self, engine: Engine, start: Callable[[Engine], _Started]) -> _Started:
        """Call `start` again while it raises `RunError`, as far as the settings allow. It cleans up itself."""
        settings: GodotSettings = self.context.settings
        for _ in range(settings.connect_max_retries):
            try:
                return start(engine)
            except RunError as error:
                log.warning("%s Trying again.", error.cause)
                sleep(_RETRY_PAUSE_SECONDS)
        return start(engine)
