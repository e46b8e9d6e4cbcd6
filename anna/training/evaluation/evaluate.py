"""`anna eval`: scoring a model on unseen episodes, and comparing it with baseline policies."""

import itertools
import logging
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from anna.core.config import Config, Request
from anna.core.errors import InputError, WindowClosedError
from anna.core.learner import Policy
from anna.core.scene import Episodes, Recording, Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.system.film import check_video_path
from anna.training.evaluation.comparison import Comparison
from anna.training.evaluation.episodes import play
from anna.training.evaluation.own_settings import judging, warn_of_other_settings
from anna.training.evaluation.scores import Score, score_of
from anna.training.evaluation.tracking import tracking
from anna.training.models.model import Model, algorithm_of, check_fit, with_model
from anna.training.models.model_file import ModelFile
from anna.training.models.packed import PackedFile
from anna.training.models.shipped import ShippedFile, read_playable
from anna.training.models.staleness import warn_if_stale
from anna.training.runs.run_folder import RunFolder
from anna.training.runs.tally import join_episodes
from anna.training.scenes.opening import Purpose, configure, configure_without_torch, open_scene, start_scene

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class EvalResult(Score):
    model: Path
    scene: str
    sample_actions: bool
    baselines: dict[str, Score] = field(default_factory=dict)  # the scene's own, or "random" and "constant"
    baselines_left_out: dict[str, str] = field(default_factory=dict)  # why each skipped baseline was skipped
    constant_action: Any = None
    picture: Path | None = None
    video: Path | None = None

    def to_json(self) -> dict[str, Any]:
        baselines = {name: score.to_json() for name, score in self.baselines.items()}
        if self.constant_action is not None:
            baselines["constant"]["action"] = self.constant_action
        beside = {"baselines": baselines, "baselines_left_out": self.baselines_left_out}
        about = {"model": str(self.model), "scene": self.scene, "sample_actions": self.sample_actions}
        drawn = {"picture": self.picture and str(self.picture), "video": self.video and str(self.video)}
        return about | super().to_json() | beside | drawn


class EvalInterrupt(KeyboardInterrupt):
    """Ctrl-C came while the model played. `result` scores the batches of episodes that were over, if any."""

    def __init__(self, result: EvalResult | None, planned: int, early: Sequence[Episodes]) -> None:
        self.result = result
        self.planned = planned
        self.early = join_episodes(early) if early else None  # the short episodes of the unfinished batch


def evaluate(request: Request, path: Path, **options: Any) -> EvalResult:
    """Return the last of `results`."""
    return [*results(request, path, **options)][-1]


def results(
    request: Request,
    path: Path,
    *,
    trust_model: bool = False,
    baselines: bool = True,
    picture: Path | None = None,
    video: Path | None = None,
    usual_picture: bool = False,
) -> Generator[EvalResult, None, None]:
    """Yield the score of the model at `path` at once, and again with its picture and with each baseline.

    `usual_picture` lets a scene save its default picture beside the model.
    """
    if picture and picture.suffix.lower() not in (".png", ".gif"):
        raise InputError(f"Cannot draw a picture as {picture.name}.", "End its name with .png or .gif.")
    if video:
        check_video_path(video)
    file, request = _read(path, request, trust_model)
    config = configure_for(file, request)
    run = config.run
    records = bool(picture or video or run.render)
    beside = request.file.beside("agents/models") / file.path if isinstance(file, PackedFile) else file.path
    with playing(config, file, run.episodes, records=records) as (scene, policy):
        recording, picture = _start_recording(config, scene, picture, video, beside)
        if usual_picture and scene.always_drawn and not recording and os.access(beside.parent, os.W_OK):
            recording, picture = scene.record(), beside.with_suffix(".eval.png")
        log.info("Evaluating %s on %s (%s).", file.path, config.scene.name, scene.engine)
        result = replace(_score(config, file, scene, policy), coverage=scene.unwrapped.coverage())
        yield result
        for drawn in (picture, video):
            if recording and drawn:
                _save_recording(recording, drawn)
        result = replace(result, picture=picture and picture.absolute(), video=video and video.absolute())
        yield result
        if not baselines:
            return
        if not scene.shows_window and not isinstance(file, ShippedFile):  # an export may control the scene
            yield from _with_baselines(result, config, file, scene)
            return
    if request.registry.switched_to_attach(run):
        log.info("No baselines: they would play in the attached game.")
    elif isinstance(file, ShippedFile):
        with _opened(config.with_settings({"render": False}), file, run.episodes) as plain:
            plain.start()
            yield from _with_baselines(result, config, file, plain)
    else:
        with playing(config.with_settings({"render": False}), file, run.episodes) as (unseen, _):
            yield from _with_baselines(result, config, file, unseen)


def watch(request: Request, path: Path, *, trust_model: bool = False) -> Generator[Score, None, None]:
    """Play the model in a window, and yield each episode's score until the window or the caller stops."""
    file, request = _read(path, request, trust_model)
    config = configure_for(file, replace(request, forced={"render": True}))
    with playing(config, file, episodes=1) as (scene, policy):
        if not scene.shows_window:
            raise InputError(
                f"{config.scene.name} has no window to watch ({scene.engine}).",
                "Use --render for an animation, if the scene can draw itself.",
            )
        with suppress(WindowClosedError):
            for seed in itertools.count(stream_seed(config.run.seed, Stream.EVALUATE)):
                yield score_of(play(scene, policy, 1, seed, config.run.max_steps), scene)


def _read(path: Path, request: Request, trust: bool) -> tuple[ModelFile, Request]:
    file = read_playable(path, request, trust=trust)
    if (run := RunFolder(path)).record_path.is_file():
        request = judging(request, run.read_record(), file.manifest)
    return file, request


def configure_for(file: ModelFile, request: Request) -> Config:
    request = with_model(request, file)
    pinned = request.pinned
    if file.manifest.scene:
        pinned = replace(pinned, values={**pinned.values, "scene": file.manifest.scene})
    forced = {**request.forced, "algo": algorithm_of(file, request.registry).name}
    if isinstance(file, ShippedFile):
        forced |= file.shipped.settings(request.run_settings())
    request = replace(request, pinned=pinned, forced=forced)
    return (
        configure_without_torch(request) if isinstance(file, PackedFile | ShippedFile) else configure(request)
    )


@contextmanager
def playing(
    config: Config, file: ModelFile, episodes: int | None, *, records: bool = False, purpose: Purpose = "eval"
) -> Iterator[tuple[Scene, Policy]]:
    with _opened(config, file, episodes, records, purpose) as scene, _started(config, file, scene) as policy:
        warn_if_stale(file.manifest, config.scene.name, config.request.registry)
        warn_of_other_settings(config, file.manifest)
        trained_at = file.manifest.tick_rate
        if trained_at and scene.tick_rate and trained_at != scene.tick_rate:
            log.warning(
                "The model trained at %g ticks a second, and plays at %g.", trained_at, scene.tick_rate
            )
        yield scene, policy


@contextmanager
def _opened(
    config: Config, file: ModelFile, episodes: int | None, records: bool = False, purpose: Purpose = "eval"
) -> Iterator[Scene]:
    seed = stream_seed(config.run.seed, Stream.EVALUATE)
    with open_scene(config, purpose, seed, episodes=episodes, records=records) as scene:
        check_fit(file, scene, config.scene.name)
        yield scene


def _started(config: Config, file: ModelFile, scene: Scene) -> AbstractContextManager[Policy]:
    seed = stream_seed(config.run.seed, Stream.EVALUATE)
    if isinstance(file, ShippedFile):
        return file.shipped.playing(scene, config.run, seed)
    model = Model.from_file(file, config.request.registry, config.run)
    model.selves.load_state(file.state)
    start_scene(scene, model.selves)
    return nullcontext(model.learner.policy(sample=config.run.sample_actions, seed=seed))


def _score(config: Config, file: ModelFile, scene: Scene, policy: Policy) -> EvalResult:
    run = config.run

    def result(episodes: Episodes) -> EvalResult:
        score = score_of(file.manifest.with_success(episodes, scene), scene)
        return EvalResult(
            **vars(score), model=file.location, scene=config.scene.name, sample_actions=run.sample_actions
        )

    with tracking("model", run.episodes) as so_far:
        try:
            return result(
                play(scene, policy, run.episodes, stream_seed(run.seed, Stream.EVALUATE), run.max_steps)
            )
        except KeyboardInterrupt:
            scored = result(join_episodes(so_far.whole)) if so_far.whole else None
            raise EvalInterrupt(scored, run.episodes, so_far.early) from None


def _with_baselines(
    result: EvalResult, config: Config, file: ModelFile, scene: Scene
) -> Iterator[EvalResult]:
    for name, outcome, action in Comparison(scene, config.run, file.manifest, result).baselines():
        if isinstance(outcome, str):
            result = replace(result, baselines_left_out=result.baselines_left_out | {name: outcome})
        else:
            result = replace(result, baselines=result.baselines | {name: outcome}, constant_action=action)
        yield result


def _start_recording(
    config: Config, scene: Scene, picture: Path | None, video: Path | None, model: Path
) -> tuple[Recording | None, Path | None]:
    """Start recording if a picture or video is wanted. `render` without a window records a GIF instead."""
    asked = "--video" if video else "--picture" if picture else None
    if not asked and (scene.shows_window or not config.run.render):
        return None, None
    if recording := scene.record():
        if not asked:
            log.info("There is no window here, so writing an animation.")
        return recording, picture if asked else model.with_suffix(".gif")
    if asked:
        raise InputError(f"{config.scene.name} cannot draw itself ({scene.engine}).", f"Leave out {asked}.")
    log.warning("%s has no window and cannot draw itself, so --render shows nothing.", config.scene.name)
    return None, None


def _save_recording(recording: Recording, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        recording.save(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "Choose another name.") from error
