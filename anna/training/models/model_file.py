"""The model format: one zip of a JSON manifest and plain tensors. Reading it runs no code."""

import errno
import io
import json
import logging
import math
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from pydantic import BaseModel, ValidationError, field_validator

from anna.core.errors import AnnaError, InputError, RunError, check_version
from anna.core.scene import Episodes, Scene
from anna.core.spaces import space_from_json, space_misfit, space_to_json
from anna.core.system.archives import check_archive, read_member, unpacked_limit
from anna.core.system.files import atomic_write, check_writable
from anna.rl.lazy_torch import torch
from anna.rl.tensor_files import load_tensors
from anna.training.models import large_tensors as bulk
from anna.training.runs.relocation import Relocation, scene_around

log = logging.getLogger(__name__)

VERSION = 1
MANIFEST, WEIGHTS = "anna.json", "policy.pth"
STATE = "state.pt"  # not *.pth, which Stable-Baselines3 would try to load


class Manifest(BaseModel):
    version: int = VERSION
    algo: str
    algo_settings: dict[str, Any]
    observation_space: dict[str, Any]
    action_space: dict[str, Any]
    state_space: dict[str, Any] | None = None
    teams: tuple[int, ...] = (0,)
    policies: dict[str, dict[str, dict[str, Any]]] = {}  # the spaces of each policy, if there are several

    scene: str | None = None
    scene_in_project: str | None = None  # if the scene is a file: its path from the project's folder
    scene_settings: dict[str, Any] = {}  # the scene's settings that the user chose, by dotted key
    pinned: dict[str, Any] = {}  # what the scene says that the model must be played with
    about: dict[str, Any] = {}  # the scene's `Scene.about`, for exporters
    engine: str | None = None
    tick_rate: float | None = None
    action_repeat: int = 1
    sample_actions: bool = False

    timesteps: int = 0
    seed: int = 0
    training_means: dict[str, float] = {}  # over the last episodes before it was saved
    verification: dict[str, Any] | None = None
    versions: dict[str, str] = {}

    @field_validator("observation_space", "action_space", "state_space")
    @classmethod
    def _is_a_space(cls, data: dict[str, Any] | None) -> dict[str, Any] | None:
        try:
            if data is not None:
                space_from_json(data)
        except (KeyError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError("not a space") from error
        return data

    @field_validator("policies")
    @classmethod
    def _are_spaces(cls, policies: dict[str, dict[str, dict[str, Any]]]) -> dict[str, Any]:
        for own in policies.values():
            for side in ("observation_space", "action_space"):
                cls._is_a_space(own.get(side, {}))
        return policies

    def misfit(self, scene: Scene) -> str | None:
        """Describe how the model's spaces differ from the scene's, or return None if they match."""
        names = list(scene.policy_spaces.own) if scene.policy_spaces else []
        if list(self.policies) != names:
            own, offered = (" and ".join(each) or "one policy" for each in (self.policies, names))
            return f"it has {own}, and the scene needs {offered}"
        observed, acted = space_from_json(self.observation_space), space_from_json(self.action_space)
        return space_misfit((observed, acted), (scene.observation_space, scene.action_space))

    def located_at(self, file: Path) -> Self:
        """If the model `file` was copied or moved with its project, name that project's files instead."""
        found = self.scene_in_project and scene_around(file, self.scene_in_project)
        if not (found and self.scene) or str(found) == self.scene:
            return self
        log.info("Using %s, which is in the model's own project, in place of %s.", found, self.scene)
        with_paths = self.model_dump(include={"scene", "scene_settings", "pinned", "about"})
        return self.model_copy(update=Relocation.of(Path(self.scene), found).of_inputs(with_paths))

    def with_success(self, episodes: Episodes, scene: Scene) -> Episodes:
        """If training reported success but no episode here did, as when all time out, mark all as failed."""
        if episodes.success is None and scene.success_name in self.training_means:
            return replace(episodes, success=np.zeros(len(episodes.returns), bool))
        return episodes


@dataclass(frozen=True)
class ModelFile:
    path: Path
    manifest: Manifest
    weights: Mapping[str, Any]
    stored_state: Mapping[str, Any] = field(default_factory=dict)

    @property
    def location(self) -> Path:
        """What names this model from any folder."""
        return self.path.absolute()

    @property
    def tensors(self) -> Mapping[str, Any]:
        """The weights, as a learner loads them."""
        return self.weights

    @property
    def state(self) -> Mapping[str, Any]:
        """The state for resuming, which only checkpoints have. Each access memory-maps its large tensors."""
        try:
            return bulk.mapped(self.stored_state, self.path)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error


def pack_model(
    file: BinaryIO,
    manifest: Manifest,
    weights: Mapping[str, Any],
    state: Mapping[str, Any],
    extra_files: Mapping[str, bytes],
) -> None:
    description = manifest.model_dump_json(indent=2).encode()
    members = {**extra_files, MANIFEST: description, WEIGHTS: _packed(weights)}
    with zipfile.ZipFile(file, "w") as archive:
        if state:
            members[STATE] = _packed(bulk.set_aside(state, archive, file))
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated, so equal models are equal files


@contextmanager
def writing_model(path: Path) -> Iterator[BinaryIO]:
    try:
        with atomic_write(path) as file:
            yield file
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.", "Earlier files are intact.") from error


def keep_previous(path: Path) -> None:
    """Copy a model that is about to be replaced to NAME.previous.zip."""
    for suffix in (".zip", ".meta.json"):
        if (old := path.with_suffix(suffix)).is_file():
            with old.open("rb") as source, atomic_write(path.with_suffix(f".previous{suffix}")) as copy:
                shutil.copyfileobj(source, copy)


def writable_model_path(path: Path, flag: str = "--model-out") -> Path:
    """Return `path` with the suffix .zip, or raise if it is not writable. Call it before training."""
    hint = f"Give {flag} the name of a file, such as agents/models/agent."
    try:
        named = path if path.suffix == ".zip" or path.is_dir() else path.with_name(f"{path.name}.zip")
        if named.is_dir():
            raise InputError(f"Cannot write the model to {named}: it is a folder.", hint)
        check_writable(next(each for each in named.absolute().parents if each.exists()))
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            other = Path.home() / "anna"
            hint = (
                "Make that folder writable, or put the model and the run in a folder that is, as with "
                f'{flag} "{other / "agent"}" --run-dir "{other / "run"}".'
            )
        raise InputError(f"Cannot write the model to {path}: {error.strerror}.", hint) from error
    return named


def read_model(path: Path, *, trust: bool = False) -> ModelFile:
    """Read an anna model or a plain Stable-Baselines3 zip. The latter is unpickled only with `trust`."""
    if not path.is_file() and Path(f"{path}.zip").is_file():
        path = Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(
            f"There is no model file at {path}.", "`anna train` prints where it writes its model."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, unpacked_limit(path.stat().st_size))
            names = archive.namelist()
            if MANIFEST in names:
                manifest = _parse_manifest(path, read_member(archive, MANIFEST)).located_at(path)
                state = bulk.locate(_unpacked(path, archive, STATE), archive, path) if STATE in names else {}
                return ModelFile(path, manifest, _unpacked(path, archive, WEIGHTS), state)
    except AnnaError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # damage surfaces as many kinds of error, from zipfile, zlib and json
        raise _damaged(path, str(error).strip('"')) from error
    if WEIGHTS not in names:
        raise _damaged(path, f"it holds neither {MANIFEST} nor {WEIGHTS}")
    return _read_foreign(path, trust)


def all_finite(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(all_finite, value.values()))
    if isinstance(value, list | tuple):
        return all(map(all_finite, value))
    if isinstance(value, torch.Tensor) and value.is_floating_point() and value.numel():
        return all(map(math.isfinite, value.detach().aminmax()))  # unlike isfinite, this copies nothing
    return not isinstance(value, float) or math.isfinite(value)


def _parse_manifest(path: Path, text: bytes) -> Manifest:
    data = json.loads(text)
    check_version(path, data["version"], VERSION)
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        why = f" ({first['ctx']['error']})" if first["type"] == "value_error" else ""
        raise _damaged(path, f"{MANIFEST} has no valid '{first['loc'][0]}'{why}") from error


def _read_foreign(path: Path, trust: bool) -> ModelFile:
    from anna.rl.sb3.foreign import read_foreign, read_trusted  # slow to import, and seldom needed

    foreign = read_trusted(path) if trust else read_foreign(path)
    manifest = Manifest(
        algo=foreign.algo,
        algo_settings=foreign.settings,
        observation_space=space_to_json(foreign.observation_space),
        action_space=space_to_json(foreign.action_space),
    )
    return ModelFile(path, manifest, foreign.weights)


def _packed(tensors: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    torch.save(tensors, buffer)
    return buffer.getvalue()


def _unpacked(path: Path, archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    data = read_member(archive, name)
    try:
        tensors = load_tensors(data)
    except ValueError as error:
        raise _damaged(path, f"{name} {error}") from error
    if not isinstance(tensors, dict):
        raise _damaged(path, f"{name} does not hold tensors by name")
    return tensors


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a model: {reason}.",
        "Copy it again, or use NAME.previous.zip or a checkpoint from its run folder."
        if path.suffix == ".zip"
        else "Name the .zip that `anna train` wrote, or for `anna eval`, a gdscript export.",
    )
