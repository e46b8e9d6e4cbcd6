"""`train`: one model, one scene, from the request to the verified file."""

import logging
import shlex
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from anna.core.config import Config, Request
from anna.core.errors import InputError, InterruptError
from anna.core.layers import Layer
from anna.core.listener import Listener, Progress
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.training.listeners import Audience
from anna.training.model import Model, check_fit, model_layers
from anna.training.model_file import ModelFile, keep_previous, read_model, writable_model_path, write_meta
from anna.training.monitor import Monitor
from anna.training.run import TrainingRun
from anna.training.run_folder import RunFolder
from anna.training.scenes import configure, open_scene
from anna.training.trainer import Trainer
from anna.training.verification import Verification, verify

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TrainResult:
    run_dir: Path
    model: Path
    scene: str
    algo: str
    engine: str
    timesteps: int  # of the whole run
    seconds: float  # from this call's first step to its last, without the verification
    steps_per_second: float
    resumed_from: int
    training_means: dict[str, float]  # over the last episodes
    verification: Verification | None = None

    def to_json(self) -> dict[str, Any]:
        verification = self.verification.to_json() if self.verification else None
        return vars(self) | {
            "run_dir": str(self.run_dir),
            "model": str(self.model),
            "verification": verification,
        }


def train(
    request: Request,
    *,
    init_model: Path | None = None,
    trust_model: bool = False,
    run_dir: Path | None = None,
    resume: bool = False,
    listeners: Iterable[Listener] = (),
) -> TrainResult:
    folder = RunFolder(run_dir) if run_dir else None
    start = None
    if resume:
        request, folder = _resumed(request, folder)
        start = folder.read_checkpoint()
    resumed_from = start.manifest.timesteps if start else 0
    if start is None and init_model:
        start = read_model(init_model, trust=trust_model)
    if start:
        inherited, pinned = model_layers(start)
        request = replace(request, inherited=inherited, pinned=pinned)

    config = configure(request)
    model_out = writable_model_path(config.run.model_out or Path(f"agents/models/anna_{config.run.algo}.zip"))
    if folder and resumed_from >= config.run.timesteps and (earlier := _finished(folder, model_out)):
        log.info("%s has done its %s steps. Raise --timesteps to go on.", folder.path, f"{resumed_from:,}")
        return earlier
    folder = folder or RunFolder.fresh(config)
    seed = stream_seed(config.run.seed, Stream.TRAIN, part=resumed_from)

    with ExitStack() as whole_run:
        with open_scene(config, "train", seed, folder.log_dir) as scene:
            model = _starting_model(config, scene, start, resumed_from)
            record = whole_run.enter_context(folder.occupied(config, resume=resume))
            audience = whole_run.enter_context(closing(Audience(folder.path, request.registry, listeners)))
            trainer = Trainer(model, folder, audience, config.run.checkpoint_every)
            scene.start()
            model.note_scene(config, scene)
            run = TrainingRun(Monitor(scene), seed=seed, steps=resumed_from, total_steps=config.run.timesteps)
            progress = _learn(trainer, run, model_out)
            keep_previous(model_out)
            _publish(model, model_out)

        result = TrainResult(
            run_dir=folder.path.absolute(),
            model=model_out.absolute(),
            scene=config.scene.name,
            algo=config.algorithm.name,
            engine=scene.engine,
            timesteps=progress.steps,
            seconds=progress.seconds,
            steps_per_second=progress.steps_per_second,
            resumed_from=resumed_from,
            training_means=model.manifest.training_means,
        )
        if scene.stand_in and config.run.verify:
            try:
                verification = verify(trainer, config, scene.stand_in)
            except (KeyboardInterrupt, InterruptError) as error:
                raise InterruptError(f"Interrupted. The model is in {model_out}, unverified.") from error
            model.note(verification=verification.to_json())
            _publish(model, model_out)
            result = replace(result, verification=verification)
        record["result"] = result.to_json()
    return result


def _resumed(request: Request, folder: RunFolder | None) -> tuple[Request, RunFolder]:
    """The run to continue, and the request with that run's settings under the new overrides."""
    wanted = {key: str(request.overrides[key]) for key in ("scene", "algo") if key in request.overrides}
    if "scene" in wanted:
        wanted["scene"] = request.registry.find_scene(wanted["scene"], request.run_settings()).name
    folder = folder or RunFolder.latest(request.run_settings().runs_dir, **wanted)
    record = folder.read_record()
    own = {key: record[key] for key in ("scene", "algo")}
    if not wanted.items() <= own.items():
        raise InputError(
            f"{folder.path} is a run of {own['algo']} on {own['scene']}.",
            "To go on with something else, start a new run with --init-model and one of its checkpoints.",
        )
    return replace(request, resumed=Layer("the resumed run", record["chosen"]), forced=own), folder


def _finished(folder: RunFolder, model_out: Path) -> TrainResult | None:
    """The result of a run that has nothing left to do. Writing its model again would displace a newer one."""
    result = folder.read_record().get("result")
    if not result or Path(result["model"]) != model_out.absolute() or not model_out.exists():
        return None
    paths = {"run_dir": folder.path.absolute(), "model": model_out.absolute()}
    idle = {
        "seconds": 0.0,
        "steps_per_second": 0.0,
        "resumed_from": result["timesteps"],
        "verification": None,
    }
    return TrainResult(**result | paths | idle)


def _starting_model(config: Config, scene: Scene, start: ModelFile | None, resumed_from: int) -> Model:
    if start:
        check_fit(start, scene, config.scene.name)
    model = Model.untrained(config, scene)
    if start:
        model.take_weights(start, with_state=resumed_from > 0)
    if start and resumed_from:
        model.note(timesteps=resumed_from, training_means=start.manifest.training_means)
    return model


def _learn(trainer: Trainer, run: TrainingRun, model_out: Path) -> Progress:
    model, folder = trainer.model, trainer.folder
    if not run.remaining:  # it was stopped between its last checkpoint and its end
        return run.snapshot(final=True)
    resuming = f", from step {run.steps:,}" if run.steps else ""
    about = (
        f"{model.manifest.algo} on {model.manifest.scene} ({run.scene.engine}, a batch of {run.scene.rows:,})"
    )
    log.info("Training %s for %s steps%s.", about, f"{run.total_steps:,}", resuming)
    try:
        return trainer.learn(run)
    except InterruptError as error:
        if not folder.checkpoints:
            raise
        saved = folder.checkpoints[-1]
        if not model_out.exists():  # half a training never displaces a finished model
            _publish(model, saved := model_out)
        command = shlex.join(["anna", "train", "--resume", "--run-dir", str(folder.path)])
        raise InterruptError(f"{error.cause} Saved {saved}.", f"Continue with: {command}") from error


def _publish(model: Model, path: Path) -> None:
    model.save(path)
    write_meta(path, model.manifest)
