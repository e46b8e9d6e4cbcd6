"""Reading a model by its path, or by the name under which a plugin ships it."""

import logging
from pathlib import Path

from anna.core.config import Request
from anna.core.registry import Registry
from anna.core.specs import ModelSpec
from anna.core.system.notices import ONCE
from anna.training.models.model_file import ModelFile, read_model
from anna.training.models.packed import read_packed

log = logging.getLogger(__name__)


def find_model(
    path: Path, registry: Registry, *, trust: bool = False, request: Request | None = None
) -> ModelFile:
    """Read the model file at `path`. If there is none, `path` may be the name of a plugin's model.

    The scene of `request` chooses among that model's variants.
    """
    if str(path) in registry.models and not (path.is_file() or Path(f"{path}.zip").is_file()):
        return read_packed(_variant(registry.models[str(path)], request))
    file = read_model(path, trust=trust)
    warn_if_shadowing(path, file.path, registry)
    return file


def _variant(spec: ModelSpec, request: Request | None) -> ModelSpec:
    if request is None:
        return spec
    registry, run = request.registry, request.run_settings()
    variants = {each.name: each for each in registry.models.specs if each.variant_of == spec.name}
    return variants.get(registry.find_scene(run.scene, run).starts_from or "", spec) if variants else spec


def warn_if_shadowing(asked: Path, found: Path, registry: Registry) -> None:
    if str(asked) in registry.models:
        log.warning("Using %s, not the installed model called %s.", found.absolute(), asked, extra=ONCE)
