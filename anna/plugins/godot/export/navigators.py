"""What a navigator's export holds that depends on its model's layout, its body and its level."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from anna import ExportJob, InputError
from anna.godot.bridge.pilots import body_for_game
from anna.nav.episodes.body import REAR_RAYS, like_player, make_body, pace_of, traits
from anna.nav.episodes.controls import Controls
from anna.nav.episodes.layout import NAVIGATION, ROUTE_2D, layout_of
from anna.nav.episodes.units import in_metres
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.view import IN_3D, View
from anna.nav.pilot import Body
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules
from anna.plugins.godot.export.folder import folder_of, read_records
from anna.plugins.godot.export.map_script import map_script
from anna.plugins.godot.export.nodes import BASE, MAP, ROUTE_SCRIPTS, SCRIPTS
from anna.plugins.godot.pilot.scene import LevelScene

log = logging.getLogger(__name__)

# These get constants of their own, which a script reads faster than a dictionary.
_OFTEN_READ = (
    *("step_height", "gravity", "jump_speed", "air_jumps", "air_jump_speed"),
    *("acceleration", "air_acceleration"),
)
_IN_2D = {"Spatial": "Node2D", "3D": "2D", "3d": "2d", "Metres": "Pixels"}  # for what the inspector shows
_UNKNOWN_CYCLE = 30.0  # seconds, for the platforms of a level that did not open
_USUAL_TICK_RATE = 60
_NO_MAP = "const BYTES = 0\n"


def rules_of(job: ExportJob) -> Rules | None:
    """The rules of the export's level as it is now, or None if it has none that opened."""
    return job.scene.rules if isinstance(job.scene, LevelScene) else None


def constants(job: ExportJob) -> dict[str, Any]:
    about = job.manifest["about"]
    shared = body_constants(about, job.manifest["tick_rate"])
    if layout_of(about) == NAVIGATION:
        return shared | {"LONGEST_CYCLE": _longest_cycle(rules_of(job), shared["BODY"])}
    if not rules_of(job):
        _keep_earlier_map(job)
        log.warning(
            "The export has no map, so its navigator heads straight for a target, or follows a list of "
            "points. To plan routes, name a level with --scene."
        )
    return shared


def body_constants(about: Mapping[str, Any], tick_rate: int | None) -> dict[str, Any]:
    # A model of generated levels has had many bodies, so it gets the stock one.
    stock = View("side", 32.0) if layout_of(about) == ROUTE_2D else IN_3D
    view = View(**about["body"].get("view", {})) if about.get("body") else stock
    given = like_player(PilotSettings.model_validate(about.get("pilot", {})), {}, view)
    body = about.get("body") or body_for_game(make_body(given, view=view))
    controls, pilot = Controls(given, view), in_metres(given, view)
    goal_radius = about.get("goal_radius", TaskSettings().goal_radius)
    is_discrete = isinstance(controls.space, spaces.Discrete)
    shared = {
        "TICK_RATE": tick_rate or _USUAL_TICK_RATE,
        "BODY": body,
        "COLLISION_MASK": body["collision_mask"],
        "GOAL_RADIUS": goal_radius,
        "ARRIVAL_RADIUS": goal_radius * view.pixels,
        "GOALS_ALOFT": about.get("goals_aloft", False),
        "WALK_SPEED": pilot.walk_speed,
        "SPRINT_SPEED": pilot.sprint_speed,
        "TURN_SPEED": controls.turn,
        "MOVES": controls(np.arange(spaces.flatdim(controls.space))) if is_discrete else [],
    }
    return shared if layout_of(about) == NAVIGATION else shared | _route_constants(body, pilot.sprint_speed)


def course_scripts(job: ExportJob, major: int) -> dict[str, str]:
    """course.gd, which gives wayfinder.gd the goal and the observation, and the scripts that it needs."""
    if layout_of(job.manifest["about"]) == NAVIGATION:
        return {"course.gd": (SCRIPTS / "coordinates_course.gd").read_text("utf-8")}
    scripts = route_scripts(rules_of(job), major)
    if layout_of(job.manifest["about"]) == ROUTE_2D:
        scripts[BASE] = (SCRIPTS / f"navigator_base{major}.gd").read_text("utf-8")
        for word, in_2d in _IN_2D.items():
            scripts[BASE] = scripts[BASE].replace(word, in_2d)
    return scripts


def route_scripts(rules: Rules | None, major: int) -> dict[str, str]:
    """The scripts that plan and follow a route, with the map of the level."""
    scripts = {script.name: script.read_text("utf-8") for script in sorted(ROUTE_SCRIPTS.glob("*.gd"))}
    return scripts | {MAP: map_script(rules, major)}


def _keep_earlier_map(job: ExportJob) -> None:
    """Refuse to replace a working export by one with no map."""
    maps = [place / MAP for place, _ in read_records(job.out).values()]
    if any(each.is_file() and _NO_MAP not in each.read_text("utf-8") for each in maps):
        raise InputError(
            f"The export in {folder_of(job.out)} has a map, and this one would not, since no level opened.",
            "Name a level that opens with --scene, or export to another folder.",
        )


def _route_constants(described: dict[str, Any], speed: float) -> dict[str, Any]:
    body = Body(**{name: value for name, value in described.items() if name not in ("actors", "view")})
    rays = [ray for number, ray in enumerate(body.rays) if number not in REAR_RAYS]
    return {
        "BODY": described | {"rays": rays},
        "IS_SIDE_VIEW": View(**described.get("view", {})).is_side,
        "RAY_COUNT": len(rays),
        **{name.upper(): float(getattr(body, name)) for name in _OFTEN_READ},
        "PACE": pace_of(body, speed),
        "RISE": body.rise,
        "TRAITS": traits(body, speed),
    }


def _longest_cycle(rules: Rules | None, body: dict[str, Any]) -> float:
    if rules is None:
        return _UNKNOWN_CYCLE if body.get("actors", {}).get("platforms") else 0.0
    return max((len(each.path) for each in platforms_of(rules.level)), default=0) / rules.level.tick_rate
