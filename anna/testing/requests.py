"""Restricts a `Request` (the user's settings) to one scene and one algorithm."""

from dataclasses import replace
from typing import Any

from anna.core.config import Request
from anna.core.specs import SceneSpec


def narrowed(request: Request, scene: SceneSpec, algo: str | None = None, **settings: Any) -> Request:
    """Return `request` for this scene and algorithm, dropping settings of others, which a run refuses."""
    idle = request.registry.sections - {scene.section or scene.name, algo}
    own = {key: each for key, each in request.overrides.items() if key.partition(".")[0] not in idle}
    chosen = {"scene": scene.name, "algo": algo} if algo else {"scene": scene.name}
    return replace(request, overrides=own | chosen | settings)
