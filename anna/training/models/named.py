"""Reading a model by its path, or by the name under which a plugin ships it."""

import logging
from pathlib import Path

from anna.core.registry import Registry
from anna.core.system.notices import ONCE
from anna.training.models.model_file import ModelFile, read_model
from anna.training.models.packed import read_packed

log = logging.getLogger(__name__)


def find_model(path: Path, registry: Registry, *, trust: bool = False) -> ModelFile:
    """Read the model file at `path`. If there is none, `path` may be the name of a plugin's model."""
    if str(path) in registry.models and not (path.is_file() or Path(f"{path}.zip").is_file()):
        return read_packed(registry.models[str(path)])
    file = read_model(path, trust=trust)
    warn_if_shadowing(path, file.path, registry)
    return file


def warn_if_shadowing(asked: Path, found: Path, registry: Registry) -> None:
    if str(asked) in registry.models:
        log.warning("Using %s, not the installed model called %s.", found.absolute(), asked, extra=ONCE)
