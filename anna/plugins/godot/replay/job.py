"""Finds a tape's level, imports its project, and plays the tape."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from anna import InputError, Request
from anna.godot.bridge.launch import Launch
from anna.godot.engines import find_engine, has_display
from anna.godot.project import PROJECT_FILE, find_project
from anna.godot.tapes.filming import check_filming, film
from anna.godot.tapes.replaying import replay
from anna.godot.tapes.tape import Tape
from anna.plugins.godot.output_files import check_output_file
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.replay.result import ReplayResult
from anna.toolkit.jobs import unstarted_scene

log = logging.getLogger(__name__)

TRIES = 3  # for an unsteady tape
# Whatever anna.toml says about training, a tape is played in the plain level.
_PLAIN = {"plays": "pilot", "bridge": "anna", "character": None, "also": (), "launch": True}


def run_replay(
    request: Request,
    path: Path,
    *,
    watch: bool = False,
    video: Path | None = None,
    scene: str | None = None,
    project: Path | None = None,
) -> ReplayResult:
    tape = Tape.load(path)
    file = _level_file(tape, path, scene, project)
    if watch and not has_display():
        raise InputError("There is no display to open a window on.", "Use --video instead, or set DISPLAY.")
    if video:
        check_filming(video)
        check_output_file(video, "--video")
    config = replace(request, forced={**_PLAIN, "scene": str(file)}).resolve()
    with unstarted_scene(config) as level:
        assert isinstance(level, LevelScene)
        launch = _launch(level, tape, watch=watch, draws=watch or bool(video))
        if (rate := launch.project.tick_rate) != tape.tick_rate:
            log.warning(
                "The tape was made at %d ticks a second, and the game now has %d.", tape.tick_rate, rate
            )
        if video:
            log.info("Filming %.0f s of play, which takes several times as long.", max(1, tape.seconds))
        for tries in range(1, TRIES + 1):
            played = film(tape, launch, video) if video else replay(tape, launch)
            result = ReplayResult(
                path=path.absolute(),
                scene=file,
                replay=played,
                tick_rate=rate,
                tries=tries,
                video=video,
                is_watched=watch,
            )
            if tape.steady or result.was_closed or not (played.missed or result.happened_again is False):
                break
            if tries < TRIES:
                log.info("The tape is unsteady, and missed. Playing try %d of %d.", tries + 1, TRIES)
        return result


def _launch(level: LevelScene, tape: Tape, *, watch: bool, draws: bool) -> Launch:
    launch = level.unseen_launch(tape.seen_as)
    if not draws:
        return launch
    engine = find_engine(launch.project, level.context.run.godot_bin, window=watch, prefer_server=False)
    if engine.server:
        raise InputError(
            f"A video needs an engine that draws, and {engine.path} is a server build.",
            "Name the ordinary build with --godot-bin.",
        )
    patience = level.context.settings.step_timeout_sec  # a game that draws answers more slowly
    return replace(launch, engine=engine, window=True, real_time=watch, step_timeout=patience)


def _level_file(tape: Tape, path: Path, scene: str | None, project: Path | None) -> Path:
    if scene and not scene.startswith("res://"):
        file = (project or Path()) / Path(scene).expanduser()
        if not (file.suffix in (".tscn", ".scn") and os.path.isfile(file)):  # noqa: PTH113 - it never raises
            raise InputError(f"There is no scene at {file}.", "Give --scene the path of a .tscn file.")
        return file.resolve()
    scene = scene or tape.scene
    own = [path.resolve().parent / tape.project] if tape.project else []
    folders = [project] if project else [*own, path.parent, Path.cwd()]
    projects = [found for folder in folders if os.path.isdir(folder) and (found := find_project(folder))]  # noqa: PTH112
    for file in (each.file(scene) for each in projects):
        if file.suffix in (".tscn", ".scn") and os.path.isfile(file):  # noqa: PTH113
            return file.resolve()
    if projects:
        raise InputError(
            f"The project in {projects[0].root} has no scene {scene}.",
            "Name the level with --scene, or its project with --project.",
        )
    raise InputError(
        f"{project} is not a Godot project." if project else f"The project of the tape {path} was not found.",
        f"Name the folder of its {PROJECT_FILE} with --project.",
    )
