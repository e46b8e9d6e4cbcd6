"""Finding the run that `--resume` continues, and restoring its settings."""

from dataclasses import replace
from typing import Any

from anna.core.config import Request
from anna.core.configuration.layers import Layer
from anna.core.errors import InputError
from anna.training.courses.stages import Job, resolve_stages, with_named_stages
from anna.training.runs.run_folder import RunFolder, scene_names

_FOR_ONE_CALL = {"resume", "run_dir"}


def run_to_resume(request: Request, job: Job) -> RunFolder | None:
    run = request.run_settings()
    if run.resume == "never":
        return None
    if run.run_dir:
        folder = RunFolder(run.run_dir.resolve() if run.run_dir.is_symlink() else run.run_dir)
        return folder if run.resume == "always" or folder.record_path.exists() else None
    if run.resume == "auto":
        return _unfinished_like(request, job)
    wanted = _asked_for(request, job)
    if found := RunFolder.latest(run.runs_dir, lambda record: wanted.items() <= record.items()):
        return found
    of = " with ".join(value for key, value in wanted.items() if key != "job")
    raise InputError(
        f"There is no run{f' of {of}' if of else ''} for `anna {job}` to resume in {run.runs_dir}.",
        "Name its folder with --run-dir, or leave out --resume to start one.",
    )


def resumed(request: Request, job: Job, folder: RunFolder) -> Request:
    """Return the request with the resumed run's settings added. The request's own overrides still win."""
    record = folder.read_record()
    if record["job"] != job:
        raise InputError(
            f"{folder.path} is a run of `anna {record['job']}`.",
            f"Continue it with: {folder.resume_command()}",
        )
    chosen = {key: value for key, value in record["chosen"].items() if key not in _FOR_ONE_CALL}
    request = replace(request, resumed=Layer("the resumed run", {"stages": [], **chosen}))
    if not _asked_for(request, job, always=job != "train").items() <= record.items():
        raise InputError(
            f"{folder.path} is a run of {record['algo']} on {record['scene']}.",
            "To go on with something else, start a new run with --init-model and one of its checkpoints.",
        )
    scene = {"scene": record["scene"]} if job == "train" else {}
    return replace(request, forced={"algo": record["algo"], **scene})


def _asked_for(request: Request, job: Job, *, always: bool = False) -> dict[str, str]:
    """The command, scene and algorithm that the flags ask for, under the keys that run.json uses."""
    wanted = {"job": str(job)}
    if always or any(key.rpartition(".")[2] in ("scene", "stages") for key in request.overrides):
        wanted["scene"] = _scenes(request, job)
    if "algo" in request.overrides:
        wanted["algo"] = str(request.overrides["algo"])
    return wanted


def _scenes(request: Request, job: Job) -> str:
    return scene_names(resolve_stages(request if job == "train" else with_named_stages(request), job))


def _unfinished_like(request: Request, job: Job) -> RunFolder | None:
    """Find the latest run with this request's scenes, profile, seed and model paths. None if it finished."""
    run, wanted = request.run_settings(), _asked_for(request, job, always=True)
    same = run.model_dump(mode="json", include={"profile", "seed", "init_model", "from_scratch", "model_out"})

    def is_like(record: dict[str, Any]) -> bool:
        unset = {"seed": 0, "profile": None, "init_model": None, "from_scratch": False, "model_out": None}
        had = unset | record["chosen"]
        return wanted.items() <= record.items() and same.items() <= had.items()

    folder = RunFolder.latest(run.runs_dir, is_like)
    return folder if folder and folder.read_record().get("status") != "finished" else None
