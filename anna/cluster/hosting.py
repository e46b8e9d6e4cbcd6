"""On a node: one share of a scene, whose games talk to this process over the node's own loopback."""

import os
import pickle
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from anna.cluster.serving import end_mirrors, flush_mirrors
from anna.core.discovery.local_files import LocalFile
from anna.core.scene import Scene, Step
from anna.core.system.machine import lower_priority

_OF_THE_WHOLE = {"group_count", "knobs", "max_restarts", "selves", "warm_up"}

_hosted: list[Scene] = []  # a worker has at most one


def own_engine(named: str | None) -> str | None:
    """The node's GODOT_BIN, else the run's if the node has it too. None has the node look for one."""
    own = os.environ.get("ANNA_GODOT_BIN") or os.environ.get("GODOT_BIN")
    return own or (named if named and shutil.which(named) else None)


def start(plugins: list[LocalFile], opening: bytes, folder: Path) -> dict[str, Any]:
    """The started scene's attributes. Local plugins come first, since no import could find their classes."""
    for file in plugins:
        with suppress(Exception):  # the scene may not need this one
            file.load()
    make, context = pickle.loads(opening)
    run = context.run.model_copy(update={"godot_bin": own_engine(context.run.godot_bin)})
    os.chdir(folder)
    os.environ.update({**run.environment, **os.environ})
    if run.niceness:
        lower_priority(run.niceness)
    _hosted.append(scene := make(replace(context, run=run)))
    scene.discover()
    scene.start()
    flush_mirrors()
    return {name: getattr(scene, name) for name in Scene.__annotations__.keys() - _OF_THE_WHOLE}


def reset(seed: int) -> Step:
    return _hosted[0].reset(seed)


def step(actions: np.ndarray) -> Step:
    return _hosted[0].step(actions)


def close() -> None:
    try:
        while _hosted:
            _hosted.pop().close()
    finally:
        end_mirrors()
