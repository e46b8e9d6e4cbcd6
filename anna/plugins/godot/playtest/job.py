"""Runs a whole playtest: trains an agent, plays episodes, checks findings in Godot and saves the results."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from anna import Config, InputError, Listener, Policy, Request, RunError, StandIn
from anna.nav.paths.routes import RouteError
from anna.nav.scene import NavigationScene
from anna.plugins.godot.playtest.examine import Examination, confirm, examine
from anna.plugins.godot.playtest.folder import FINDINGS_FILE, heat_maps_in, own_folder
from anna.plugins.godot.playtest.heat_maps import draw_floors
from anna.plugins.godot.playtest.play import Played, play
from anna.plugins.godot.playtest.replays import ATTEMPTS
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.toolkit import write_json
from anna.toolkit.jobs import SavedModel, evaluation_seed, run_training, unstarted_scene

log = logging.getLogger(__name__)

_TOUR = {"godot.task.tour": True}
_TWIN_EPISODES = 4096
_GODOT_EPISODES, _EPISODES_PER_PILOT = (200, 2048), 32


def run_playtest(
    request: Request, model: Path | None, out: Path | None, listeners: Iterable[Listener] = ()
) -> PlaytestResult:
    request = replace(request, overrides={"plays": "pilot", **request.overrides})
    file = SavedModel(model, request) if model else None
    config = file.configure(request) if file else request.resolve()
    title = _level_name(config)
    with own_folder((out or request.file.beside("agents/playtests") / title).absolute()) as folder:
        file = file or _train(request, folder, listeners)
        config = file.configure(request)
        try:
            found, engine, stand_in = _examine(config, file)
        except RouteError:  # the spawn and goal markers have no route, so tour the level and report it
            config = config.with_settings(_TOUR)
            found, engine, stand_in = _examine(config, file)
        in_godot, not_replayed = _replay(config, file, found, stand_in) if stand_in else (None, "")

        heat_maps = draw_floors(title, found, folder)
        for stale in set(heat_maps_in(folder)) - set(heat_maps):
            stale.unlink()
        result = PlaytestResult(
            scene=config.scene.name,
            engine=engine,
            model=file.location,
            folder=folder,
            heat_maps=heat_maps,
            found=found,
            in_godot=in_godot,
            not_replayed=not_replayed,
        )
        write_json(folder / FINDINGS_FILE, result.to_json())
    return result


def _level_name(config: Config) -> str:
    with unstarted_scene(config) as scene:
        if not isinstance(scene, NavigationScene):
            raise InputError(
                f"{config.scene.name} is not a Godot level for anna's pilot, so it has no playtest.",
                "Name a level with --scene.",
            )
        return scene.name


def _train(request: Request, folder: Path, listeners: Iterable[Listener]) -> SavedModel:
    """Train an agent to explore the level. Its files stay in `folder`, hidden from other commands."""
    own = {"model_out": folder / "pilot.zip", "runs_dir": folder / "runs", "run_dir": None, "resume": "never"}
    forced = {**request.forced, **own, **_TOUR, "verify": False}
    return SavedModel(run_training(replace(request, forced=forced), listeners).model, request)


@contextmanager
def _navigating(
    config: Config, file: SavedModel, most: int | None
) -> Iterator[tuple[NavigationScene, Policy]]:
    with file.probing(config, most) as (scene, policy):
        assert isinstance(scene, NavigationScene)
        yield scene, policy


def _examine(config: Config, file: SavedModel) -> tuple[Examination, str, StandIn | None]:
    with _navigating(config, file, None) as (scene, policy):
        episodes = config.run.episodes
        if "episodes" not in config.chosen:
            fewest, most = _GODOT_EPISODES
            episodes = (
                _TWIN_EPISODES if scene.stand_in else max(fewest, min(most, _EPISODES_PER_PILOT * scene.rows))
            )
        found = examine(scene, policy, episodes, evaluation_seed(config))
        if not scene.stand_in:
            confirm(scene, policy, found.findings)
        return found, scene.engine, scene.stand_in


def _replay(
    config: Config, file: SavedModel, found: Examination, stand_in: StandIn
) -> tuple[Played | None, str]:
    """Recheck the findings and some episodes in Godot. Return (episodes, "") or (None, why not)."""
    if not config.run.verify:
        return None, "--no-verify was given"
    if stand_in.real is None:
        return None, "no Godot was found"
    seeds = found.played.seeds[: config.run.verify_episodes]
    most = max(len(seeds), ATTEMPTS * len(found.findings))
    try:
        with _navigating(config.with_settings(stand_in.real), file, most) as (scene, policy):
            log.info("Replaying the findings and %s episodes in Godot.", f"{len(seeds):,}")
            confirm(scene, policy, found.findings)
            return play(scene, policy, seeds), ""
    except RunError as error:  # the simulation's findings are still worth reporting
        log.warning("%s", error)
        return None, "Godot failed"
