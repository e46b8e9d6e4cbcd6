"""The body and ray sensors of the pilot (anna's stock character), from settings and the level's player."""

import math
from collections.abc import Mapping

from anna.nav.level import Player
from anna.nav.pilot import AT_ONCE, Body
from anna.nav.settings import PilotSettings

# Degrees to the left of forward. Rays are most of a step's cost in Godot, so there are few.
EYE_RAYS = (0, 25, -25, 60, -60, 110, -110)  # see walls, and over what can be jumped
KNEE_RAYS = (0, 35, -35)  # see hurdles and ramps
FLOOR_RAYS = (25, -25)  # see edges
EYE_REACH = 12.0
RAY_COUNT = len(EYE_RAYS) + len(KNEE_RAYS) + len(FLOOR_RAYS)

_STOCK = Player(feet=(0, 0, 0), radius=0.4, height=1.8, collision_mask=1)


def make_body(settings: PilotSettings, player: Player | None = None) -> Body:
    model = player or _STOCK
    height = settings.height or model.height
    step_height = min(settings.step_height, height / 4)
    eye, knee = 0.85 * height, 1.3 * step_height
    acceleration = settings.acceleration or AT_ONCE
    return Body(
        radius=min(settings.radius or model.radius, (height - step_height) / 2),
        height=height,
        step_height=step_height,
        min_floor_normal=math.cos(math.radians(settings.max_slope)),
        gravity=settings.gravity,
        jump_speed=math.sqrt(2 * settings.gravity * settings.jump_height),
        max_fall_speed=50.0,
        collision_mask=settings.collision_mask or model.collision_mask or _STOCK.collision_mask,
        rays=(
            *(_ray(eye, angle, ahead=EYE_REACH) for angle in EYE_RAYS),
            *(_ray(knee, angle, ahead=4.0) for angle in KNEE_RAYS),
            *(_ray(eye, angle, ahead=4.0, down=2 * eye) for angle in FLOOR_RAYS),
        ),
        acceleration=acceleration,
        air_acceleration=acceleration * settings.air_control,
        air_jumps=settings.air_jumps if settings.jump_height else 0,
        air_jump_speed=math.sqrt(2 * settings.gravity * (settings.air_jump_height or settings.jump_height)),
        is_carried=settings.interacts,
    )


def like_player(settings: PilotSettings, movement: Mapping[str, float]) -> PilotSettings:
    """Fill in the pilot settings that the user left unset from the player's measured `movement`."""
    if not settings.measure:
        return settings
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    measured = dict(movement)
    if "walk_speed" in measured:  # a pilot that is given one speed must not walk faster than it sprints
        measured["walk_speed"] = min(measured["walk_speed"], given.get("sprint_speed", math.inf))
        measured["sprint_speed"] = max(measured["sprint_speed"], given.get("walk_speed", 0.0))
    return PilotSettings.model_validate({**measured, **given})


def in_words(settings: PilotSettings, body: Body) -> str:
    """Describe the pilot in a clause, such as "is 1.8 m tall and 0.8 m wide, runs at 5 m/s, ..."."""
    walk, sprint = settings.walk_speed, settings.sprint_speed
    speed = (
        f"walks at {walk:.3g} m/s and sprints at {sprint:.3g}" if sprint > walk else f"runs at {walk:.3g} m/s"
    )
    if settings.acceleration:
        speed += f" (accelerating at {settings.acceleration:.3g} m/s², {settings.air_control:.0%} in the air)"
    jump = f"jumps {settings.jump_height:.3g} m" if settings.jump_height else "does not jump"
    if body.air_jumps:
        times = "once" if body.air_jumps == 1 else f"{body.air_jumps} times"
        jump += f" and {times} more in the air"
    return (
        f"is {body.height:.3g} m tall and {2 * body.radius:.3g} m wide, {speed}, {jump}, "
        f"falls at {settings.gravity:.3g} m/s², and climbs steps of {body.step_height:.2g} m "
        f"and slopes of {settings.max_slope:.0f}°"
    )


def _ray(height: float, degrees: float, ahead: float, down: float = 0.0) -> tuple[float, float, float, float]:
    angle = math.radians(degrees)
    return height, -ahead * math.sin(angle), -down, -ahead * math.cos(angle)
