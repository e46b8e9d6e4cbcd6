"""The Python API: `anna.train`, `anna.evaluate` and the other counterparts of anna's commands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.core.config import Request
from anna.core.listener import Listener
from anna.core.registry import Registry
from anna.core.settings import RunSettings
from anna.core.system.machine import choose_device, limit_threads

if TYPE_CHECKING:
    from anna.training.courses.harness.rounds import HarnessResult
    from anna.training.courses.plan import Plan
    from anna.training.courses.stages import Job
    from anna.training.courses.train import TrainResult
    from anna.training.demos.recording import RecordResult
    from anna.training.evaluation.evaluate import EvalResult
    from anna.training.models.agent import Agent
    from anna.training.models.exporting import ExportResult

AnyPath = str | PathLike[str]
Stages = Sequence[str | Mapping[str, Any]]  # each is SCENE:STEPS, or a table of settings


def make_request(registry: Registry, overrides: Mapping[str, Any]) -> Request:
    """Build a `Request` (unresolved settings), ignoring overrides of None, and apply its thread limit."""
    given = {
        key: fspath(v) if isinstance(v, PathLike) else v for key, v in overrides.items() if v is not None
    }
    request = Request(registry, given)
    limit_threads(request.run_settings().threads)  # before numpy and torch, which read the limit on import
    return request


def request_for(settings: Mapping[str, Any], plugins: Iterable[object] = ()) -> Request:
    """Build a `Request` (unresolved settings) from the keywords of a function such as `anna.train`."""
    return make_request(Registry(plugins), settings)


def train(
    scene: AnyPath | None = None,
    *,
    trust_model: bool = False,
    listeners: Iterable[Listener] = (),
    plugins: Iterable[object] = (),
    **settings: Any,
) -> TrainResult:
    """Train a model, as `anna train` does. Further keywords are settings, named as for `--set`.

    anna.train("gym:CartPole-v1", timesteps="50k", learning_rate=1e-3)
    """
    plan = _plan("train", plugins, {"scene": scene, **settings}, trust_model)
    from anna.training.courses.train import train

    return train(plan, listeners)


def curriculum(
    stages: Stages | None = None,
    *,
    trust_model: bool = False,
    listeners: Iterable[Listener] = (),
    plugins: Iterable[object] = (),
    **settings: Any,
) -> TrainResult:
    """Train one model through stages, as `anna curriculum` does.

    anna.curriculum(["arena:200k", {"scene": "maze", "until_success": 0.9}])
    """
    plan = _plan("curriculum", plugins, {"stages": stages, **settings}, trust_model)
    from anna.training.courses.train import train

    return train(plan, listeners)


def harness(
    stages: Stages | None = None,
    *,
    trust_model: bool = False,
    listeners: Iterable[Listener] = (),
    plugins: Iterable[object] = (),
    **settings: Any,
) -> HarnessResult:
    """Train in rounds until the targets are met, as `anna harness` does.

    anna.harness(["gym:CartPole-v1:20k"], rounds=5, min={"mean_return": 450})
    """
    plan = _plan("harness", plugins, {"stages": stages, **settings}, trust_model)
    from anna.training.courses.harness.rounds import harness

    result = harness(plan, listeners)
    result.enforce_targets()
    return result


def _plan(job: Job, plugins: Iterable[object], settings: Mapping[str, Any], trust_model: bool) -> Plan:
    request = request_for(settings, plugins)
    from anna.training.courses.plan import make_plan

    return make_plan(request, job, trust_model=trust_model)


def evaluate(
    model: AnyPath,
    scene: AnyPath | None = None,
    *,
    trust_model: bool = False,
    baselines: bool = True,
    picture: AnyPath | None = None,
    video: AnyPath | None = None,
    plugins: Iterable[object] = (),
    **settings: Any,
) -> EvalResult:
    """Score a model, as `anna eval` does. Further keywords are settings, such as `episodes`."""
    request = request_for({"scene": scene, **settings}, plugins)
    from anna.training.evaluation.evaluate import evaluate

    picture, video = (Path(path) if path else None for path in (picture, video))
    return evaluate(
        request, Path(model), trust_model=trust_model, baselines=baselines, picture=picture, video=video
    )


def record(
    out: AnyPath,
    scene: AnyPath | None = None,
    *,
    model: AnyPath | None = None,
    scripted: bool = False,
    episodes: int | None = None,
    trust_model: bool = False,
    plugins: Iterable[object] = (),
    **settings: Any,
) -> RecordResult:
    """Add play to a recording, as `anna record` does. Further keywords are settings, such as `seed`."""
    request = request_for({"scene": scene, **settings}, plugins)
    from anna.training.demos.recording import record

    player = Path(model) if model else None
    return record(
        request, Path(out), model=player, scripted=scripted, episodes=episodes, trust_model=trust_model
    )


def export(
    model: AnyPath,
    format: str,
    out: AnyPath,
    *,
    layout: str | None = None,
    difficulty: float | None = None,
    trust_model: bool = False,
    plugins: Iterable[object] = (),
    **settings: Any,
) -> ExportResult:
    """Write a model for a game, as `anna export` does. Further keywords are settings, such as `seed`.

    anna.export("agents/models/anna_ppo.zip", "gdscript", "game/guard")
    """
    request = request_for(settings, plugins)
    from anna.training.models.exporting import export

    return export(
        request, Path(model), format, Path(out), layout=layout, difficulty=difficulty, trust_model=trust_model
    )


def load(
    model: AnyPath,
    *,
    device: str = "cpu",
    seed: int = 0,
    sample_actions: bool | None = None,
    trust_model: bool = False,
    plugins: Iterable[object] = (),
) -> Agent:
    """Load a model to call `predict` on. No scene is needed, and anna.toml is read only for its plugins."""
    from anna.training.models.agent import Agent
    from anna.training.models.model import Model
    from anna.training.models.named import find_model

    run = RunSettings.model_validate({"device": choose_device(device), "seed": seed})
    registry = Registry(plugins)
    loaded = Model.from_file(find_model(Path(model), registry, trust=trust_model), registry, run)
    if sample_actions is not None:
        loaded.note(sample_actions=sample_actions)
    return Agent(loaded, seed)
