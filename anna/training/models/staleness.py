"""Telling the user that a model's scene has changed since the model was made."""

import logging

from anna.core.registry import Registry
from anna.core.specs import Finding
from anna.core.system.notices import ONCE
from anna.training.models.model_file import Manifest

log = logging.getLogger(__name__)


def warn_if_stale(manifest: Manifest, scene: str, registry: Registry, *, advise: bool = True) -> str:
    """Log and return what plugins know of changes to `scene`. They know most once it has been started."""
    if not manifest.scene:
        return ""
    change: Finding | None = registry.hook.anna_scene_change(
        manifest=manifest.model_dump(mode="json"), scene=scene
    )
    if change is None:
        return ""
    words = f"{change.detail} {change.mend}".strip() if advise else change.detail
    log.warning("%s", words, extra=ONCE)
    return words
