"""`anna export`: converting a model to another format, and writing it only if it still acts the same."""

import logging
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from anna.core.config import Request
from anna.core.discovery.loading import load_object
from anna.core.errors import InputError, MisfitError, RunError, unknown_name
from anna.core.exports.export import Exported, ExportJob, file_name_of
from anna.core.policies import PolicySpaces
from anna.core.spaces import describe_space
from anna.core.step import Observation
from anna.core.system.files import atomic_write
from anna.training.models.agreement import Agreement, compare
from anna.training.models.model import Model, with_model
from anna.training.models.model_file import ModelFile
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
    difficulty: float | None = None,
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
    if difficulty is not None:
        _go_back(model, file, difficulty)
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
    jobs = _by_policy(job, model.policies) if model.policies else [job]
    parts: list[Exported] = [load_object(spec.factory)(each) for each in jobs]
    exported = parts[0]
    if model.policies:
        exported = _joined([*parts, *([load_object(spec.whole)(job)] if spec.whole else [])])
    _check_room(exported)

    checks = tuple(
        compare(trial, each, each.observations())
        for each, part in zip(jobs, parts, strict=True)
        for trial in (part.try_out(each.observations()) if part.try_out else ())
    )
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


def _go_back(model: Model, file: ModelFile, difficulty: float) -> None:
    """Give the model the weights of its past self at that difficulty."""
    pool = model.selves
    pool.load_state(file.state)
    if past := pool.at_difficulty(difficulty):
        model.learner.load_weights(past.weights)
        model.note(timesteps=past.steps)
    steps, rating = f"{model.manifest.timesteps:,}", (past or pool).rating
    log.info("Exporting the model of step %s, rated %.0f against the final %.0f.", steps, rating, pool.rating)


def _by_policy(job: ExportJob, layout: PolicySpaces) -> list[ExportJob]:
    """A job for each policy of a model that has several, as if it were a model of its own."""
    from anna.training.adapters.policy_set import PolicySet  # imports torch

    assert isinstance(job.learner, PolicySet)
    if len({file_name_of(name).lower() for name in layout.own}) < len(layout.own):
        raise InputError(f"The policies {', '.join(layout.own)} would share a file name.", "Rename them.")

    def observations(name: str) -> Observation:
        obs = job.observations()
        return layout.own_observations(name, obs, dict(layout.rows(obs)).get(name, np.arange(1)))

    def manifest(name: str) -> dict[str, Any]:
        about = dict(job.manifest["about"])
        about |= about.pop("parts", {}).get(name, {})
        return {**job.manifest, **job.manifest["policies"][name], "policies": {}, "about": about}

    return [
        replace(
            job,
            policy=name,
            manifest=manifest(name),
            learner=job.learner.learners[name],
            observation_space=observed,
            action_space=acted,
            observations=partial(observations, name),
        )
        for name, (observed, acted) in layout.own.items()
    ]


def _joined(parts: list[Exported]) -> Exported:
    files = {path: content for part in parts for path, content in part.files.items()}
    if len(files) < sum(len(part.files) for part in parts):
        raise MisfitError("This format cannot hold a model of several policies.", "Choose gdscript or onnx.")
    obsolete = [path for part in parts for path in part.obsolete]
    return replace(parts[-1], files=files, obsolete=obsolete, unchecked=parts[0].unchecked)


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
