"""Playing each run's model on the same unseen episodes, beside the baselines."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from anna.core.config import Request
from anna.core.errors import AnnaError, InputError, InterruptError
from anna.reports.history import History
from anna.reports.variants import Variant
from anna.training.evaluation import EvalResult, evaluate
from anna.training.scores import Interval, Score, t_interval

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    run: History
    result: EvalResult | None = None
    picture: bytes | None = None  # PNG
    excuse: str = ""  # why there is no result


@dataclass(frozen=True)
class Standing:
    """One line of a comparison."""

    name: str
    kind: str  # "run", "seeds" or "baseline"
    colour: int | None  # the number of its variant
    mean_return: float
    return_interval: Interval | None
    success_rate: float | None
    success_interval: Interval | None


def try_out(request: Request, variants: Sequence[Variant]) -> list[list[Trial]]:
    """By variant. Baselines are played once for each scene, and pictures drawn once for each variant."""
    scenes: set[str] = set()
    trials: list[list[Trial]] = []
    for variant in variants:
        trials.append([])
        for run in variant.runs:
            scene = run.record["scene"].split(", ")[-1]
            drawn = any(trial.picture for trial in trials[-1])
            trials[-1].append(trial := _try(request, run, baselines=scene not in scenes, picture=not drawn))
            if trial.result:
                scenes.add(scene)
    return trials


def standings(variants: Sequence[Variant], trials: Sequence[Sequence[Trial]]) -> dict[str, list[Standing]]:
    """By where they were played, since figures of different scenes do not compare."""
    tables: dict[str, list[Standing]] = {}
    baselines: dict[str, list[Standing]] = {}
    for colour, (variant, own) in enumerate(zip(variants, trials, strict=True)):
        played = [(trial.run, trial.result) for trial in own if trial.result]
        for run, result in played:
            place = f"{Path(result.scene).name} ({result.engine}), {result.episodes:,} episodes"
            seed = f", seed {run.settings.get('seed')}" if len(own) > 1 else ""
            tables.setdefault(place, []).append(_standing(variant.name + seed, "run", colour, result))
            for name, score in result.baselines.items():
                label = "random actions" if name == "random" else "the best constant action"
                baselines.setdefault(place, []).append(_standing(label, "baseline", None, score))
        if len(played) > 1:
            tables[place].append(_over_seeds(variant.name, colour, [result for _, result in played]))
    return {place: rows + baselines.get(place, []) for place, rows in tables.items()}


def _try(request: Request, run: History, *, baselines: bool, picture: bool) -> Trial:
    if not (model := run.folder.own_model()):
        return Trial(run, excuse="It has saved no model.")
    try:
        if picture:
            with TemporaryDirectory() as folder, suppress(InputError):  # not every scene can draw itself
                result = evaluate(
                    request, model, baselines=baselines, picture=(drawn := Path(folder, "play.png"))
                )
                return Trial(run, replace(result, picture=None), drawn.read_bytes())
        return Trial(run, evaluate(request, model, baselines=baselines))
    except InterruptError:
        raise
    except AnnaError as error:  # the curves are still worth a page
        log.warning("The model of %s was not played. %s", run.name, error)
        return Trial(run, excuse=f"{error.cause} {error.mend}".strip())


def _standing(name: str, kind: str, colour: int | None, score: Score) -> Standing:
    figures = (score.mean_return, score.return_interval, score.success_rate, score.success_interval)
    return Standing(name, kind, colour, *figures)


def _over_seeds(name: str, colour: int, scores: Sequence[Score]) -> Standing:
    returns = np.array([score.mean_return for score in scores])
    rates = np.array([score.success_rate for score in scores if score.success_rate is not None])
    spread = t_interval(rates)
    return Standing(
        f"{name}, mean of {len(scores)} seeds",
        "seeds",
        colour,
        float(returns.mean()),
        t_interval(returns),
        float(rates.mean()) if len(rates) else None,
        spread and (max(0.0, spread[0]), min(1.0, spread[1])),
    )
