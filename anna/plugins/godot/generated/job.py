"""The work of `anna generate`: choosing a project and a body, and writing levels without overwriting any."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from anna import InputError, Request, atomic_write
from anna.godot.engines import NoEngineError, find_engine
from anna.godot.project import PROJECT_FILE, Project, find_project
from anna.nav.episodes.body import in_words, make_body
from anna.nav.episodes.layout import ROUTE_2D
from anna.nav.generating.blueprint import Blueprint
from anna.nav.generating.generate import generate
from anna.nav.levels.actors import Vector
from anna.nav.settings import PilotSettings
from anna.nav.task import Rules
from anna.plugins.godot.generated import SPEC, SPEC_2D
from anna.plugins.godot.generated.writing import scene_text
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.pilot.source import PROJECT_FILES
from anna.plugins.godot.settings import GodotSettings
from anna.toolkit.jobs import unstarted_scene

log = logging.getLogger(__name__)

_CLEAR_OF_PADS = 2.5  # metres from the player's start


@dataclass(frozen=True)
class Written:
    file: Path
    change: str  # "written" or "unchanged"
    pilot: PilotSettings

    @property
    def body(self) -> str:
        return in_words(self.pilot, make_body(self.pilot))

    def to_json(self) -> dict[str, Any]:
        body = make_body(self.pilot)
        sizes = {name: getattr(body, name) for name in ("radius", "height", "collision_mask")}
        return {"scene": str(self.file), "change": self.change, "pilot": self.pilot.model_dump() | sizes}


@dataclass(frozen=True)
class Generated:
    project: Project
    is_new: bool
    levels: list[Written]

    def to_json(self) -> dict[str, Any]:
        about = {"project": str(self.project.root), "godot": self.project.major, "new_project": self.is_new}
        return about | {"levels": [level.to_json() for level in self.levels]}


def write_levels(request: Request, folder: Path, numbers: range, *, random_bodies: bool) -> Generated:
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 - resolve() would follow a link out of the project
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Name a folder with --out.")
    found = find_project(folder)
    project = found or Project(folder, _newest_major(request.run_settings().godot_bin))
    settings: GodotSettings = replace(request, forced={"scene": SPEC.name}).resolve().scene_settings
    pilot = settings.pilot if random_bodies else _own_pilot(request, settings.pilot)
    plans = {folder / f"{plan.name}.tscn": plan for plan in (generate(number, pilot) for number in numbers)}
    texts = {file: scene_text(plan, _start(plan, settings), project.major) for file, plan in plans.items()}
    if not found:
        main = f'\n[application]\n\nconfig/name="Levels"\nrun/main_scene="res://{next(iter(plans)).name}"\n'
        texts[folder / PROJECT_FILE] = PROJECT_FILES[project.major] + main
    try:
        new = {file: text for file, text in texts.items() if _is_new(file, text)}
        for file, text in new.items():
            with atomic_write(file) as draft:
                draft.write(text.encode())
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.", "Choose another --out.") from error
    levels = [Written(file, "written" if file in new else "unchanged", p.pilot) for file, p in plans.items()]
    return Generated(project, not found, levels)


def _is_new(file: Path, text: str) -> bool:
    if not os.path.lexists(file):
        return True
    if file.is_file() and file.read_bytes() == text.encode():
        return False
    raise InputError(
        f"{file} is there already with other content, so nothing was written.",
        "Choose other numbers with --first, or another --out.",
    )


def _newest_major(godot_bin: str | None) -> int:
    try:
        return find_engine(None, godot_bin).major
    except NoEngineError:
        if godot_bin:
            raise
        return 4


def _own_pilot(request: Request, pilot: PilotSettings) -> PilotSettings:
    """The pilot that plays the chosen scene, or else the stock one, with nothing left to chance."""
    body = make_body(pilot)
    if request.run_settings().scene:
        alone = {"engine": "twin", "plays": "pilot", "also": (), "render": False, "godot.twin_agents": 1}
        with unstarted_scene(replace(request, forced=alone).resolve()) as scene:
            if not isinstance(scene, LevelScene):
                raise InputError(f"{request.run_settings().scene} is not a Godot level, so it has no player.")
            if scene.layout == ROUTE_2D:
                raise InputError(
                    f"{request.run_settings().scene} is a 2D level, and `anna generate` writes only 3D ones.",
                    "Name a 3D level with --scene. To train on random 2D levels, use "
                    f"`anna train --scene {SPEC_2D.name}`.",
                )
            scene.start()
            pilot, body = PilotSettings(**scene.about["pilot"]), scene.tasks[0].rules.body
    sizes = {name: getattr(body, name) for name in ("radius", "height", "collision_mask")}
    return PilotSettings.model_validate(pilot.model_dump() | sizes)


def _start(plan: Blueprint, settings: GodotSettings) -> Vector:
    """A roomy spot amid the floor that episodes use, since anna maps a level from where its player stands."""
    log.info("Laying out %s.", plan.name)
    pilot = plan.pilot.model_copy(update={"collision_mask": 1})  # the layer of a blueprint's own level
    try:
        routes = Rules.for_level(plan.level(), pilot, settings.task, 1, 0).routes
    except InputError as error:
        raise InputError(
            f"This body cannot play {plan.name}, so nothing was written. {error.cause}",
            "Check the settings under godot.pilot, or choose other numbers with --first.",
        ) from error
    points = routes.walkable.grid.points
    pads = np.array([pad.volume.top for pad in plan.pads]).reshape(-1, 1, 3)
    is_clear = (np.linalg.norm(points[routes.region] - pads, axis=2) > _CLEAR_OF_PADS).all(axis=0)
    x, y, z = points[routes.reach.middle(routes.region[is_clear | ~is_clear.any()])].tolist()
    return x, y, z
