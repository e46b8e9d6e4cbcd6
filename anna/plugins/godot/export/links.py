"""Implements `anna export --format links`: a level's jumps and drops, as navigation links."""

from pathlib import Path

import numpy as np

from anna import Exported, ExportJob, InputError
from anna.godot.project import find_project
from anna.nav.levels.view import View
from anna.plugins.godot.export.folder import MARK, is_marked
from anna.plugins.godot.export.leaps import Leap, useful_leaps
from anna.plugins.godot.pilot.scene import LevelScene


def export(job: ExportJob) -> Exported:
    if not isinstance(job.scene, LevelScene):
        raise InputError(
            f"Links are made from a level, and none opened for {job.model}.",
            "Name a level with --scene. --model pretrained fits any.",
        )
    file = job.out if job.out.suffix == ".tscn" else job.out / f"{job.scene.name}_links.tscn"
    for path in filter(None, (job.scene.level_file, file)):
        if (project := find_project(path.parent)) and project.major < 4:
            raise InputError(
                f"{path} is in a Godot 3 project, and only Godot 4 has navigation links.",
                "Use --format gdscript, whose navigator jumps in Godot 3 too.",
            )
    leaps = useful_leaps(job.scene.rules)
    return Exported(
        files={file: _scene(leaps, job.scene.rules.level.view).encode()},
        is_earlier=is_marked,
        unchecked="It holds no policy.",
        usage=f"instance {_shown(file)} in the level, at the origin. Links in it: {len(leaps)}.",
    )


def _shown(file: Path) -> str:
    project = find_project(file.parent)
    return project.res_path(file) if project else file.name


def _scene(leaps: list[Leap], view: View) -> str:
    count = 2 if view.is_2d else 3
    links = (
        f'[node name="{leap.kind.title()}{number}" type="NavigationLink{count}D" parent="."]\n'
        f"bidirectional = {str(leap.is_two_way).lower()}\n"
        f"start_position = {_vector(view.shown(leap.start))}\n"
        f"end_position = {_vector(view.shown(leap.end))}\n"
        f"enter_cost = {leap.price * view.pixels:.1f}\n"
        f'metadata/kind = "{leap.kind}"\n'
        for number, leap in enumerate(leaps, 1)
    )
    return "\n".join(
        [f"[gd_scene format=3]\n; {MARK}\n", f'[node name="Links" type="Node{count}D"]\n', *links]
    )


def _vector(point: np.ndarray) -> str:
    return f"Vector{len(point)}({', '.join(f'{value:.3f}' for value in point)})"
