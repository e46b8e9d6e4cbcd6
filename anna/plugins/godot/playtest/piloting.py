"""The pilot's part of a playtest: it plays episodes, and its findings are checked in Godot."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna import Config, Listener, Policy, Request, RunError, StandIn
from anna.nav.paths.routes import RouteError
from anna.nav.scene import NavigationScene
from anna.plugins.godot.pilot import PRETRAINED
from anna.plugins.godot.playtest.play import Played, play
from anna.plugins.godot.playtest.replays import ATTEMPTS
from anna.toolkit.jobs import SavedModel, evaluation_seed, run_training

if TYPE_CHECKING:
    from anna.plugins.godot.playtest.examine import Examination

log = logging.getLogger(__name__)

_TOUR = {"godot.task.tour": True}
_TRAINING = {"timesteps", "init_model", "from_scratch"}
_TWIN_EPISODES, _SURVEY_EPISODES = 4096, 512
_GODOT_EPISODES, _EPISODES_PER_PILOT = (200, 2048), 32


@dataclass(frozen=True, kw_only=True)
class Piloted:
    found: "Examination"
    engine: str  # where the episodes were played
    model: Path
    about: Mapping[str, Any]  # what the scene tells a model
    in_godot: Played | None = None
    not_replayed: str = ""


def playtest_by_pilot(
    request: Request, file: SavedModel | None, folder: Path, listeners: Iterable[Listener]
) -> Piloted:
    """Train a pilot unless there is a `file`, let it play, and try its findings again in Godot."""
    file = file or _train(request, folder, listeners)
    config = file.configure(request)
    try:
        piloted, stand_in = _examine(config, file)
    except RouteError:  # the spawn and goal markers have no route, so tour the level and report it
        config = config.with_settings(_TOUR)
        piloted, stand_in = _examine(config, file)
    in_godot, not_replayed = _replay(config, file, piloted.found, stand_in) if stand_in else (None, "")
    return replace(piloted, in_godot=in_godot, not_replayed=not_replayed)


def survey_by_pilot(
    request: Request, file: SavedModel | None, folder: Path, listeners: Iterable[Listener]
) -> Piloted:
    """A short tour in the twin, for the real player to follow up. It trains a pilot only if asked to."""
    if not file and not _TRAINING.isdisjoint(request.resolve().chosen):
        file = _train(request, folder, listeners)
    file = file or SavedModel(Path(PRETRAINED.name), request)
    config = file.configure(request)
    quick = {"engine": "twin", "episodes": _SURVEY_EPISODES}
    unless_chosen = {key: value for key, value in quick.items() if key not in config.chosen}
    return _examine(config.with_settings(_TOUR | unless_chosen), file)[0]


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


def _examine(config: Config, file: SavedModel) -> tuple[Piloted, StandIn | None]:
    from anna.plugins.godot.playtest.examine import confirm, examine  # late: a baseline's check needs no Warp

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
        return Piloted(
            found=found, engine=scene.engine, model=file.location, about=scene.about
        ), scene.stand_in


def _replay(
    config: Config, file: SavedModel, found: "Examination", stand_in: StandIn
) -> tuple[Played | None, str]:
    """Recheck the findings and some episodes in Godot. Return (episodes, "") or (None, why not)."""
    from anna.plugins.godot.playtest.examine import confirm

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
