"""Runs on a cluster node: hosts one share (a part of a scene's batch), whose games connect on localhost."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from anna.cluster.serving import end_mirrors, flush_mirrors
from anna.core.configuration.programs import local_programs
from anna.core.discovery.local_files import LocalFile, unpickle_after
from anna.core.scene import Scene, attributes_of
from anna.core.step import Step
from anna.core.system.machine import lower_priority

_OF_THE_WHOLE = {"group_count", "knobs", "max_restarts", "selves", "warm_up"}

_hosted: list[Scene] = []  # a worker hosts at most one scene


def start(plugins: list[LocalFile], opening: bytes, folder: Path) -> dict[str, Any]:
    """Open and start this worker's part of the scene, and return its `Scene` attributes."""
    make, context = unpickle_after(plugins, opening)
    programs = {key: path for key, path in local_programs(vars(context.run)).items() if "." not in key}
    run = context.run.model_copy(update=programs)
    os.chdir(folder)
    os.environ.update({**run.environment, **os.environ})
    if run.niceness:
        lower_priority(run.niceness)
    _hosted.append(scene := make(replace(context, run=run)))
    scene.discover()
    scene.start()
    flush_mirrors()
    return {name: value for name, value in attributes_of(scene).items() if name not in _OF_THE_WHOLE}


def play(method: Literal["reset", "step"], argument: Any) -> Step:
    return getattr(_hosted[0], method)(argument)


def close() -> None:
    try:
        while _hosted:
            _hosted.pop().close()
    finally:
        end_mirrors()
