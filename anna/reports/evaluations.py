"""Evaluates each run's model on the same unseen episodes, along with baselines such as random actions."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from anna.core.config import Request
from anna.core.errors import AnnaError, InputError, InterruptError
from anna.core.system.scratch import ScratchFolder
from anna.reports.history import History
from anna.reports.variants import Variant
from anna.training.evaluation.evaluate import EvalResult, evaluate
from anna.training.evaluation.own_settings import judging
from anna.training.evaluation.scores import Interval, Score, t_interval
from anna.training.models.model_file import read_model

log = logging.getLogger(__name__)

_STOCK_BASELINES = {"random": "random actions", "constant": "the best constant action"}

_TASK = {"scene", "scene_settings", "pinned", "action_repeat"}  # what a baseline's score depends on


@dataclass(frozen=True)
class Evaluation:
    run: History
    result: EvalResult | None = None
    picture: bytes | None = None  # PNG
    reason: str = ""  # why there is no result


@dataclass(frozen=True)
class Standing:
    name: str
    kind: str  # "run", "seeds" or "baseline"
    colour: int | None  # the index of its variant, which picks the colour
    mean_return: float
    mean_return_interval: Interval | None
    success_rate: float | None
    success_rate_interval: Interval | None


def evaluate_runs(request: Request, variants: Sequence[Variant]) -> list[list[Evaluation]]:
    """Evaluate every run's model. Return a list for each variant (runs that differ only in their seed)."""
    tasks: list[Any] = []
    evaluations: list[list[Evaluation]] = []
    for variant in variants:
        evaluations.append([])
        for run in variant.runs:
            drawn = any(evaluation.picture for evaluation in evaluations[-1])
            evaluations[-1].append(_evaluate(request, run, tasks, picture=not drawn))
    return evaluations


def standings(
    variants: Sequence[Variant], evaluations: Sequence[Sequence[Evaluation]]
) -> dict[str, list[Standing]]:
    """Return a comparison table for each scene and engine, since scores do not compare across scenes."""
    scenes = {evaluation.result.scene for own in evaluations for evaluation in own if evaluation.result}
    are_namesakes = len({Path(scene).name for scene in scenes}) < len(scenes)
    tables: dict[str, list[Standing]] = {}
    baselines: dict[str, list[tuple[str, EvalResult]]] = {}
    for colour, (variant, own) in enumerate(zip(variants, evaluations, strict=True)):
        played = [(evaluation.run, evaluation.result) for evaluation in own if evaluation.result]
        for run, result in played:
            scene = result.scene if are_namesakes else Path(result.scene).name
            place = f"{scene} ({result.engine}), {result.episodes:,} episodes"
            seed = f", seed {run.settings.get('seed')}" if len(own) > 1 else ""
            tables.setdefault(place, []).append(_standing(variant.name + seed, "run", colour, result))
            if result.baselines:
                baselines.setdefault(place, []).append((variant.name, result))
        if len(played) > 1:
            tables[place].append(_over_seeds(variant.name, colour, [result for _, result in played]))
    return {place: [*rows, *_baselines(baselines.get(place, []))] for place, rows in tables.items()}


def _baselines(results: Sequence[tuple[str, EvalResult]]) -> Iterator[Standing]:
    for variant, result in results:
        whose = f", as for {variant}" if len(results) > 1 else ""
        for name, score in result.baselines.items():
            label = _STOCK_BASELINES.get(name, name.replace("_", " "))
            label += "" if score.episodes == result.episodes else f" ({score.episodes:,} episodes)"
            yield _standing(label + whose, "baseline", None, score)


def _evaluate(request: Request, run: History, tasks: list[Any], *, picture: bool) -> Evaluation:
    """Evaluate a run's model, and the baselines if its scene setup is new. `tasks` collects those setups."""
    if not (model := run.folder.own_model()):
        return Evaluation(run, reason="It has saved no model.")
    try:
        manifest = read_model(model).manifest
        request = judging(request, run.record, manifest)
        task = manifest.model_dump(include=_TASK), request.judged
        play = partial(evaluate, request, model, baselines=task not in tasks)
        evaluation = (_drawn(run, play) if picture else None) or Evaluation(run, play())
    except InterruptError:
        raise
    except AnnaError as error:  # the report can still show the learning curves
        log.warning("The model of %s was not played. %s", run.name, error)
        return Evaluation(run, reason=f"{error.cause} {error.mend}".strip())
    tasks.append(task)
    return evaluation


def _drawn(run: History, play: Callable[..., EvalResult]) -> Evaluation | None:
    try:
        with ScratchFolder("picture") as folder:
            result = play(picture=(drawn := folder / "play.png"))
            return Evaluation(run, replace(result, picture=None), drawn.read_bytes())
    except InterruptError:
        raise
    except InputError:  # not every scene can draw itself
        return None
    except Exception as error:  # a renderer without a display may raise any exception
        log.warning("The model of %s was not drawn. %s", run.name, error)
        return None


def _standing(name: str, kind: str, colour: int | None, score: Score) -> Standing:
    figures = (score.mean_return, score.mean_return_interval, score.success_rate, score.success_rate_interval)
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
