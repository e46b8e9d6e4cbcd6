"""Baking a level (copying its collision geometry out of Godot), with a cache of the results."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from anna.core.errors import InputError
from anna.core.system.files import cache_dir
from anna.godot.bridge.launch import SCRIPTS, Launch
from anna.godot.engines import Engine
from anna.godot.project import Project
from anna.godot.projects.dependencies import content_hash
from anna.nav.level import FORMAT_VERSION, Level

logger = logging.getLogger(__name__)

BAKE_SEED = 0  # a game launched with this seed builds the same level, unless the level reseeds itself
_PATIENCE_SECONDS = 120


def bake(
    engine: Engine,
    project: Project,
    scene: str,
    ignore: Sequence[str],
    log_dir: Path,
    *,
    view: str = "3d",
    refresh: bool = False,
    ready_timeout: float = _PATIENCE_SECONDS,
) -> Level:
    """Copy the level's collision geometry out of this engine, or load the cached result.

    `view` is the name of a `View`, or "2d" to find out which of the two it is.
    """
    path = _cache_folder(project, scene, ignore, view) / f"{_short_hash(engine.version)}.npz"
    if not refresh and (level := _load(path)):
        return level

    from anna.godot.baking.survey import survey  # imports scipy, which a cached bake can do without
    from anna.godot.player.study import with_player_studied
    from anna.godot.player.viewing import find_view

    logger.info("Baking %s with Godot %s.", scene, engine.version)
    launch = Launch(
        engine=engine,
        project=project,
        scene=scene,
        ignore=ignore,
        log_dir=log_dir,
        seed=BAKE_SEED,
        connect_timeout=ready_timeout,
        step_timeout=_PATIENCE_SECONDS,
    )
    launch = launch if view == "3d" else replace(launch, view=find_view(launch, view))
    level = with_player_studied(survey(launch), launch)
    try:
        level.save(path)
    except OSError as error:
        logger.warning("The bake could not be cached in %s: %s.", path.parent, error.strerror)
    return level


def cached_bake(project: Project, scene: str, ignore: Sequence[str], view: str = "3d") -> Level | None:
    """Return the newest cached bake of the level's current files, made by any engine, or None."""
    paths = _cache_folder(project, scene, ignore, view).glob("*.npz")
    newest_first = sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return next(filter(None, map(_load, newest_first)), None)


def _load(path: Path) -> Level | None:
    with suppress(InputError):  # a missing or damaged file is baked again
        return Level.load(path)
    return None


def _cache_folder(project: Project, scene: str, ignore: Sequence[str], view: str) -> Path:
    key = [scene, content_hash(project, scene), sorted(set(ignore)), view, _baker_hash(), FORMAT_VERSION]
    return cache_dir() / "bakes" / _short_hash(json.dumps(key))


@cache
def _baker_hash() -> str:
    godot = Path(__file__).parents[1]
    scripts = (script for script in SCRIPTS.rglob("*.gd") if script.parent.name != "playing")
    sources = sorted([*scripts, *godot.glob("baking/*.py"), *godot.glob("player/*.py")])
    sources.append(godot.parent / "nav" / "levels" / "outlines.py")
    return _short_hash("".join(source.read_text(encoding="utf-8") for source in sources))


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
