"""Loading resources in the engine, to find the broken ones before a run does."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from anna.godot import saves
from anna.godot.bridge.launch import SCRIPTS, project_command, without_stray_logs
from anna.godot.engines import Engine
from anna.godot.importing.job import run_job
from anna.godot.project import Project

OWN_SCRIPT = "res://tests/ci_resource_smoke.gd"

# What a .NET engine prints for a C# script that is not in the assembly, before it runs on without it.
UNBUILT_SCRIPT = r"Cannot (?:instance|instantiate)(?: C#)? script because"

_LOADING = (
    r"Parse Error:|Compile Error:|Failed loading resource:|Failed to load script|No loader found for resource"
    rf"|referenced non-?existent resource|{UNBUILT_SCRIPT}"
)
_LOAD_ERROR = re.compile(rf"^.*(?:{_LOADING}).*(?:\n\s+at: .*res://.*)?", re.MULTILINE | re.IGNORECASE)
_OWN_ERROR = re.compile(rf"^.*(?:{_LOADING}|SCRIPT ERROR:|Missing resources count).*", re.MULTILINE)
_FAILED = re.compile(r"^\[anna\] failed: (.*)", re.MULTILINE)
_COUNT = re.compile(r"^\[anna\] done: (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Loading:
    count: int
    failed: list[str]  # res:// paths
    faults: list[str]
    transcript: str
    stalled_at_start: bool = False


def load_resources(
    engine: Engine, project: Project, paths: Sequence[str], seconds: float, to_start: float
) -> Loading:
    """Load `paths` and their dependencies in Godot, then run the project's `OWN_SCRIPT` if it exists."""
    saves.check_engine(engine)
    start = [*project_command(engine, project.root), "-s"]
    listed = b64encode("\n".join(paths).encode()).decode()  # Godot 3 reads only ASCII from its environment
    with without_stray_logs(project):
        load_all = [*start, (SCRIPTS / "importing/load_all.gd").as_posix()]
        ours = run_job(load_all, {"ANNA_RESOURCES": listed}, seconds, to_start=to_start)
        if ours.stalled_at_start:
            return Loading(0, [], [f"The game {ours.failure}."], ours.transcript, stalled_at_start=True)
        own = run_job([*start, OWN_SCRIPT], {}, seconds) if project.file(OWN_SCRIPT).is_file() else None

    failed = [path.strip() for path in _FAILED.findall(ours.output)]
    faults = [f"{path} cannot be loaded." for path in failed]
    faults += _LOAD_ERROR.findall(ours.output)
    if ours.failure:
        faults.append(f"Loading the resources {ours.failure}.")
    if own and ((errors := _OWN_ERROR.findall(own.output)) or own.failure):
        faults += [f"{OWN_SCRIPT} {own.failure or 'reported errors'}.", *errors]
    count = _COUNT.search(ours.output)
    transcript = ours.transcript + (own.transcript if own else "")
    return Loading(int(count[1]) if count else 0, failed, list(dict.fromkeys(faults)), transcript)
