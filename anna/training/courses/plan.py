"""Planning a training run. Making a `Plan` validates the input, but starts nothing and writes nothing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from anna.core.config import DEFAULT, Config, Request
from anna.core.demonstrations import Demonstrations
from anna.core.errors import InputError, MisfitError
from anna.core.masks import has_mask
from anna.core.scene import Scene
from anna.core.settings import HarnessSettings
from anna.core.system.machine import accelerators
from anna.core.system.notices import ONCE
from anna.training.courses.stages import Job, resolve_stages, with_named_stages
from anna.training.courses.starts import Start, choose_start
from anna.training.demos.fitting import demonstrations_for
from anna.training.evaluation.own_settings import warn_of_other_settings
from anna.training.models.model import Model, check_fit, with_model
from anna.training.models.model_file import ModelFile, writable_model_path
from anna.training.runs.position import Position
from anna.training.runs.resuming import resumed, run_to_resume
from anna.training.runs.run_folder import RunFolder
from anna.training.scenes.opening import open_scene

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    job: Job
    request: Request  # as the user made it
    config: Config  # the settings that all stages share
    stages: list[Config]
    folder: RunFolder
    resumes: bool
    start: ModelFile | None  # the checkpoint, or else the model to start from
    start_notice: str = ""
    resumed_from: int
    position: Position
    finished_model: Path | None  # the model that the resumed run wrote, if it had finished
    tag: str = ""  # added to default file names while another run is writing files of those names

    @property
    def harness(self) -> HarnessSettings:
        """The `[harness]` settings of the last stage, since the model is evaluated on that stage's scene."""
        return self.stages[-1].run.harness

    @property
    def has_checkpoint(self) -> bool:
        """Whether `start` is a checkpoint of this run. One that needed no training is at step 0."""
        return self.resumed_from > 0 or bool(self.position.stage_starts)

    @property
    def rounds(self) -> int:
        return self.harness.rounds if self.job == "harness" else 1

    @property
    def model_out(self) -> Path:
        run = self.config.run
        if self.job == "harness":
            return self.with_prefix("best.zip")
        usual = self.request.file.beside(f"agents/models/anna_{run.algo}{self.tag}.zip")
        return writable_model_path(self._named(run.model_out or usual))

    def with_prefix(self, ending: str) -> Path:
        return self._named(Path(f"{self.harness.output_prefix}{self.tag}_{ending}"))

    def starting_model(self, stages: list[Config], purpose: Literal["train", "plan"] = "train") -> Model:
        """Build or load the model that the run begins with, and check that it fits every stage's spaces."""
        with _unstarted(stages[0], purpose) as scene:
            if self.start:
                check_fit(self.start, scene, stages[0].scene.name)
            model = Model.untrained(stages[0], scene)
            recorded = [_checked_extras(stages[0], scene)]
        for number, stage in enumerate(stages[1:], 2):
            with _unstarted(stage, purpose) as scene:
                if misfit := model.manifest.misfit(scene):
                    raise MisfitError(
                        f"The model of stage 1 does not fit stage {number}, {stage.scene.name}: {misfit}.",
                        "One model goes through all the stages, so they need the same spaces.",
                    )
                recorded.append(_checked_extras(stage, scene))
            model.take_settings(stage)
        model.take_settings(stages[self.position.stage])  # first, so a saved replay buffer keeps its size
        if self.start:
            model.take_weights(self.start, with_state=self.has_checkpoint)
        if self.start and self.has_checkpoint:
            model.take_demonstrations(recorded[self.position.stage])  # only fine-tuning may be left
            model.note(**self.start.manifest.model_dump(exclude={"algo_settings", "versions"}))
        return model

    def check(self) -> None:
        """Dry-run the plan, raising any error that can be found without the device or a running game."""
        with suppress(_UnknownSpacesError):
            stages = [stage.with_settings({"device": "cpu"}) for stage in self.stages]
            self.starting_model(stages, "plan").learner.check_room()

    def to_json(self) -> dict[str, Any]:
        run, shared = self.config.run, self.config.entries
        stages = [
            {
                "scene": stage.scene.name,
                **stage.run.model_dump(include={"timesteps", "num_envs", "until_success", "until_plateau"}),
                "settings": {
                    key: entry.value
                    for key, entry in stage.entries.items()
                    if entry.source.startswith("stage ") and key not in ("scene", "timesteps")
                },
            }
            for stage in self.stages
        ]
        return {
            "job": self.job,
            "algo": run.algo,
            "profile": run.profile,
            "device": run.device,
            "device_available": run.device in ("auto", "cpu") or run.device in accelerators(),
            "cpu_threads": run.threads,
            "stages": stages,
            "rounds": self.rounds,
            "timesteps": self.rounds * sum(stage.run.timesteps for stage in self.stages),
            "resumed_from": self.resumed_from,
            "started_from": self.position.started_from,
            "run_dir": str(self.folder.path.absolute()),
            "model": str(self.model_out.absolute()),
            "settings": {
                key: {"value": entry.value, "source": entry.source}
                for key, entry in shared.items()
                if entry.source != DEFAULT and key.partition(".")[0] not in ("scene", "timesteps", "stages")
            },
        }

    def _named(self, path: Path) -> Path:
        return Path(str(path).replace("{run}", self.folder.path.name))


class _UnknownSpacesError(Exception):
    """The scene's observation and action spaces are unknown until a game is started."""


@contextmanager
def _unstarted(config: Config, purpose: Literal["train", "plan"]) -> Iterator[Scene]:
    """Open a scene with temporary logs, since the run gets a folder only once its input is checked."""
    with open_scene(config, purpose, 0) as scene:
        if purpose == "plan" and not hasattr(scene, "observation_space"):
            raise _UnknownSpacesError
        yield scene


def _checked_extras(config: Config, scene: Scene) -> Demonstrations | None:
    """Warn of a mask that the algorithm ignores, and return the stage's recordings, which must fit."""
    if not config.algorithm.masks and any(has_mask(*spaces) for spaces in scene.own_spaces):
        log.warning("%s does not obey the scene's action mask. ppo does.", config.algorithm.name, extra=ONCE)
    return demonstrations_for(config, scene)


def make_plan(request: Request, job: Job, *, trust_model: bool = False) -> Plan:
    asked = request
    folder = run_to_resume(request, job)
    checkpoint = folder.read_checkpoint() if folder else None
    done = checkpoint.manifest.timesteps if checkpoint else 0
    if folder:
        request = resumed(request, job, folder)
    if job != "train":
        request = with_named_stages(request)
    if checkpoint:
        position = _position_of(checkpoint)
        start = _from_checkpoint(replace(request, pretrained=position.pretrained), job, checkpoint)
    else:
        start = choose_start(request, partial(resolve_stages, job=job), trust_model=trust_model)
        origin = start.file and str(start.file.location)
        position = Position(started_from=origin, pretrained=start.request.pretrained)

    request = start.request
    stages = resolve_stages(request, job)
    config = stages[0]
    if job != "train":
        config = replace(request, forced={**request.forced, "scene": config.scene.name}).resolve()
    if folder and checkpoint and job == "train":
        _check_budget(config.run.timesteps, done, folder)
        warn_of_other_settings(config, checkpoint.manifest)
    plan = Plan(
        job=job,
        request=asked,
        config=config,
        stages=stages,
        folder=folder or RunFolder.fresh(config, config.scene.name if len(stages) == 1 else job),
        resumes=folder is not None,
        start=start.file,
        start_notice=start.notice,
        resumed_from=done,
        position=position,
        finished_model=folder.finished_model(done) if folder and checkpoint else None,
    )
    writable_model_path(plan.model_out, "--output-prefix" if job == "harness" else "--model-out")
    return plan


def _from_checkpoint(request: Request, job: Job, checkpoint: ModelFile) -> Start:
    inheriting = with_model(request, checkpoint)
    if job == "train":
        return Start(inheriting, checkpoint)
    # In a curriculum, one stage's settings must not reach the next. Only the network is the same in all.
    stored, shaping = inheriting.inherited, {"net_arch", "activation"}
    shape = {key: value for key, value in stored.values.items() if shaping & {*key.split(".")}}
    request = replace(request, model=inheriting.model, inherited=replace(stored, values=shape))
    return Start(request, checkpoint)


def _check_budget(wanted: int, done: int, folder: RunFolder) -> None:
    """Refuse a budget below the steps done so far, which would end the run for good."""
    if wanted < min(done, folder.read_record()["settings"]["timesteps"]["value"]):
        raise InputError(
            f"{folder.path} has done {done:,} steps already, which is more than {wanted:,}.",
            "--timesteps counts the whole run. Raise it, or leave it out.",
        )


def _position_of(checkpoint: ModelFile) -> Position:
    try:
        return Position.model_validate(checkpoint.state["position"])
    except (KeyError, ValidationError) as error:
        raise InputError(
            f"{checkpoint.path} does not say how far its run had come.",
            "Start a new run from it with --init-model.",
        ) from error
