"""The body and ray sensors of the pilot (anna's stock character), from settings and the level's player."""

import math
from collections.abc import Mapping

from anna.nav.episodes.units import in_metres, in_own_units
from anna.nav.level import Player
from anna.nav.levels.view import IN_3D, View
from anna.nav.pilot import AT_ONCE, RAYS, Body
from anna.nav.settings import PilotSettings

Ray = tuple[float, float, float, float]

# Degrees to the left of forward. Rays are most of a step's cost in Godot, so there are few.
EYE_RAYS = (0, 25, -25, 60, -60, 110, -110)  # see walls, and over what can be jumped
KNEE_RAYS = (0, 35, -35)  # see hurdles and ramps
FLOOR_RAYS = (25, -25)  # see edges
EYE_REACH = 12.0
RAY_COUNT = len(EYE_RAYS) + len(KNEE_RAYS) + len(FLOOR_RAYS)
REAR_RAYS = (5, 6)  # which the layout `route` does not see
PLATFORM = RAYS + RAY_COUNT  # the first column of platform sensor data, in a level with platforms

# A 2D pilot has as many rays. From the side, each is a share of its height and degrees up from forward.
_SIDE_RAYS = (
    *((0.9, 0), (0.15, 0), (0.5, 180), (0.9, 30), (0.9, 60), (0.9, 180), (0.15, 180)),
    *((0.9, 90), (0.9, 125), (0.5, -90), (0.5, -35), (0.5, -145)),
)
_TOP_DOWN_RAYS = (0, 25, -25, 55, -55, 115, -115, 90, -90, 145, -145, 180)
_REACH_IN_2D = 4.0

_STOCK = {
    "3d": Player(feet=(0, 0, 0), radius=0.4, height=1.8, collision_mask=1),
    "side": Player(feet=(0, 0, 0), radius=0.35, height=1.0, collision_mask=1),
    "top-down": Player(feet=(0, 0, 0), radius=0.4, height=0.8, collision_mask=1),
}
_MOVEMENT_IN_2D = {"walk_speed": 8.0, "sprint_speed": 8.0, "jump_height": 3.0, "gravity": 40.0}


def make_body(settings: PilotSettings, player: Player | None = None, view: View = IN_3D) -> Body:
    settings, model = in_metres(settings, view), player or _STOCK[view.name]
    height, radius = settings.height or model.height, settings.radius or model.radius
    step_height = min(settings.step_height, height / 4)
    acceleration = settings.acceleration or AT_ONCE
    jump_height = 0.0 if view.is_top_down else settings.jump_height
    jump_speed = math.sqrt(2 * settings.gravity * jump_height)
    return Body(
        radius=radius if view.is_2d else min(radius, (height - step_height) / 2),
        height=height,
        step_height=step_height,
        min_floor_normal=math.cos(math.radians(settings.max_slope)),
        gravity=settings.gravity,
        jump_speed=jump_speed,
        max_fall_speed=max(50.0, 2 * jump_speed * view.is_2d),
        collision_mask=settings.collision_mask or model.collision_mask or 1,
        rays=_rays(view, height, step_height),
        acceleration=acceleration,
        air_acceleration=acceleration * settings.air_control,
        air_jumps=settings.air_jumps if jump_height else 0,
        air_jump_speed=math.sqrt(2 * settings.gravity * (settings.air_jump_height or settings.jump_height)),
        is_carried=settings.interacts,
        jump_cut=settings.jump_cut,
        view=view,
    )


def like_player(settings: PilotSettings, movement: Mapping[str, float], view: View = IN_3D) -> PilotSettings:
    """Fill in the unset pilot settings from the player's measured `movement`, and in 2D from its size."""
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    measured = {**_stock_movement(view), **(movement if settings.measure else {})}
    if not measured:
        return settings
    if "walk_speed" in measured:  # a pilot that is given one speed must not walk faster than it sprints
        measured["walk_speed"] = min(measured["walk_speed"], given.get("sprint_speed", math.inf))
        measured["sprint_speed"] = max(measured["sprint_speed"], given.get("walk_speed", 0.0))
    return PilotSettings.model_validate({**measured, **given})


def _stock_movement(view: View) -> dict[str, float]:
    return in_own_units(_MOVEMENT_IN_2D | {"step_height": 0.1}, view) if view.is_2d else {}


def eye_reach(body: Body) -> float:
    return math.hypot(*body.rays[0][1:])


def pace_of(body: Body, speed: float) -> float:
    """The speed that a body gets to in a few metres, which for a sluggish one is less than its sprint."""
    return min(speed, math.sqrt(2 * body.acceleration * 5.0))


def traits(body: Body, speed: float) -> list[float]:
    """A body's speed, its seconds to reach that on a floor and aloft, and the seconds of its jump."""
    pace = pace_of(body, speed)
    seconds = (
        pace / body.acceleration,
        pace / max(body.air_acceleration, 1e-3),
        2 * body.jump_speed / body.gravity,
    )
    return [
        2 * value / (value + usual) - 1
        for value, usual in zip((pace, *seconds), (7, 0.4, 0.4, 0.8), strict=True)
    ]


def in_words(settings: PilotSettings, body: Body) -> str:
    """Describe the pilot in a clause, such as "is 1.8 m tall and 0.8 m wide, runs at 5 m/s, ..."."""
    view, unit = body.view, body.view.unit
    walk, sprint, acceleration, jump_height, gravity, height, width = map(
        _figure,
        (
            *(settings.walk_speed, settings.sprint_speed, settings.acceleration, settings.jump_height),
            *(settings.gravity, body.height * view.pixels, 2 * body.radius * view.pixels),
        ),
    )
    speed = f"runs at {walk} {unit}/s"
    if settings.sprint_speed > settings.walk_speed:
        speed = f"walks at {walk} {unit}/s and sprints at {sprint}"
    if settings.acceleration:
        aloft = f", {settings.air_control:.0%} in the air" * (not view.is_top_down)
        speed += f" (accelerating at {acceleration} {unit}/s²{aloft})"
    size = f"is {height} {unit} tall and {width} {unit} wide"
    if view.is_top_down:
        return f"{size}, and {speed} in any direction"
    jump = f"jumps {jump_height} {unit}" if settings.jump_height else "does not jump"
    jump += " (less if the button is let go)" * (settings.jump_cut < 1)
    if body.air_jumps:
        times = "once" if body.air_jumps == 1 else f"{body.air_jumps} times"
        jump += f" and {times} more in the air"
    return (
        f"{size}, {speed}, {jump}, falls at {gravity} {unit}/s², and climbs steps of "
        f"{view.length(body.step_height, '.2g')} and slopes of {settings.max_slope:.0f}°"
    )


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _rays(view: View, height: float, step_height: float) -> tuple[Ray, ...]:
    if view.is_top_down:
        return tuple(_ray(0.0, angle, ahead=_REACH_IN_2D) for angle in _TOP_DOWN_RAYS)
    if view.is_side:
        aims = ((share * height, math.radians(degrees)) for share, degrees in _SIDE_RAYS)
        return tuple((y, 0.0, _REACH_IN_2D * math.sin(up), -_REACH_IN_2D * math.cos(up)) for y, up in aims)
    eye, knee = 0.85 * height, 1.3 * step_height
    return (
        *(_ray(eye, angle, ahead=EYE_REACH) for angle in EYE_RAYS),
        *(_ray(knee, angle, ahead=4.0) for angle in KNEE_RAYS),
        *(_ray(eye, angle, ahead=4.0, down=2 * eye) for angle in FLOOR_RAYS),
    )


def _ray(height: float, degrees: float, ahead: float, down: float = 0.0) -> Ray:
    angle = math.radians(degrees)
    return height, -ahead * math.sin(angle), -down, -ahead * math.cos(angle)
