"""Reading an export in the place of a model, for `anna eval`."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from anna.core.config import Request
from anna.core.discovery.loading import load_object
from anna.core.errors import InputError
from anna.core.exports.export import Shipped
from anna.training.models.model_file import Manifest, ModelFile
from anna.training.models.named import find_model, warn_if_shadowing
from anna.training.runs.run_folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class ShippedFile(ModelFile):
    """An exported model, presented as a `ModelFile`. It has no weights, as `shipped` supplies the policy."""

    shipped: Shipped


def read_playable(path: Path, request: Request, *, trust: bool = False) -> ModelFile:
    """Read an export, the model of a run folder, a model file, or a plugin's model by its name."""
    registry = request.registry
    if (run := RunFolder(path)).record_path.is_file():
        warn_if_shadowing(path, path, registry)
        path = run.own_model() or path
    readers = [spec.reader for spec in registry.exporters.specs if spec.reader]
    for reader in readers if path.suffix != ".zip" and path.exists() else ():
        if shipped := load_object(reader)(path):
            warn_if_shadowing(path, path, registry)
            shipped.extensions = registry.extensions.specs
            try:
                manifest = Manifest.model_validate(shipped.manifest).located_at(path)
                return ShippedFile(path, manifest, {}, shipped=shipped)
            except ValidationError as error:
                raise InputError(f"The export at {path} is damaged.", "Export the model again.") from error
    return find_model(path, registry, trust=trust, request=request)
