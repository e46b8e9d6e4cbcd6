"""Runs a whole playtest of one level: chooses who plays, lets them, and saves the results."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from anna import Config, GateError, InputError, Listener, Request
from anna.godot.engines import NoEngineError
from anna.nav.level import Level
from anna.nav.levels.view import View
from anna.nav.paths.targets import marker_names
from anna.nav.scene import NavigationScene
from anna.plugins.godot.pilot import PRETRAINED
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.playtest.folder import USUAL_HOME, own_folder
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.overlay import level_digest
from anna.plugins.godot.playtest.piloting import Piloted, playtest_by_pilot, survey_by_pilot
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.saving import save, save_for_editor
from anna.plugins.godot.playtest.search.meeting import meet_player
from anna.plugins.godot.playtest.search.moves import UnplayableError
from anna.plugins.godot.playtest.search.outcome import Outcome
from anna.plugins.godot.playtest.search.playing import PlayerTest, Survey
from anna.plugins.godot.playtest.search.verdicts import upheld
from anna.plugins.godot.playtest.settings import PlaytestSettings
from anna.toolkit.jobs import SavedModel, unstarted_scene

log = logging.getLogger(__name__)


def run_playtest(
    request: Request,
    model: Path | None,
    out: Path | None,
    listeners: Iterable[Listener] = (),
    *,
    record: LevelRecord | None = None,
    needs_pilot: bool = False,
) -> PlaytestResult:
    """`record` is the level's part of a baseline. With `needs_pilot`, the pilot plays even if that holds."""
    request = replace(request, overrides={"plays": "pilot", **request.overrides})
    file = SavedModel(model, request) if model else None
    if file:
        _check_is_pilot(file)
    config = file.configure(request) if file else request.resolve()
    with ExitStack() as stack:
        scene = stack.enter_context(unstarted_scene(config))
        if not isinstance(scene, NavigationScene):
            raise InputError(
                f"{config.scene.name} is not a Godot level for anna's pilot, so it has no playtest.",
                "Name a level with --scene.",
            )
        folder = (out or request.file.beside(USUAL_HOME) / scene.name).absolute()
        job = _Job(config, file, scene, stack.enter_context(own_folder(folder)), listeners, record)
        project = scene.project if isinstance(scene, LevelScene) else None
        key = project.res_path(Path(config.scene.name)) if project else config.scene.name
        digest = level_digest(project, key) if project else ""  # now, since the level may be edited meanwhile
        result = job.run(needs_pilot=needs_pilot)
        if record:
            for finding in result.findings:
                finding.accepted = any(each.is_like(finding, result.view) for each in record.accepted)
        result = save(result, project, job.level_if_baked)
        save_for_editor(result, project, key, digest)
        return result


def _check_is_pilot(file: SavedModel) -> None:
    if file.manifest["scene"] and file.manifest["about"].get("task") != "navigation":
        raise InputError(
            f"{file.path} plays its scene's own agent, and a playtest can use only a model of anna's pilot.",
            "To playtest the level, leave out --model. To see how this model plays, use `anna eval`.",
        )


class _Job:
    def __init__(
        self,
        config: Config,
        file: SavedModel | None,
        scene: NavigationScene,
        folder: Path,
        listeners: Iterable[Listener],
        record: LevelRecord | None,
    ) -> None:
        self._config, self._file, self._scene, self._folder = config, file, scene, folder
        self._record, self._has_tapes = record, bool(record and record.tapes)
        self._piloting = (config.request, file, folder, listeners)
        self._piloted: Piloted | None = None
        self.level_if_baked: Level | None = None

    def run(self, *, needs_pilot: bool) -> PlaytestResult:
        outcome, excuse = None, ""
        try:
            outcome = self._by_player(needs_pilot=needs_pilot) if self._has_own_game else None
        except (UnplayableError, NoEngineError) as error:
            if self._has_tapes:
                kind = GateError if isinstance(error, UnplayableError) else InputError
                raise kind(
                    f"The baseline's tapes cannot be played. {error.cause}", error.mend, output=error.output
                ) from error
            if self._settings.played_by == "player":
                raise
            excuse = f"{error.cause} {error.mend}" if isinstance(error, UnplayableError) else ""
        if not outcome:
            if self._has_tapes:
                log.warning("The pilot plays, so the baseline's tapes are not replayed.")
            self._piloted = playtest_by_pilot(*self._piloting)
        piloted = self._piloted
        return PlaytestResult(
            scene=self._config.scene.name,
            engine=piloted.engine if piloted else "godot",
            model=piloted.model if piloted else Path(PRETRAINED.name),
            folder=self._folder,
            heat_maps=[],
            found=piloted.found if piloted else None,
            in_godot=piloted.in_godot if piloted else None,
            not_replayed=piloted.not_replayed if piloted else "",
            by_player=outcome,
            without_player=excuse,
            has_baseline=self._record is not None,
        )

    @cached_property
    def _settings(self) -> PlaytestSettings:
        assert isinstance(self._scene, LevelScene)
        settings: PlaytestSettings = self._scene.context.settings.playtest
        return settings

    @property
    def _has_own_game(self) -> bool:
        """Whether to look for the level's own player. Some settings ask for the pilot instead.

        A baseline's tapes outrank those, since anna.toml may hold them for training.
        """
        scene, run = self._scene, self._config.run
        if not isinstance(scene, LevelScene) or self._settings.played_by == "pilot":
            return False
        if self._settings.played_by == "player" and not scene.project:
            raise InputError(f"The bundled level {scene.name} has no player.", "Leave out --played-by.")
        asks_for_pilot = run.character or run.engine == "twin" or not run.verify
        asks_for_player = self._settings.played_by == "player" or self._has_tapes
        return bool(scene.project) and (asks_for_player or not asks_for_pilot)

    def _by_player(self, *, needs_pilot: bool) -> Outcome:
        record = self._record
        with ExitStack() as stack:
            is_view_known = self._has_tapes and not self._config.run.target
            view = record.view if record and is_view_known else self._level.view
            test = stack.enter_context(closing(self._met(view)))
            if self._has_tapes and (outcome := test.check()):
                self._piloted = survey_by_pilot(*self._piloting) if needs_pilot else None
                return outcome
            if view != self._level.view:  # the player's size has changed
                test = stack.enter_context(closing(self._met(self._level.view)))
            test.rehearse()
            outcome = test.search(self._level, self._survey(), self._config.run.seed)
        # Against a baseline too little is searched to weigh what the geometry suspects.
        suspected = self._piloted.found.findings if self._piloted and not self._has_tapes else []
        outcome.findings += upheld(suspected, outcome)
        outcome.findings.sort(key=lambda finding: finding.rank)
        return outcome

    @cached_property
    def _level(self) -> Level:
        assert isinstance(self._scene, LevelScene)
        self.level_if_baked = self._scene.baked_level()
        return self.level_if_baked

    def _met(self, view: View) -> PlayerTest:
        assert isinstance(self._scene, LevelScene)
        targets = marker_names(self._level)[1] if self._config.run.target else []
        return meet_player(self._scene, view, targets, self._record)

    def _survey(self) -> Survey | None:
        try:
            piloted = self._piloted = survey_by_pilot(*self._piloting)
        except InputError as error:
            if self._file:
                raise
            log.warning("%s The player searches with no map.", error.cause)
            return None
        network = SavedModel(Path(PRETRAINED.name), self._config.request).feed_forward()
        assert network
        return Survey(
            rules=piloted.found.rules, about=piloted.about, network=network, findings=piloted.found.findings
        )
