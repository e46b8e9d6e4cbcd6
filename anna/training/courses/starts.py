"""Choosing the model that a new run starts from: `init_model`, the scene's pretrained one, or none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from anna.core.config import Config, Request, settings_to_json
from anna.core.errors import InputError
from anna.training.models.model import with_model
from anna.training.models.model_file import ModelFile
from anna.training.models.named import find_model
from anna.training.models.packed import PackedFile, read_packed
from anna.training.scenes.opening import open_scene


@dataclass(frozen=True)
class Start:
    request: Request  # with what the model adds to the settings
    file: ModelFile | None = None
    notice: str = ""  # for the user, if they did not choose this themselves


def choose_start(
    request: Request, stages_of: Callable[[Request], list[Config]], *, trust_model: bool = False
) -> Start:
    run, registry = request.run_settings(), request.registry
    if run.init_model:
        path = _unanchored(run.init_model, request)
        file = find_model(path, registry, trust=trust_model)
        if isinstance(file, PackedFile):  # the first stage's scene chooses among its variants
            file = find_model(path, registry, request=stages_of(with_model(request, file))[0].request)
        request = with_model(request, file)
        if isinstance(file, PackedFile):
            request = replace(request, pretrained=file.settings)
        elif _is_like(file, _pretrained(request, stages_of(request))):
            request = replace(request, pretrained={})  # so that it is fine-tuned in the same way
        ignored = f"Starting from {run.init_model}, since init_model is set, and not from scratch."
        return Start(request, file, ignored if run.from_scratch else "")
    stages = stages_of(request)
    packed = None if any(stage.run.from_scratch for stage in stages) else _pretrained(request, stages)
    return _from_pretrained(request, packed, stages_of) if packed else Start(request)


def _from_pretrained(
    request: Request, file: PackedFile, stages_of: Callable[[Request], list[Config]]
) -> Start:
    name = file.spec.name
    tuning = replace(request, model=with_model(request, file).model, pretrained=file.settings)
    if obstacle := next(filter(None, (_obstacle(file, stage) for stage in stages_of(tuning))), None):
        return Start(request, notice=f"Training from scratch, since the {name} model {obstacle}.")
    return Start(tuning, file, f"Starting from the {name} model. --from-scratch starts from nothing.")


def _pretrained(request: Request, stages: list[Config]) -> PackedFile | None:
    """The model that the scenes of all stages start from, if there is one."""
    names = {stage.scene.starts_from for stage in stages}
    name = names.pop() if len(names) == 1 else None
    return read_packed(request.registry.models[name]) if name else None


def _is_like(file: ModelFile, pretrained: PackedFile | None) -> bool:
    fields = {"algo", "observation_space", "action_space"}
    own = file.manifest.model_dump(include=fields)
    return pretrained is not None and own == pretrained.manifest.model_dump(include=fields)


def _unanchored(path: Path, request: Request) -> Path:
    """anna.toml's paths are joined to its folder, and so is a model's name there. Undo that."""
    is_name = path.name in request.registry.models and path == request.file.beside(path.name)
    return Path(path.name) if is_name and not (path.is_file() or path.with_suffix(".zip").is_file()) else path


def _obstacle(file: PackedFile, stage: Config) -> str:
    """Why the stage cannot train this model, or "" if it can."""
    algo, own = file.manifest.algo, file.manifest.algo_settings
    if stage.algorithm.name != algo:
        return f"is for {algo}"
    wanted = settings_to_json(stage.algorithm_settings)
    if differing := [f"{algo}.{key}" for key in file.shaping if wanted.get(key) != own[key]]:
        return f"has another {' and '.join(differing)}"
    unaided = replace(stage, request=replace(stage.request, model=None))  # or the scene adapts to the model
    try:
        with open_scene(unaided, "plan", 0) as scene:
            misfit = hasattr(scene, "observation_space") and file.manifest.misfit(scene)
    except InputError:  # the run reports it when it opens the scene
        return ""
    return f"does not fit: {misfit}" if misfit else ""
