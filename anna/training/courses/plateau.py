"""`until_plateau`: checking a stage's model at intervals, keeping its best weights, and ending the stage."""

import logging
from pathlib import Path

from anna.core.errors import InputError
from anna.core.scene import Scene
from anna.core.seeds import Stream
from anna.core.settings import RunSettings
from anna.training.evaluation.evaluator import Evaluator
from anna.training.evaluation.scores import merit
from anna.training.models.model import Model
from anna.training.models.model_file import read_model
from anna.training.runs.position import Check
from anna.training.runs.tally import episode_means

log = logging.getLogger(__name__)

CHECKS = 5  # in a stage that uses all its steps, after the one at its start
PATIENCE = 3  # the stage ends after this many checks in a row without a rise
RISE = 0.01  # of the success rate or, in a scene without one, as a share of the return
ENOUGH = 0.99
EPISODES = 64, 512  # as many as the scene plays at once, within these bounds


class PlateauWatch:
    """Judges by the same held-out episodes each time. Training's own differ, and include exploration."""

    def __init__(self, model: Model, run: RunSettings, scene: Scene, best: Path) -> None:
        self._state, self._model, self._best = model.position.plateau, model, best
        self._interval = max(1, run.timesteps // CHECKS)
        self._evaluator = Evaluator(model, run, scene, min(max(scene.games, EPISODES[0]), EPISODES[1]))

    @property
    def next_check(self) -> int:
        checks = self._state.checks
        return checks[-1].steps + self._interval if checks else self._model.manifest.timesteps

    @property
    def latest_means(self) -> dict[str, float]:
        return self._state.checks[-1].means

    def check(self, *, is_last: bool) -> None:
        """Score the model. If the stage ends here, or `is_last`, give it back its best weights."""
        state, episodes = self._state, self._evaluator.play(Stream.SELECT)
        success, mean_return = merit(episodes)
        latest = Check(
            steps=self._model.manifest.timesteps,
            success=None if episodes.success is None else success,
            mean_return=mean_return,
            means=episode_means(episodes, self._evaluator.scene.success_name),
        )
        state.checks.append(latest)
        self._model.note(training_means=latest.means)
        where = f"step {latest.steps:,} on {Path(self._evaluator.run.scene or '').name}"
        log.info("At %s, over %d episodes: %s.", where, len(episodes.returns), latest)
        best = max(state.checks, key=lambda check: check.merit)
        if best is latest:
            self._model.save(self._best)
        if success >= (self._evaluator.run.until_success or ENOUGH):
            state.ended = f"{latest} is enough"
        elif _checks_since_a_rise(state.checks) >= PATIENCE and not is_last:
            state.ended = f"{'the return' if best.success is None else 'success'} has stopped rising"
        if state.ended:
            log.info("Stopping at %s, since %s.", where, state.ended)
        if (state.ended or is_last) and best is not latest:
            self._go_back_to(best)

    def _go_back_to(self, best: Check) -> None:
        try:
            self._model.take_weights(read_model(self._best))
            self._model.note(training_means=best.means)
            log.info("Keeping the weights of step %s, with %s.", f"{best.steps:,}", best)
        except InputError as error:  # deleted before the run was resumed
            log.warning("%s Keeping the latest weights.", error.cause)


def _checks_since_a_rise(checks: list[Check]) -> int:
    """Rises are measured from the last one, so that slow and steady gains add up."""
    risen = 0
    for number, check in enumerate(checks):
        (success, mean_return), (then, return_then) = check.merit, checks[risen].merit
        by_return = check.success is None and mean_return - return_then > RISE * abs(return_then)
        if success - then >= RISE or by_return:
            risen = number
    return len(checks) - 1 - risen
