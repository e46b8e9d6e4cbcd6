"""`anna export`: converting a model to another format, and writing it only if it still acts the same."""

import logging
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from anna.core.config import Request
from anna.core.discovery.loading import load_object
from anna.core.errors import InputError, RunError, unknown_name
from anna.core.exports.export import Exported, ExportJob
from anna.core.spaces import describe_space
from anna.core.system.files import atomic_write
from anna.training.models.agreement import Agreement, compare
from anna.training.models.model import Model, with_model
from anna.training.models.named import find_model
from anna.training.models.packed import PackedFile
from anna.training.models.rehearsal import rehearse

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ExportResult:
    model: Path
    format: str
    out: Path
    files: tuple[Path, ...]
    checks: tuple[Agreement, ...]  # empty if it could not be checked
    recorded_on: str | None  # the scene of the checks' observations; None if they were random
    unchecked: str
    usage: str
    action_offset: Any = 0  # see `ExportJob.action_offset`

    def to_json(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "format": self.format,
            "out": str(self.out),
            "files": [str(file) for file in self.files],
            "checked": bool(self.checks),
            "checks": [asdict(check) for check in self.checks],
            "recorded_on": self.recorded_on,
            "unchecked": self.unchecked or None,
            "action_offset": self.action_offset,
        }


def export(
    request: Request,
    path: Path,
    name: str,
    out: Path,
    *,
    layout: str | None = None,
    trust_model: bool = False,
) -> ExportResult:
    spec = request.registry.exporters[name]
    if layout and not spec.layouts:
        raise InputError(f"The format {name} has only one layout.", "Leave out --layout.")
    if layout and layout not in spec.layouts:
        raise unknown_name(f"{name} layout", layout, spec.layouts)
    file = find_model(path, request.registry, trust=trust_model, request=request)
    run = with_model(request, file).run_settings().model_copy(update={"device": "cpu"})
    model = Model.from_file(file, request.registry, run)
    model.note(sample_actions=run.sample_actions)
    observed = cache(lambda: rehearse(file, request, model, spec))
    scene = None
    if file.manifest.scene or isinstance(file, PackedFile) or request.source_of("scene") == "flag":
        scene = observed()[2]  # now, since the scene adds to the manifest
        run = run.model_copy(update={"sample_actions": model.manifest.sample_actions})
    job = ExportJob(
        model=file.path,
        out=out,
        format=name,
        layout=layout,
        manifest=model.manifest.model_dump(mode="json"),
        learner=model.learner,
        observation_space=model.observation_space,
        action_space=model.action_space,
        run=run,
        observations=lambda: observed()[0],
        extensions=request.registry.extensions.specs,
        scene=scene,
    )
    exported: Exported = load_object(spec.factory)(job)
    _check_room(exported)

    checks: tuple[Agreement, ...] = ()
    if exported.try_out:
        obs = job.observations()
        checks = tuple(compare(each, model, obs) for each in exported.try_out(obs))
    for check in checks:
        if not check.holds:
            raise _mismatch(check)
    _write(exported)
    _warn_of_conversions(job)
    return ExportResult(
        model=file.location,
        format=name,
        out=out.absolute(),
        files=tuple(each.absolute() for each in exported.files),
        checks=checks,
        recorded_on=observed()[1] if checks else None,
        unchecked=exported.unchecked or ("" if checks else f"The format {name} cannot run its files."),
        usage=exported.usage,
        action_offset=job.action_offset,
    )


def _warn_of_conversions(job: ExportJob) -> None:
    if job.action_offset:
        log.warning(
            "The export counts actions from 0, and the environment from %s. Add that offset to each action.",
            job.action_offset,
        )
    if job.manifest["about"].get("flattens_observations"):
        log.warning(
            "The export takes %s, not the environment's own observations. "
            "Convert them as gymnasium.spaces.flatten does.",
            describe_space(job.observation_space),
        )


def _check_room(exported: Exported) -> None:
    hint = "Move that file away, or give --out another name."
    for path in exported.files:
        try:
            if not (above := next(each for each in path.absolute().parents if each.exists())).is_dir():
                raise InputError(f"Cannot write {path}: {above} is not a folder.", hint)
            if path.exists() and not (path.is_file() and exported.is_earlier(path)):
                raise InputError(f"{path} is in the way, and is not from an earlier export.", hint)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.", "Give --out another name.") from error


def _mismatch(check: Agreement) -> RunError:
    differing = check.observations - check.same - check.ties
    by = "" if check.largest_error is None else f", by up to {check.largest_error:.2g}"
    return RunError(
        f"In {check.target} the export differs from the Python policy on {differing:,} of "
        f"{check.observations:,} observations{by}.",
        "Nothing was written. This is a fault of the exporter, or of the algorithm's `feed_forward`.",
    )


def _write(exported: Exported) -> None:
    """Write the files. No existing file is replaced until all new files are written."""
    try:
        with ExitStack() as drafts:
            for path, content in exported.files.items():
                draft = drafts.enter_context(atomic_write(path))
                draft.write(content)
                draft.flush()
        for path in exported.obsolete:
            if path not in exported.files and path.is_file() and exported.is_earlier(path):
                path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "Give --out another name.") from error
