"""Builds a Godot project's C# scripts before a run. A run cannot start without them."""

import logging

from anna import Finding
from anna.godot.importing import csharp
from anna.godot.project import Project
from anna.plugins.godot.preimport.logs import BUILD_LOG, write_log

log = logging.getLogger(__name__)

_SUBJECT = "C# build"


def build_scripts(project: Project, seconds: float) -> Finding:
    log.info("Building the C# scripts of %s.", project.root)
    assembly = csharp.assembly(project)
    job = csharp.build(project, seconds)
    if job is None:
        if csharp.is_built(project):
            return Finding(_SUBJECT, "ok", f"{assembly.name} is up to date")
        return Finding(_SUBJECT, "problem", f"{unbuilt(project)} No dotnet was found.", csharp.BUILD_HINT)
    write_log(BUILD_LOG, job.transcript)
    hint = f"The log is {BUILD_LOG}."
    if job.failure and csharp.is_built(project):
        return Finding(_SUBJECT, "note", f"dotnet build {job.failure}, so the last build is used.", hint)
    if job.failure:
        detail = f"dotnet build {job.failure} for {project.root}.\n{csharp.compiler_errors(job)}"
        return Finding(_SUBJECT, "problem", detail, f"Make the project build in Godot's editor. {hint}")
    if not assembly.is_file():
        detail = f"dotnet build made no {assembly}, which is the file that Godot loads."
        return Finding(_SUBJECT, "problem", detail, f"Check the assembly name in project.godot. {hint}")
    return Finding(_SUBJECT, "ok", assembly.name)


def unbuilt(project: Project) -> str:
    state = "have changed since they were built" if csharp.assembly(project).exists() else "are not built"
    return f"The C# scripts of {project.root} {state}."
