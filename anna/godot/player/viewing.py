"""Finding out whether a 2D level is seen from the side or from above, and how large its player is."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from anna.core.errors import InputError, RunError
from anna.godot.baking.geometry_2d import outline_2d
from anna.godot.baking.survey import receive_geometry
from anna.godot.baking.watching import take_snapshot
from anna.godot.bridge.game import start_games
from anna.godot.bridge.launch import Launch
from anna.godot.player.session import PlayerSession, Y, start_with_player
from anna.godot.project import Project
from anna.godot.projects.scene_text import read_text
from anna.nav.levels.outlines import edges_of
from anna.nav.levels.view import View

USUAL = View("side", 32.0)  # what a game is read with until its own view is known

_FALL_SECONDS = 1.0
_SEEKS_FLOOR = re.compile(r"is_?on_?floor", re.IGNORECASE)
_MOSTLY_FLOORS = 2.5  # the length of level edges over that of upright ones


def find_view(launch: Launch, asked: str) -> View:
    """`asked` is the name of a 2D `View`, or "2d" to tell by the level's player, or else by its scenery."""
    launch = replace(launch, view=USUAL)
    view = None
    # A faulty level is reported when it is baked.
    with suppress(InputError, RunError), closing(start_with_player(launch)) as game:
        session = PlayerSession(game)
        view = view_of_body(session) if session.await_player() else None
    return as_asked(view or _view_of_scenery(launch), asked)


def as_asked(view: View, asked: str) -> View:
    return replace(view, name="side" if asked == "side" else "top-down" if asked == "top-down" else view.name)


def view_of_body(session: PlayerSession) -> View | None:
    """A body that falls when nothing holds it is seen from the side. None if it has no shape."""
    facts = session.describe()
    if not (shape := facts.get("shape")):
        return None
    session.make_ghost()
    session.place(np.add(facts["origin"], (0, 3 * shape["height"], 0)))
    start = session.feet[Y]
    falls = session.play(session.ticks(_FALL_SECONDS))[:, Y].min(initial=start) < start - shape["height"] / 2
    # A level may hold its player still at first.
    is_side = falls or (bool(_SEEKS_FLOOR.search(facts.get("code", ""))) and not facts["floats"])
    return View("side" if is_side else "top-down", _size_of(shape))


def _size_of(shape: Mapping[str, Any]) -> float:
    return round(USUAL.pixels * max(shape["height"], 2 * shape["radius"]), 2)


def _view_of_scenery(launch: Launch) -> View:
    (game,) = start_games([launch], {"mode": "bake"})
    with closing(game):
        player = take_snapshot(game).facts["player"]
        game.send_message({"ask": "geometry"})
        geometry = receive_geometry(game)[2]
    shapes = [geometry.shapes[index] for index in geometry.part_shapes]
    scales = np.linalg.norm(geometry.body_poses[:, Y], axis=1)
    tiles = [
        shape.tile * scale for shape, scale in zip(shapes, scales, strict=True) if shape.tile * scale > 0
    ]
    pixels = _size_of(player) if player else round(float(np.median(tiles)), 2) if tiles else USUAL.pixels
    if any(shape.is_isometric for shape in shapes):
        return View("top-down", pixels)
    triangles, _, surfaces, layers = outline_2d(geometry, USUAL)
    edges = edges_of(triangles[layers != 0], surfaces[layers != 0], USUAL)[0]
    level, upright = np.abs(edges[:, 1] - edges[:, 0]).sum(axis=0)
    is_side = (
        any(s.one_way for s in shapes) or level > _MOSTLY_FLOORS * upright or _has_gravity(launch.project)
    )
    return View("side" if is_side else "top-down", pixels)


def _has_gravity(project: Project) -> bool:
    scripts = (
        file for file in project.files() if file.suffix in (".gd", ".cs") and "addons" not in file.parts
    )
    return any(_SEEKS_FLOOR.search(read_text(file)) for file in scripts)
