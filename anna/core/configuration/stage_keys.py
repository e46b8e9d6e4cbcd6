"""Turning a curriculum's list of stages into keys such as `stages.2.scene`, which can be overridden."""

import re
from collections.abc import Mapping
from typing import Any

from anna.core.errors import InputError
from anna.core.sections import flatten

_STEPS = re.compile(r"-?\d[\d_.,]*(e\d+)?\s*[kKmM]?")
_KEY = re.compile(r"stages\.(\d+)\.(.+)")


def stage_keys(stages: Any, source: str) -> dict[str, Any]:
    """Convert a list of stages, each a table of settings or the text SCENE:STEPS, to dotted keys."""
    if isinstance(stages, str):
        stages = [part.strip() for part in stages.split(",")]
    if not isinstance(stages, list | tuple) or not all(isinstance(each, str | Mapping) for each in stages):
        raise bad_stages(stages, source)
    return flatten({f"stages.{number}": _table(stage) for number, stage in enumerate(stages, 1)})


def bad_stages(stages: Any, source: str) -> InputError:
    return InputError(
        f"Bad setting stages = {stages!r} (from {source}).",
        'Start each stage with [[stages]], or write stages = ["arena:200k", "maze:2M"].',
    )


def split_key(key: str) -> tuple[int, str]:
    """Split `stages.2.scene` into (2, "scene"). A key outside any stage gives (0, key)."""
    parts = _KEY.fullmatch(key)
    return (int(parts[1]), parts[2]) if parts else (0, key)


def _table(stage: str | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(stage, Mapping):
        return {"scene": None} | {"timesteps" if key == "steps" else key: each for key, each in stage.items()}
    scene, _, steps = stage.rpartition(":")
    return {"scene": scene, "timesteps": steps} if scene and _STEPS.fullmatch(steps) else {"scene": stage}
