"""The start-up steps that all Godot environments share: choosing an engine, importing, and retrying."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import sleep
from typing import Any, TypeVar

from anna import Finding, RunError, Scene, SceneContext, SceneLostError, Spread
from anna.godot.engines import Engine, NoEngineError, find_engine, installed_engines
from anna.godot.project import Project, find_project
from anna.plugins.godot.preimport.steps import Preimport
from anna.plugins.godot.settings import GodotSettings
from anna.plugins.godot.spreading import spread_of

log = logging.getLogger(__name__)

_Started = TypeVar("_Started")
_RETRY_PAUSE_SECONDS = 1.0
_SECOND_CHANCES = 2  # retries for a game that crashed or was killed while it started
_SECONDS_FOR_A_PERSON = 1800.0


class ProjectScene(Scene):
    """The base of Godot scenes. Set `context` and `level_file`, and call `prepare` before starting a game."""

    context: SceneContext  # its settings are `GodotSettings`
    level_file: Path | None  # None for a bundled level
    repeatable = False  # a reset does not clear script state or the physics engine's caches
    hosts_node_of: str | None = None  # the name of the `SceneKind` whose exported node can run here
    shipped: Mapping[str, Any] | None = None  # the exported node that acts instead of Python, if any
    _prepared = False
    _fallback: Engine | None = None

    @property
    def project(self) -> Project | None:
        return find_project(self.level_file.parent) if self.level_file else None

    @property
    def major(self) -> int:
        """The major version of Godot that runs the scene: 3 or 4."""
        return self.choose_engine().major

    @property
    def ready_timeout(self) -> float:
        """Seconds to wait for a game to connect. If the user starts it, the default is 30 minutes."""
        settings: GodotSettings = self.context.settings
        is_set = "ready_timeout_sec" in settings.model_fields_set
        return settings.ready_timeout_sec if self.context.run.launch or is_set else _SECONDS_FOR_A_PERSON

    def choose_engine(self, *, window: bool = False) -> Engine:
        """The engine that fits the project and the settings. Raises `NoEngineError` if there is none."""
        godot_bin, prefer_server = self.context.run.godot_bin, self.context.settings.prefer_server
        return find_engine(self.project, godot_bin, window=window, prefer_server=prefer_server)

    def preimport(self) -> Sequence[Finding]:
        if not (preimport := self._preimport()):
            return ()
        self._prepared = True
        return preimport.in_full()

    def spread(self) -> Spread | str:
        spread = spread_of(self.context, self.project)
        if isinstance(spread, Spread):
            self.prepare()
        return spread

    def prepare(self) -> None:
        """Build and import the project if the settings ask for that. Later calls do nothing."""
        if os.environ.pop("ANNA_GODOT_MAX_FPS", ""):  # removed, so no game sees it and this warns once
            log.warning("ANNA_GODOT_MAX_FPS is ignored: given --max-fps, Godot 3 runs the wrong scene.")
        if not self._prepared and (preimport := self._preimport_if_engine()):
            if self.context.settings.preimport.before_train:
                preimport.before_run(training=self.context.purpose == "train")
            elif self.context.run.launch:
                preimport.require_built()
        self._prepared = True

    def start_with_retries(self, engine: Engine, start: Callable[[Engine], _Started]) -> _Started:
        """Return `start(engine)`, retrying a `RunError` as the settings allow. `start` must clean up."""
        retries, tried = self.context.settings.connect_max_retries, 0
        engine, second_chances = self._fallback or engine, min(self.max_restarts, _SECOND_CHANCES)
        while True:
            try:
                return start(engine)
            except RunError as error:
                if not self.context.run.launch:
                    raise
                unlucky = isinstance(error, SceneLostError) and tried < second_chances
                if other := self._ordinary_build(engine):
                    log.warning("%s Trying %s instead of the server build.", error.cause, other.path)
                    engine = self._fallback = other
                elif unlucky or tried < retries:
                    log.warning("%s Trying again.", error.cause)
                    tried += 1
                    sleep(_RETRY_PAUSE_SECONDS)
                else:
                    raise

    def _ordinary_build(self, failed: Engine) -> Engine | None:
        """The regular Godot build to fall back on after a headless server build failed, or None."""
        if failed.server and self.context.settings.server_fallback and not self.context.run.godot_bin:
            other = find_engine(self.project, None, prefer_server=False)
            return None if other.server else other
        return None

    def _preimport_if_engine(self) -> Preimport | None:
        """The import steps, or None without an engine. Raises if engines exist but lack C# support."""
        try:
            return self._preimport()
        except NoEngineError:
            run, uses_csharp = self.context.run, self.project and self.project.uses_csharp
            if run.launch and run.engine != "twin" and uses_csharp and installed_engines():
                raise
            return None

    def _preimport(self) -> Preimport | None:
        if not (self.level_file and (project := self.project)):
            return None
        scene = project.res_path(self.level_file)
        settings = self.context.settings.preimport
        return Preimport(self.choose_engine(), project, scene, settings, self.ready_timeout)
