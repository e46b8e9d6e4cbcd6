"""Narrows a request to one scene and algorithm of a plugin."""

from dataclasses import replace
from typing import Any

from anna.core.config import Request
from anna.core.specs import SceneSpec


def narrowed(request: Request, scene: SceneSpec, algo: str | None = None, **settings: Any) -> Request:
    """Return a request for this scene and algorithm. It drops other tables, which a run would refuse."""
    idle = request.registry.sections - {scene.section or scene.name, algo}
    own = {key: each for key, each in request.overrides.items() if key.partition(".")[0] not in idle}
    chosen = {"scene": scene.name, "algo": algo} if algo else {"scene": scene.name}
    return replace(request, overrides=own | chosen | settings)
