"""Describes a level for the pilot: its player, its objectives and what moves in it."""

from collections import Counter
from contextlib import closing
from typing import Any

import numpy as np

from anna import InputError
from anna.nav.episodes.body import in_words, like_player, make_body
from anna.nav.level import Level
from anna.nav.levels.actors import Kind, some_of
from anna.nav.paths.targets import marker_names
from anna.plugins.godot.character.scene import CharacterScene
from anna.plugins.godot.pilot.scene import LevelScene
from anna.plugins.godot.playtest.findings import rounded
from anna.plugins.godot.playtest.search.meeting import meet_player
from anna.plugins.godot.playtest.search.moves import UnplayableError
from anna.plugins.godot.playtest.search.outcome import Objective

_VIEWS = {"3d": "3D", "side": "2D, from the side", "top-down": "2D, from above"}
_ACTORS = {
    Kind.PLATFORM: "Platforms",
    Kind.CONVEYOR: "Conveyors",
    Kind.JUMP_PAD: "Jump pads",
    Kind.TELEPORTER: "Teleporters",
}


def describe_level(scene: LevelScene) -> dict[str, Any]:
    level = scene.baked_level() if scene.project else scene.rules.level
    view, (spawns, targets) = level.view, marker_names(level)
    player, absence, hazards = "", "The level has none.", list[str]()
    objectives = [
        Objective(name=name, kind="target", position=point)
        for name, point in zip(targets, level.targets, strict=True)
    ]
    pilot = like_player(scene.context.settings.pilot, level.movement, view)
    is_measured = bool(level.movement and pilot.measure)
    if isinstance(scene, CharacterScene):
        player, pilot, is_measured = scene.character.scene, scene.measured_pilot, True
    elif scene.project:
        try:
            with closing(meet_player(scene, view, targets if scene.context.run.target else ())) as test:
                player, objectives, hazards = test.inventory(level)
        except UnplayableError as error:
            absence = error.cause

    body, start = make_body(pilot, level.player, view), _start(scene, level)
    kinds = Counter(each.kind for each in objectives)
    facts = {
        "View": _VIEWS[view.name],
        "Player": player or absence,
        "Measures" if is_measured else "Pilot": f"It {in_words(pilot, body)}.",
        "Not measured": level.unmeasured,
        "Objectives": ", ".join(f"{kind} ({count})" for kind, count in kinds.items()) or "None were found.",
        "Hazards": some_of(hazards),
        "Spawns": some_of(spawns),
        **{label: some_of(level.actors[n].name for n in level.numbers_of(k)) for k, label in _ACTORS.items()},
    }
    return {
        "view": view.name,
        "player": player or None,
        "pilot": pilot.model_dump(),
        "height": round(body.height * view.pixels, 3),
        "radius": round(body.radius * view.pixels, 3),
        "start": None if start is None else rounded(view.shown(start)),
        "objectives": [
            {"name": each.name, "kind": each.kind, "position": rounded(view.shown(each.position))}
            for each in objectives
        ],
        "hazards": hazards,
        "facts": facts,
    }


def _start(scene: LevelScene, level: Level) -> np.ndarray | None:
    """A place where an agent can begin."""
    if len(level.spawns):
        return np.array(level.spawns[0])
    if level.player:
        return np.array(level.player.feet)
    try:
        routes = scene.rules.routes
    except InputError:
        return None
    floor: np.ndarray = routes.walkable.grid.points[routes.region]
    return floor[np.linalg.norm(floor - floor.mean(axis=0), axis=1).argmin()]
