"""Locates a level's project and scene, and loads its bake (collision geometry copied out of Godot)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anna import InputError, atomic_write, cache_dir
from anna.godot.baking.bake import bake, cached_bake
from anna.godot.engines import Engine
from anna.godot.project import Project, find_project
from anna.nav.level import Level
from anna.plugins.godot.names import BUNDLED

LEVELS = Path(__file__).parent / "levels"
PROJECT_FILES = {
    3: "config_version=4\n",
    4: 'config_version=5\n\n[physics]\n\n3d/physics_engine="Jolt Physics"\n',
}


@dataclass(frozen=True)
class LevelSource:
    name: str  # a bundled name, or the path of a scene in a project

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
            return bake(engine, *self.locate(engine), ignore, log_dir, **baking)
        if project and (level := cached_bake(project, project.res_path(Path(self.name)), ignore)):
            return level
        wanted = f"Godot {project.major}" if project else "Godot"
        raise InputError(
            f"Godot has to read {self.title} once, and no engine for it was found.",
            f"Install {wanted}, or name it with --godot-bin or GODOT_BIN.",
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
