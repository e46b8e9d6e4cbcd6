"""Recording the geometry that a model is made for, and finding out without Godot whether it has changed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from anna import Finding, InputError
from anna.godot.baking.bake import cached_bake
from anna.godot.projects.dependencies import content_hash
from anna.nav.episodes.layout import NAVIGATION, layout_of
from anna.nav.level import Level
from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.pilot.source import LEVELS, LevelSource


class Geometry(BaseModel):
    """`about["geometry"]`. The files come first: if they are the same, another engine's bake is no change."""

    level: str  # a res:// path, or a bundled level's name
    digest: str  # of the bake
    files: str = ""  # a hash of the files that the level depends on
    ignore: list[str] = []
    view: str = "3d"


def geometry_of(source: LevelSource, ignore: Sequence[str], baked: Level) -> dict[str, Any]:
    if not (project := source.own_project):
        return Geometry(level=source.name, digest=_bundled_digest(source.name)).model_dump()
    level = project.res_path(Path(source.name))
    files = content_hash(project, level)
    return Geometry(
        level=level, digest=baked.digest(), files=files, ignore=list(ignore), view=source.view
    ).model_dump()


def memorises_its_level(about: Mapping[str, Any]) -> bool:
    """Whether a model observes world coordinates, and so knows only the level that it trained on."""
    return layout_of(about) == NAVIGATION


def change_of(manifest: Mapping[str, Any], scene: str) -> Finding | None:
    trained_on = manifest["scene"]
    if scene != trained_on and (trained_on in BUNDLED or Path(trained_on).exists()):
        return None  # another level; one that is gone may have moved with its project
    try:
        detail = _change(Geometry.model_validate(manifest["about"].get("geometry")), LevelSource(scene))
    except (ValidationError, InputError, OSError):  # a model that records none, or a project that is gone
        return None
    mend = (
        "The model knows only the level that it trained on: train again."
        if memorises_its_level(manifest["about"])
        else "It will probably still work. Only an export that is made after the change has the new map."
    )
    return Finding("level", "note", detail, mend) if detail else None


def _change(then: Geometry, source: LevelSource) -> str:
    changed = f"The level {then.level} has changed since the model was made for it."
    if not source.file:
        return changed if source.name == then.level and _bundled_digest(source.name) != then.digest else ""
    project = source.own_project if source.file.is_file() else None
    if not project or project.res_path(source.file) != then.level:
        return ""
    if content_hash(project, then.level) == then.files:
        return ""
    if baked := cached_bake(project, then.level, then.ignore, then.view):
        return changed if baked.digest() != then.digest else ""
    return f"The level {then.level} may have changed since the model was made for it: its files have."


def _bundled_digest(name: str) -> str:
    return Level.load(LEVELS / f"{name}.npz").digest()
