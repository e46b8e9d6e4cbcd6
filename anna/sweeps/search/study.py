"""Uses Optuna to suggest and prune trials. Its study is rebuilt from sweep.json, the only state to resume."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from anna.core.seeds import Stream, stream_seed
from anna.sweeps.record import SweepRecord, Training
from anna.sweeps.search.space import Choices, Dimension

_RANDOM_TRIALS = 6  # trials with random settings before TPE sampling begins
_UNPRUNED_TRIALS = 4  # trials that must finish before pruning begins
_DRAWS = 1000  # after this many duplicate samples, the search space counts as exhausted
_STATES = {
    "running": TrialState.RUNNING,
    "done": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.PRUNED,  # with no value, which ranks it last; Optuna would learn nothing from FAIL
}


def suggest(record: SweepRecord) -> dict[str, Any] | None:
    """Suggest setting values that no trial has tried, or return None if the search space is exhausted."""
    space = {key: _distribution(each) for key, each in record.space.items()}
    seed = stream_seed(record.seed, Stream.SELECT, part=len(record.trials))
    tried = [each.varied or record.defaults for each in record.trials]
    known = [
        _frozen(record, each, values)
        for each, values in zip(record.trials, tried, strict=True)
        if all(key in values and dimension.holds(values[key]) for key, dimension in record.space.items())
    ]
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
    with _study(record, known) as study:
        study.sampler = sampler
        for draw in range(_DRAWS):
            params = study.ask(space).params
            values = {key: _value(dimension, params[key]) for key, dimension in record.space.items()}
            if values not in tried:
                return values
            if not draw:
                study.sampler = optuna.samplers.RandomSampler(seed)
    return None


def has_fallen_behind(record: SweepRecord, trial: Training) -> bool:
    """Whether the trial's best evaluation so far is worse than the finished trials' median at that step."""
    done = [_frozen(record, each, {}) for each in record.trials if each.status == "done"]
    pruner = optuna.pruners.MedianPruner(n_startup_trials=_UNPRUNED_TRIALS)
    with _study(record, done) as study:
        return bool(pruner.prune(study, _frozen(record, trial, {})))


@contextmanager
def _study(record: SweepRecord, trials: list[FrozenTrial]) -> Iterator[optuna.Study]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(direction="maximize" if record.sign > 0 else "minimize")
        study.add_trials(trials)
        yield study
    finally:
        optuna.logging.set_verbosity(verbosity)


def _frozen(record: SweepRecord, trial: Training, values: Mapping[str, Any]) -> FrozenTrial:
    dimensions = {key: record.space[key] for key in values}
    return optuna.trial.create_trial(
        state=_STATES[trial.status],
        value=record.value_of(trial) if trial.status == "done" else None,
        params={
            key: each.values.index(values[key]) if isinstance(each, Choices) else values[key]
            for key, each in dimensions.items()
        },
        distributions={key: _distribution(each) for key, each in dimensions.items()},
        intermediate_values={} if trial.status == "failed" else trial.looks,
    )


def _distribution(dimension: Dimension) -> BaseDistribution:
    """Convert a dimension to an Optuna distribution. Choices become indices, as Optuna rejects lists."""
    if isinstance(dimension, Choices):
        return CategoricalDistribution(range(len(dimension.values)))
    kind = IntDistribution if dimension.whole else FloatDistribution
    return kind(dimension.corners[0], dimension.corners[1], log=dimension.log)


def _value(dimension: Dimension, param: Any) -> Any:
    return dimension.values[param] if isinstance(dimension, Choices) else dimension.tidy(param)
