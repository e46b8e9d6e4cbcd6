"""Schedules a sweep's trainings on a pool of workers, and records their results."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any

from anna.core.errors import InputError, RunError
from anna.sweeps.folder import SweepFolder
from anna.sweeps.record import DEFAULTS, SweepRecord, Training
from anna.sweeps.search.study import has_fallen_behind, suggest
from anna.sweeps.trials.jobs import LOG_FILE, Look, Outcome, Pool
from anna.sweeps.trials.local import read_outcome

log = logging.getLogger(__name__)

_HOPELESS_FAILURES = 4
_MOST_LOSSES = 3
_QUIET_SECONDS = 60  # a trial logs its intermediate evaluations only after running this long

OnEnd = Callable[[SweepRecord, Training], None]


class Driver:
    """Runs a sweep, saving sweep.json before each training and after each result so that it can resume."""

    def __init__(self, record: SweepRecord, folder: SweepFolder, pool: Pool, on_end: OnEnd) -> None:
        self._record, self._folder, self._pool, self._on_end = record, folder, pool, on_end
        self._running: dict[str, tuple[Training, float]] = {}  # with the time that it began
        self._waiting: list[Training] = []
        self._losses: Counter[str] = Counter()
        self._failures = 0  # since this start or resume

    def run(self) -> None:
        record = self._record
        if self._none_is_done:  # retry, since the user may have fixed the cause
            record.trials = record.trials if self._unfinished(record.trials) else []
            record.repeats = {name: own for name, own in record.repeats.items() if self._unfinished(own)}
        if record.space:
            self._work_through(self._unfinished(record.trials), self._new_trials())
            if not record.winner:
                raise self._failure()
        groups: dict[str, dict[str, Any]] = {DEFAULTS: {}}
        if record.winner:
            groups[record.winner.name] = record.winner.varied
        record.repeats = {name: [] for name in groups} | record.repeats
        begun = self._unfinished([each for own in record.repeats.values() for each in own])
        self._work_through(begun, self._new_repeats(groups))
        if self._none_is_done:
            raise self._failure()

    def _unfinished(self, trainings: list[Training]) -> list[Training]:
        return [each for each in trainings if each.status == "running"]

    def _new_trials(self) -> Iterator[Training]:
        record = self._record
        while len(record.trials) < record.sweep.trials:
            if (varied := suggest(record) if record.trials else {}) is None:
                log.info("Every combination is tried, with %d trials.", len(record.trials))
                return
            name = f"trial-{len(record.trials) + 1}"
            record.trials.append(Training(name=name, seed=record.seed, varied=varied))
            yield record.trials[-1]

    def _new_repeats(self, groups: dict[str, dict[str, Any]]) -> Iterator[Training]:
        for seed in self._record.repeated_seeds:
            for name, varied in groups.items():
                own = self._record.repeats[name]
                if all(each.seed != seed for each in own):
                    own.append(Training(name=f"{name}-seed-{seed}", seed=seed, varied=varied))
                    yield own[-1]

    def _work_through(self, begun: list[Training], fresh: Iterator[Training]) -> None:
        for training in begun:  # a training may have ended as the sweep was killed
            if outcome := read_outcome(self._folder.of(training.name)):
                self._take_outcome(training, outcome)
            else:
                self._waiting.append(training)
        has_more = True
        while self._waiting or self._running or (has_more and not self._is_hopeless):
            while self._pool.free_slots() and (self._waiting or (has_more and not self._is_hopeless)):
                if following := self._waiting.pop(0) if self._waiting else next(fresh, None):
                    self._start(following)
                else:
                    has_more = False
            for event in self._pool.poll(0.5) if self._running or self._waiting or has_more else ():
                if event.name in self._running:  # ignore late events from a pruned trial
                    training = self._running[event.name][0]
                    if isinstance(event, Look):
                        self._take_look(training, event)
                    else:
                        self._take_outcome(training, event)

    def _start(self, training: Training) -> None:
        record, folder = self._record, self._folder.of(training.name)
        is_trial = any(each is training for each in record.trials)
        own = {
            "name": training.name,
            "settings": record.job.settings | {"seed": training.seed},
            "varied": training.varied,
            "looks": record.job.looks if is_trial else 0,
            "is_final": not is_trial,
        }
        shutil.rmtree(folder, ignore_errors=True)
        training.looks = {}
        self._folder.write(record)
        self._running[training.name] = training, monotonic()
        self._pool.start(record.job.model_copy(update=own), folder)

    def _take_look(self, trial: Training, look: Look) -> None:
        trial.looks[look.number] = look.value
        record, seconds = self._record, monotonic() - self._running[trial.name][1]
        if record.sweep.prune and trial.varied and has_fallen_behind(record, trial):
            self._pool.stop(trial.name)
            trial.seconds, trial.status = seconds, "pruned"
            self._end(trial)
            return
        self._folder.write(record)
        if seconds > _QUIET_SECONDS:
            share = 100 * record.share_at(look.number)
            log.info("%s is at %.0f%%, with %s %.4g.", trial.name, share, record.sweep.metric, look.value)

    def _take_outcome(self, training: Training, outcome: Outcome) -> None:
        if outcome.status == "lost" and self._losses[training.name] < _MOST_LOSSES:
            log.warning("%s was lost, and starts again. %s", training.name, outcome.cause)
            self._losses[training.name] += 1
            self._running.pop(training.name, None)
            self._waiting.append(training)
            return
        training.metrics, training.seconds = outcome.metrics, outcome.seconds
        training.cause, training.mend = outcome.cause, outcome.mend
        training.status = "done" if outcome.status == "done" else "failed"
        self._failures += training.status == "failed"
        if outcome.is_bad_input and not training.varied and self._none_is_done:  # all trials would fail
            raise InputError(outcome.cause, outcome.mend)
        self._end(training)

    def _end(self, training: Training) -> None:
        self._running.pop(training.name, None)
        self._folder.write(self._record)
        shutil.rmtree(self._folder.of(training.name) / "checkpoints", ignore_errors=True)
        self._on_end(self._record, training)

    @property
    def _none_is_done(self) -> bool:
        return all(each.status != "done" for each in self._record.trainings)

    @property
    def _is_hopeless(self) -> bool:
        """Whether to stop starting trainings, because 4 or more have failed and none has succeeded."""
        has_none = not self._record.winner if self._record.space else self._none_is_done
        return has_none and self._failures >= _HOPELESS_FAILURES

    def _failure(self) -> RunError | InputError:
        failed = [each for each in self._record.trainings if each.status == "failed"]
        if not failed:
            return InputError("The space holds nothing but the defaults.", "Add other values to it.")
        cause = Counter(each.cause for each in failed).most_common(1)[0][0]
        typical = next(each for each in failed if each.cause == cause)
        which = "trainings" if self._none_is_done else "trials with varied settings"
        return RunError(
            f"All {len(failed)} {which} failed. {typical.name}: {cause}",
            f"{typical.mend}\nIts log is {self._folder.of(typical.name) / LOG_FILE}.".strip(),
        )
