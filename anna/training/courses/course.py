"""Training one model through its stages, for `train`, `curriculum` and `harness` alike."""

import logging
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from time import monotonic

from anna.core.config import Config, settings_to_json
from anna.core.listener import Listener
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.training.courses.plan import Plan
from anna.training.courses.plateau import PlateauWatch
from anna.training.demos.fitting import demonstrations_for
from anna.training.evaluation.evaluator import Evaluator, evaluating
from anna.training.evaluation.verification import Verification, in_engine, verify
from anna.training.models.model import Model
from anna.training.models.staleness import warn_if_stale
from anna.training.runs.monitor import Monitor
from anna.training.runs.position import Plateau
from anna.training.runs.run import StageRun, TrainingRun
from anna.training.runs.trainer import Trainer
from anna.training.scenes.opening import open_scene, start_scene, started_scene

log = logging.getLogger(__name__)

_CONFIRMING_EPISODES = 100


class Course:
    """Trains one model through the stages of a plan. `deadline` is a `time.monotonic` value."""

    def __init__(
        self, plan: Plan, stages: list[Config], model: Model, listener: Listener, deadline: float
    ) -> None:
        self.plan = plan
        self.stages = stages
        self.model = model
        self.position = model.position = plan.position.model_copy(deep=True)
        self.trained_steps = 0  # in this call
        self.seconds = 0.0  # spent on `trained_steps`
        self.out_of_time = False
        self._listener = listener
        self._deadline = deadline

    @property
    def steps(self) -> int:
        return self.model.manifest.timesteps

    @property
    def round_seed(self) -> int:
        return self.plan.config.run.seed + len(self.position.rounds)

    @property
    def has_nothing_new(self) -> bool:
        """Whether a resumed run had already finished, so that saving again might replace a newer model."""
        path = self.plan.model_out
        return not self.trained_steps and self.plan.finished_model == path.absolute() and path.exists()

    @property
    def stopped_early(self) -> str:
        """Why `until_plateau` ended the current stage, or "" if it did not."""
        return self.position.plateau.ended if self.stages[self.position.stage].run.until_plateau else ""

    def warn_if_stale(self) -> None:
        """Say if the current stage's scene has changed since the model that this call began with saw it."""
        if start := self.plan.start:
            scene = self.stages[self.position.stage].scene.name
            warn_if_stale(start.manifest, scene, self.plan.request.registry, advise=False)

    def train_stages(self) -> None:
        """Train from the saved position to the end of the last stage, or until the deadline."""
        for index in range(self.position.stage, len(self.stages)):
            if index == len(self.position.stage_starts):
                self.position.stage_starts.append(self.steps)
                self.position.stage_passed, self.position.plateau = False, Plateau()
            if not self._is_done(index):
                self._train_stage(index)
            if not self._is_done(index):
                log.info("The time limit is reached, at step %s.", f"{self.steps:,}")
                self.out_of_time = True
                return

    def checkpoint(self) -> None:
        self.plan.folder.save_checkpoint(self.model)

    def publish(self, path: Path) -> None:
        self.plan.folder.deliver(path, self.model.to_bytes(), self.model.manifest)

    def verify(self, index: int) -> Verification | None:
        """If the model trained in a simulation of the real scene, check it in stage `index`'s real scene."""
        config, stand_in = self.stages[index], self.position.stand_in
        if not (stand_in and config.run.verify):
            return None
        verification = verify(self._trainer(config), config, stand_in)
        self.model.note(verification=verification.to_json())
        return verification

    def evaluating(self, index: int, stream: Stream) -> AbstractContextManager[Evaluator]:
        """Open an `Evaluator` for stage `index`, in the engine that the stage trains in."""
        config, log_dir = self.stages[index], self.plan.folder.log_dir / "eval"
        with open_scene(config, "train", 0, log_dir) as unstarted:
            pinned = settings_to_json(dict(unstarted.pinned))
        engine = in_engine(config, self.position.engines.get(index, self.model.manifest.engine))
        config = config.with_settings({**pinned, **engine, "render": False})
        return evaluating(self.model, config, stream, log_dir, config.run.episodes)

    def _end_of(self, index: int) -> int:
        return self.position.stage_starts[index] + self.stages[index].run.timesteps

    def _is_done(self, index: int) -> bool:
        if self.position.stage_passed or self.stopped_early:
            return True
        return self.steps >= self._end_of(index) and not self._owes_a_check(index)

    def _owes_a_check(self, index: int) -> bool:
        """Whether `until_plateau` has yet to compare the latest weights with the best."""
        checks = self.position.plateau.checks
        return bool(self.stages[index].run.until_plateau and checks and checks[-1].steps < self.steps)

    def _is_new_to(self, index: int) -> bool:
        """Whether the model has yet to train on stage `index`. An `--init-model` counts for the first."""
        is_brought = index == 0 and bool(self.plan.config.run.init_model or self.plan.has_checkpoint)
        return self.steps == self.position.stage_starts[index] and not (is_brought or self.position.rounds)

    def _total_steps(self, index: int) -> int:
        lengths = [stage.run.timesteps for stage in self.stages]
        rounds_after = self.plan.rounds - len(self.position.rounds) - 1
        return self._end_of(index) + sum(lengths[index + 1 :]) + rounds_after * sum(lengths)

    def _trainer(self, config: Config) -> Trainer:
        return Trainer(self.model, self.plan.folder, self._listener, config.run.checkpoint_every)

    def _train_stage(self, index: int) -> None:
        config = self.stages[index]
        with open_scene(config, "train", self._seed(), self.plan.folder.log_dir) as scene:
            self.model.take_demonstrations(demonstrations_for(config, scene))
            if scene.warm_up and self._is_new_to(index):
                self._warm_up(config.with_settings(scene.warm_up))
            self.model.take_settings(config)
            start_scene(scene, self.model.selves)
            self.warn_if_stale()
            self.model.note_scene(config, scene)
            self.position.engines[index], self.position.stand_in = scene.engine, scene.stand_in
            self._announce(index, scene)
            if config.run.until_plateau:
                self._learn_to_a_plateau(index, scene)
            else:
                self._learn(index, scene)
        if config.run.until_success and not self.position.stage_passed and self.steps >= self._end_of(index):
            log.warning("%s used all its steps without reaching until_success.", config.scene.name)

    def _stage_run(self, index: int, scene: Scene, success_target: float | None) -> StageRun:
        return StageRun(
            Monitor(scene),
            seed=self._seed(),
            steps=self.steps,
            until=self._end_of(index),
            total_steps=self._total_steps(index),
            stage_steps=self.stages[index].run.timesteps,
            success_target=success_target,
            deadline=self._deadline,
        )

    def _learn(self, index: int, scene: Scene) -> None:
        config = self.stages[index]
        while True:
            run, before = self._stage_run(index, scene, config.run.until_success), self.steps
            self.seconds += self._trainer(config).learn(run).seconds
            self.trained_steps += self.steps - before
            if run.seems_to_succeed:
                self._confirm_success(config, scene)
            if self._is_done(index) or monotonic() >= self._deadline:
                return

    def _learn_to_a_plateau(self, index: int, scene: Scene) -> None:
        config, end, before = self.stages[index], self._end_of(index), self.steps
        watch = PlateauWatch(self.model, config.run, scene, self.plan.folder.best_path)
        run, is_over = self._stage_run(index, scene, None), False
        while not is_over:
            if self.steps < (until := min(end, watch.next_check)):
                run.pause_at(until, self._seed(), watch.latest_means)
                self._trainer(config).learn(run)
            is_last = self.steps >= end or monotonic() >= self._deadline
            watch.check(is_last=is_last)
            self.checkpoint()
            is_over = is_last or self._is_done(index)
            self._listener.on_progress(
                replace(run.snapshot(), episode_means=watch.latest_means, final=is_over)
            )
        self.seconds += run.seconds
        self.trained_steps += self.steps - before

    def _warm_up(self, config: Config) -> None:
        """Pretrain in a cheaper version of the scene, without counting the steps or saving checkpoints."""
        seed, steps = stream_seed(config.run.seed, Stream.FINE_TUNE), config.run.timesteps
        self.model.take_settings(config)
        log_dir = self.plan.folder.log_dir / "warm-up"
        with started_scene(config, self.model.selves, "train", seed, log_dir) as scene:
            log.info("Warming up for %s steps (%s).", f"{steps:,}", scene.engine)
            run = TrainingRun(Monitor(scene), seed=seed, steps=0, total_steps=steps)
            run.phase, run.deadline = "warm-up", min(self._deadline, monotonic() + config.run.warm_up_seconds)
            self._trainer(config).learn(run, checkpoints=False)

    def _seed(self) -> int:
        return stream_seed(self.round_seed, Stream.TRAIN, part=self.steps)

    def _confirm_success(self, config: Config, scene: Scene) -> None:
        """Pass the stage if fresh episodes meet `until_success`. Training's own come from older weights."""
        success = Evaluator(self.model, config.run, scene, _CONFIRMING_EPISODES).play(Stream.SELECT).success
        if success is not None and success.mean() >= (config.run.until_success or 1):
            log.info("%s is passed: %.0f%% of episodes succeed.", config.scene.name, 100 * success.mean())
            self.position.stage_passed = True
            self.checkpoint()

    def _announce(self, index: int, scene: Scene) -> None:
        config = self.stages[index]
        may_end_early = config.run.until_success or config.run.until_plateau
        place = [f"round {len(self.position.rounds) + 1}"] if self.plan.job == "harness" else []
        place += [f"stage {index + 1} of {len(self.stages)}"] if len(self.stages) > 1 else []
        log.info(
            "%s %s on %s (%s, a batch of %s) for %s steps%s.",
            f"{', '.join(place).capitalize()}: training" if place else "Training",
            config.algorithm.name,
            config.scene.name,
            scene.engine,
            f"{scene.rows:,}",
            f"{'up to ' if may_end_early else ''}{config.run.timesteps:,}",
            f", from step {self.steps:,}" if self.steps > self.position.stage_starts[index] else "",
        )
