"""Locates a level's project and scene, and loads its bake (collision geometry copied out of Godot)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from anna import InputError, SceneContext, atomic_write, cache_dir
from anna.godot.baking.bake import bake, cached_bake
from anna.godot.engines import Engine
from anna.godot.project import Project, find_project
from anna.godot.projects.dimensions import likely_levels
from anna.godot.scene_kind import SceneQuery
from anna.nav.level import Level, Surface
from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.pilot import view_of

LEVELS = Path(__file__).parent / "levels"
_MOST_LISTED = 6
PROJECT_FILES = {
    3: "config_version=4\n",
    4: 'config_version=5\n\n[physics]\n\n3d/physics_engine="Jolt Physics"\n',
}


@dataclass(frozen=True)
class LevelSource:
    name: str  # a bundled name, or the path of a scene in a project
    view: str = "3d"  # as `bake` takes it

    @classmethod
    def of(cls, context: SceneContext) -> Self:
        project = cls(context.name).own_project
        view = view_of(SceneQuery(context.name, context.run, project=project))
        if not project:
            check_view(context, view)
        return cls(context.name, view)

    @property
    def title(self) -> str:
        return Path(self.name).stem

    @property
    def file(self) -> Path | None:
        return None if self.name in BUNDLED else Path(self.name)

    @property
    def own_project(self) -> Project | None:
        return find_project(self.file.parent) if self.file else None

    def locate(self, engine: Engine) -> tuple[Project, str]:
        if project := self.own_project:
            return project, project.res_path(Path(self.name))
        return _bundled_project(engine.major), f"res://{self.name}.tscn"

    def level(self, engine: Engine | None, ignore: Sequence[str], log_dir: Path, **baking: Any) -> Level:
        project = self.own_project
        if project is None and not ignore:
            return Level.load(LEVELS / f"{self.name}.npz")
        if engine:
            return bake(engine, *self.locate(engine), ignore, log_dir, view=self.view, **baking)
        if project and (level := cached_bake(project, project.res_path(Path(self.name)), ignore, self.view)):
            return level
        wanted = f"Godot {project.major}" if project else "Godot"
        raise InputError(
            f"Godot has to read {self.title} once, and no engine for it was found.",
            f"Install {wanted}, or name it with --godot-bin or GODOT_BIN.",
        )

    def check_collides(self, level: Level) -> None:
        """Refuse a scene that holds nothing to collide with, such as a menu."""
        is_own = (level.surfaces & Surface.EDGE) != 0 if level.view.is_2d else True  # not an implied floor
        if ((level.layers != 0) & is_own).any() or not (project := self.own_project):
            return
        others = [project.res_path(file) for file in likely_levels(project) if file.resolve() != self.file]
        named = f" These look like levels: {', '.join(others[:_MOST_LISTED])}." if others else ""
        own, other = ("2D", "3d") if level.view.is_2d else ("3D", "2d")
        raise InputError(
            f"{project.res_path(Path(self.name))} has no {own} collision at all.",
            f"If it is a menu, name a level with --scene.{named}\n"
            "If it is a level, give its ground a collision shape (for CSG, turn on use_collision), "
            f"or add --view {other} if it is {other.upper()}.",
        )


def check_view(context: SceneContext, own: str) -> None:
    """Refuse a `view` that contradicts a scene of anna's, whose view is `own`."""
    if (asked := context.run.view) not in ("auto", own, "3d" if own == "3d" else "2d"):
        raise InputError(
            f"The view is set to {asked}, and that of anna's scene {context.name} is always {own}.",
            "--view is for levels of your own. Leave it out, or use --view auto.",
        )


def _bundled_project(major: int) -> Project:
    """Copy the bundled levels to a project in the cache folder, since Godot may write to a project."""
    files = {f"{name}.tscn": (LEVELS / f"{name}.tscn").read_bytes() for name in BUNDLED}
    files["project.godot"] = PROJECT_FILES[major].encode()  # written last, to mark a complete copy
    root = cache_dir() / "levels" / hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    for name, content in files.items():
        if not (root / name).exists():
            with atomic_write(root / name) as file:
                file.write(content)
    project = find_project(root)
    assert project is not None
    return project
