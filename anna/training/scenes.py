"""Opening a scene for a purpose, and closing it whatever happens."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch

from anna.core.config import Config, Request
from anna.core.errors import InputError
from anna.core.files import cache_dir
from anna.core.machine import choose_device, limit_threads
from anna.core.scene import Scene, SceneContext
from anna.training.adapters import make_scene


def configure(request: Request) -> Config:
    """Resolve the settings, choose the device and bound the threads."""
    config = request.resolve()
    limit_threads(config.run.threads)
    torch.set_num_threads(config.run.threads)
    return replace(config, run=config.run.model_copy(update={"device": choose_device(config.run.device)}))


@contextmanager
def open_scene(
    config: Config,
    purpose: Literal["train", "eval", "probe"],
    seed: int,
    log_dir: Path,
    episodes: int | None = None,
) -> Iterator[Scene]:
    """A scene that has its spaces, and is yet to start."""
    context = SceneContext(
        name=config.scene.name,
        run=config.run,
        settings=config.scene_settings,
        purpose=purpose,
        seed=seed,
        episodes=episodes,
        log_dir=log_dir.absolute(),
    )
    scene = make_scene(config.scene, context)
    try:
        if config.run.opponent and not scene.has_opponent:
            raise InputError(
                f"{config.scene.name} has one team, so it takes no opponent.", "Leave out --opponent."
            )
        yield scene
    finally:
        scene.close()


@contextmanager
def passing_log_dir() -> Iterator[Path]:
    """A place for the logs of a job that has no run folder. They stay only if the job fails."""
    folder = cache_dir() / "logs" / f"{os.getpid()}-{secrets.token_hex(4)}"
    try:
        yield folder
    except KeyboardInterrupt:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
