"""Works out the files and settings that a Ray cluster's nodes need to run a Godot game."""

import os
from dataclasses import replace
from pathlib import Path

from anna import SceneContext, Spread
from anna.godot.project import Project
from anna.godot.projects.exported import is_export, read_export

_GAMES_VARIABLES = ("ANNA_RL_", "ODISEA_")  # only variables with these prefixes are sent to the nodes


def spread_of(context: SceneContext, project: Project | None) -> Spread | str:
    run, settings = context.run, context.settings
    if run.engine == "twin":
        return "the twin runs in the trainer's own process"
    if run.render:
        return "its window is here"
    if not run.launch:
        return "you start its game yourself"
    environment = run.environment | {
        name: value
        for name, value in os.environ.items()
        if name in run.environment or name.startswith(_GAMES_VARIABLES)
    }
    run = run.model_copy(update={"engine": "godot", "port": None, "environment": environment})
    imported = settings.preimport.model_copy(update={"before_train": False})  # the trainer imports it first
    context = replace(context, run=run, settings=settings.model_copy(update={"preimport": imported}))
    if project:
        return Spread(context, project.root)
    if (path := Path(context.name)).is_absolute() and is_export(path):
        return Spread(context, path.parent, read_export(path).files)
    return Spread(context)
