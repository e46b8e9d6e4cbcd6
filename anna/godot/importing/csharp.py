"""Building a project's C# scripts. If they are not built, the engine runs the level without them."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from anna.core.errors import InputError
from anna.core.system.files import cache_dir
from anna.godot.importing.job import Job, run_job
from anna.godot.project import Project

BUILD_HINT = "Install the .NET SDK so that `dotnet` is on PATH, or build the project in Godot's editor."

_COMPILER_ERROR = re.compile(r"^\s*(.*\berror\b.*?)(?: \[[^][]*proj\])?\s*$", re.MULTILINE)
_SHOWN_LINES = 12


def require_project_file(project: Project, files: Iterable[Path]) -> None:
    """Raise an error if `files` include a C# script and the project has no .csproj to build it."""
    script = min(filter(project.is_csharp_source, files), default=None)
    if script and not project.uses_csharp:
        raise InputError(
            f"{project.res_path(script)} is a C# script, and {project.root} has no .csproj file to build it.",
            "In the .NET build of Godot, choose Project > Tools > C# > Create C# solution.",
        )


def build(project: Project, seconds: float) -> Job | None:
    """Build the project's C# scripts as the editor does. Return None if `dotnet` is not installed."""
    if not (dotnet := _find_dotnet()):
        return None
    command = [dotnet, "build", str(_project_file(project).absolute()), "--configuration", "Debug"]
    flags = ["-nologo", "-nodeReuse:false", "-p:UseSharedCompilation=false"]  # so that no server stays behind
    # `run_job` points these environment variables at temporary folders, but NuGet needs the real ones.
    env = {name: os.environ[name] for name in ("APPDATA", "XDG_DATA_HOME", "HOME") if name in os.environ}
    name = hashlib.sha256(os.fsencode(project.root.resolve())).hexdigest()[:16]
    try:
        with FileLock(cache_dir() / "builds" / f"{name}.lock"):  # the trials of a sweep all build at once
            return run_job([*command, *flags], env, seconds)
    except OSError as error:
        raise InputError(f"{project.root} cannot be built: {error}.", "Check anna's cache folder.") from error


def compiler_errors(job: Job) -> str:
    errors = list(dict.fromkeys(_COMPILER_ERROR.findall(job.output)))
    return "\n".join(errors[:_SHOWN_LINES] or job.output.splitlines()[:-1][-_SHOWN_LINES:])


def assembly(project: Project) -> Path:
    folder = ".mono" if project.major == 3 else ".godot/mono"
    name = _assembly_name(project) or _project_file(project).stem
    return project.root / folder / "temp" / "bin" / "Debug" / f"{name}.dll"


def is_built(project: Project) -> bool:
    """Whether the project's C# assembly exists and is no older than any .cs or .csproj file."""
    sources = (file for file in project.files() if file.suffix in (".cs", ".csproj"))
    built = assembly(project)
    return built.is_file() and all(file.stat().st_mtime <= built.stat().st_mtime for file in sources)


def _assembly_name(project: Project) -> str:
    return project.settings.get(f"{'mono' if project.major == 3 else 'dotnet'}/project/assembly_name", "")


def _project_file(project: Project) -> Path:
    name = _assembly_name(project) or project.settings.get("application/config/name")
    return min(project.root.glob("*.csproj"), key=lambda file: (file.stem != name, file))


def _find_dotnet() -> str | None:
    usual = ("$DOTNET_ROOT", "~/.dotnet", "/usr/local/share/dotnet", "$PROGRAMFILES/dotnet")
    folders = [os.path.expanduser(os.path.expandvars(folder)) for folder in usual]  # noqa: PTH111
    return shutil.which("dotnet", path=os.pathsep.join([*os.get_exec_path(), *folders]))
