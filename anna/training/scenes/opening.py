"""Opening a scene for training, evaluation or probing, and closing it even after an error."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from anna.cluster.scene import ClusterScene
from anna.core.config import Config, Request
from anna.core.errors import InputError
from anna.core.job_cache import Keeper
from anna.core.scene import Scene, SceneContext
from anna.core.self_play import Selves
from anna.core.settings import RunSettings
from anna.core.system.machine import choose_device, limit_threads
from anna.core.system.notices import ONCE
from anna.core.system.scratch import passing_log_dir
from anna.rl.lazy_torch import torch
from anna.training.adapters.scenes import make_scene
from anna.training.scenes.opponents import with_opponent

log = logging.getLogger(__name__)

Purpose = Literal["train", "eval", "probe", "plan"]

_job_cache: ContextVar[Keeper | None] = ContextVar("job_cache", default=None)


def configure(request: Request) -> Config:
    """Resolve the settings, and prepare this process for them."""
    return prepare(request.resolve())


def prepare(config: Config) -> Config:
    """Apply the thread and PyTorch settings to this process, and return `config` with its device chosen."""
    limit_threads(config.run.threads)
    _tune_torch(config.run)
    return replace(config, run=config.run.model_copy(update={"device": choose_device(config.run.device)}))


def configure_without_torch(request: Request) -> Config:
    """As `configure`, for a policy that does not run in PyTorch. Only a named accelerator imports it."""
    config = request.resolve()
    limit_threads(config.run.threads)
    device = "cpu" if config.run.device == "auto" else choose_device(config.run.device)
    return replace(config, run=config.run.model_copy(update={"device": device}))


def _tune_torch(run: RunSettings) -> None:
    torch.set_num_threads(run.threads)
    if run.torch_matmul_precision:
        torch.set_float32_matmul_precision(run.torch_matmul_precision)
    if run.cuda_tf32 is not None:
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = run.cuda_tf32
    if run.cudnn_benchmark is not None:
        torch.backends.cudnn.benchmark = run.cudnn_benchmark


@contextmanager
def one_job() -> Iterator[None]:
    """Make all scenes opened within the block share one `Keeper`, a cache of objects such as connections."""
    with closing(Keeper()) as cache:
        earlier = _job_cache.set(cache)
        try:
            yield
        finally:
            _job_cache.reset(earlier)


@contextmanager
def open_scene(
    config: Config,
    purpose: Purpose,
    seed: int,
    log_dir: Path | None = None,  # if None, logs are kept only after a failure
    episodes: int | None = None,
    *,
    records: bool = False,
    discover: bool = True,  # if False, the scene may lack its observation and action spaces
) -> Iterator[Scene]:
    """Yield a scene, with its opponent, that is constructed but not started. Close it afterwards."""
    with ExitStack() as stack:
        context = SceneContext(
            name=config.scene.name,
            run=config.run,
            settings=config.scene_settings,
            purpose=purpose,
            seed=seed,
            episodes=episodes,
            records=records,
            model=config.request.model,
            log_dir=(log_dir or stack.enter_context(passing_log_dir())).absolute(),
            keeper=_job_cache.get() or Keeper(),
            _registry=config.request.registry,
        )
        stack.enter_context(_exported(config.run.environment))
        if not _job_cache.get():
            stack.callback(context.keeper.close)
        scene = stack.enter_context(closing(make_scene(config.scene, context)))
        if discover and purpose != "plan":
            scene.discover()
        if config.run.opponent and not scene.has_opponent:
            raise InputError(
                f"{context.name} has one team, so it takes no opponent.", "Leave out --opponent."
            )
        is_timed = purpose == "probe" and discover and not (episodes or context.model)
        if config.run.ray and (purpose == "train" or is_timed):
            scene = _on_cluster(scene, config, stack)
        yield with_opponent(scene, context)


@contextmanager
def started_scene(
    config: Config, pool: Selves, purpose: Purpose, seed: int, log_dir: Path, episodes: int | None = None
) -> Iterator[Scene]:
    with open_scene(config, purpose, seed, log_dir, episodes) as scene:
        yield start_scene(scene, pool)


def start_scene(scene: Scene, pool: Selves) -> Scene:
    """Start an open scene, after giving it `pool`: the model's own policies, to use as opponents."""
    scene.selves = pool
    scene.start()
    return scene


def _on_cluster(scene: Scene, config: Config, stack: ExitStack) -> Scene:
    if isinstance(spread := scene.spread(), str):
        log.warning("%s plays on this machine, since %s.", config.scene.name, spread, extra=ONCE)
        return scene
    remote = ClusterScene(scene, spread, partial(make_scene, config.scene))
    scene.close()  # it was only needed for its spaces
    return stack.enter_context(closing(remote))


@contextmanager
def _exported(defaults: Mapping[str, str]) -> Iterator[None]:
    """Within the block, set each environment variable in `defaults` that is unset, for child processes."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    try:
        try:
            os.environ.update(added)
        except (ValueError, OSError) as error:
            raise InputError(f"Bad setting environment: {error}.", "Use plain names and values.") from error
        yield
    finally:
        for name in added.keys() & os.environ.keys():
            del os.environ[name]
