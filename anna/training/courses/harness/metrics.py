"""The metrics that rank models: one from each round of `anna harness`, or each trial of `anna sweep`."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from anna.core.errors import InputError, did_you_mean
from anna.core.scene import Episodes, Scene
from anna.core.seeds import Stream
from anna.training.courses.course import Course
from anna.training.evaluation.episodes import DEFAULT_MAX_STEPS
from anna.training.evaluation.evaluator import Evaluator
from anna.training.runs.tally import metric_means

_ONE_ACTION = 0.97
_MASTERED = 0.9


def measure(course: Course, stream: Stream) -> dict[str, float]:
    """Evaluate the model on the last stage, with the seeds of `stream`, and return its metrics."""
    with course.evaluating(len(course.stages) - 1, stream) as evaluator:
        return _play(evaluator, stream)[1]


def require_metrics(course: Course, names: Collection[str], *, cut: bool) -> None:
    """Play a few episodes of the last stage, and raise if it does not report all the metrics in `names`."""
    with course.evaluating(len(course.stages) - 1, Stream.SELECT) as full:
        run = full.run if cut else full.run.model_copy(update={"max_steps": None})
        episodes, metrics = _play(replace(full, run=run, episodes=min(full.episodes, 8)), Stream.SELECT)
    known = sorted({*metrics, *(name for name in episodes.metrics if not name.startswith("_"))})
    for name in (each for each in names if each not in known):
        hint = f"{did_you_mean(name, known)} Its metrics are: {', '.join(known)}."
        raise InputError(f"{course.stages[-1].scene.name} has no metric '{name}'.", hint.strip())


def _play(evaluator: Evaluator, stream: Stream) -> tuple[Episodes, dict[str, float]]:
    actions: Counter[bytes] = Counter()
    episodes = evaluator.play(stream, partial(_count_actions, actions))
    return episodes, _metrics_of(evaluator.scene, episodes, actions, evaluator.run.max_steps)


def _count_actions(counts: Counter[bytes], actions: np.ndarray) -> None:
    """Count how often each action occurs in `actions`, in `counts`. Continuous actions are ignored."""
    if not np.issubdtype(actions.dtype, np.floating):
        taken, times = np.unique(actions, axis=0, return_counts=True)
        counts.update({action.tobytes(): int(n) for action, n in zip(taken, times, strict=True)})


def _metrics_of(
    scene: Scene, episodes: Episodes, actions: Counter[bytes], max_steps: int | None
) -> dict[str, float]:
    """Compute the standard metrics of an evaluation, and add the scene's own, which may override them."""
    reward, length = float(episodes.returns.mean()), float(episodes.lengths.mean())
    common = metric_means(episodes) | {
        "mean_return": reward,
        "mean_length": length,
        "avg_reward": reward,  # older names, which scripts that read the summary rely on
        "avg_len": length,
        "steps": float(episodes.lengths.sum()),
        "score": reward,
    }
    if episodes.success is not None:
        limit = min(filter(None, (max_steps, scene.episode_limit)), default=DEFAULT_MAX_STEPS)
        rate = float(episodes.success.mean())
        to_success = float(episodes.lengths[episodes.success].mean() if rate else limit)
        fast = 1 - min(1, to_success / limit)
        score = 2.3 * rate + 1.2 * fast + 0.15 * min(max(reward / 250, -1), 1)
        common |= {
            "success_rate": rate,
            "avg_success_len": to_success,
            "fast_success_score": fast,
            "score": score,
        }
    if actions:
        common["max_action_fraction"] = max(actions.values()) / actions.total()
    figures = {**common, **scene.summarise(episodes, common)}
    return {name: float(value) for name, value in figures.items() if math.isfinite(value)}


def rank(metrics: Mapping[str, float]) -> tuple[float, float]:
    return metrics.get("success_rate", 0), metrics.get("score", -math.inf)


def has_collapsed(metrics: Mapping[str, float]) -> bool:
    """Whether the policy nearly always takes the same action, without mostly succeeding by it."""
    is_stuck = metrics.get("max_action_fraction", 0) > _ONE_ACTION
    return bool(metrics.get("collapse_forward")) or (is_stuck and metrics.get("success_rate", 0) < _MASTERED)


def has_regressed(metrics: Mapping[str, float], best: Mapping[str, float]) -> bool:
    """Whether `metrics` trail `best` by over 0.1 in success rate, or by 10% in score with no more success."""
    (success, score), (best_success, best_score) = rank(metrics), rank(best)
    scores_less = success <= best_success and score < best_score - abs(best_score) / 10
    return scores_less or success < best_success - 0.1
