"""Trying a character and its adapter before a run: whatever is wrong is named, and the rest is measured."""

import math
import re
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from anna import InputError
from anna.godot.characters import Character, start_character_games
from anna.godot.game import Game, Launch
from anna.godot.pilots import GodotPilots
from anna.nav.body import make_body
from anna.nav.pilot import sense_width
from anna.nav.settings import PilotSettings
from anna.plugins.godot.character.actions import input_map
from anna.plugins.godot.character.measuring import ALTITUDE, BOXES, GAIT, SPRINT, WALK, ProvingGround
from anna.toolkit import unknown_name

ADAPTER_VERSION = 1

_SLOWEST = 0.2  # metres a second
_SLOWEST_TURN = 5.0  # degrees a second
_MOST_VEER = math.radians(25)
_LOWEST_JUMP = 0.05
_SCRIPT_ERROR = re.compile(r"^SCRIPT ERROR.*\n.*", re.MULTILINE)


@dataclass(frozen=True)
class Measures:
    pilot: dict[str, float]  # the settings of a stock pilot that is like it
    lift: float  # these two are a `Gait`'s
    dead_zone: float
    many_bodies: bool


def try_character(launch: Launch, character: Character) -> Measures:
    body = make_body(PilotSettings())
    try:
        (game,) = start_character_games([launch], character, body, GAIT, count=1, repeat=1, boxes=BOXES)
    except InputError as error:
        if character.adapter in error.output:
            error.cause = f"The adapter {character.adapter} has errors."
        elif "character_mode.gd" in error.output or character.scene in error.output:
            error.cause = f"The character {character.scene} has errors."
        raise
    trial = _Trial(game, GodotPilots(game, 1, sense_width(body)), character)
    try:
        with closing(game):
            measures = trial.measure()
    except InputError as error:
        error.output = trial.script_error()
        trial.check_adapter_ran()  # its failure is then the cause of the other
        raise
    trial.check_adapter_ran()
    return measures


class _Trial:
    def __init__(self, game: Game, pilots: GodotPilots, character: Character) -> None:
        self._game = game
        self._character = character
        self._ground = ProvingGround(pilots, game.launch.project.tick_rate)
        self._edit = f"Edit drive() in {character.adapter}."

    def measure(self) -> Measures:
        facts = self._ask()
        self._check_declarations(facts)
        self._ground.place(0.0)
        size, gravity = self._size(self._ask())
        walk, sprint = self._speeds()
        many_bodies = self._check_actions(self._ask())
        pilot = {**size, "walk_speed": walk, "sprint_speed": sprint, "gravity": gravity, "jump_height": 0.0}
        if "heading" in facts["methods"]:
            pilot["turn_speed"] = self._turn_speed()
        height, seconds = self._ground.jump()
        if height > _LOWEST_JUMP:  # with the gravity that gives as long a leap, however it rises and falls
            pilot |= {"jump_height": height, "gravity": 8 * height / seconds**2}
        # A stock pilot must hover this high to climb the slopes that the character can.
        for_slopes = size["radius"] * (1 / math.cos(math.radians(size["max_slope"])) - 1)
        pilot["step_height"] = max(self._ground.step_height(walk), for_slopes, 0.05)
        rounded = {name: round(value, 2) for name, value in pilot.items()}
        return Measures(rounded, self._ground.lift, self._ground.dead_zone(walk), many_bodies)

    def script_error(self, script: str = "") -> str:
        """The first error in the closed game's log that lies in a script."""
        output = self._game.log.read_text(encoding="utf-8", errors="replace") if self._game.log else ""
        return next((error for error in _SCRIPT_ERROR.findall(output) if script in error), "")

    def check_adapter_ran(self) -> None:
        adapter = self._character.adapter
        if error := self.script_error(adapter) or self.script_error("character_controls.gd"):
            raise InputError(f"The adapter {adapter} fails when it runs.", "Mend it.", output=error)

    def _ask(self) -> dict[str, Any]:
        self._game.send_message({})
        return self._game.receive_message()

    def _check_declarations(self, facts: dict[str, Any]) -> None:
        adapter = self._character.adapter
        if facts["constants"]["ADAPTER_VERSION"] not in (None, ADAPTER_VERSION):
            raise InputError(f"The adapter {adapter} is for another version of anna.", "Upgrade anna.")
        if "drive" not in facts["methods"]:
            raise InputError(
                f"The adapter {adapter} has no function drive(body, controls).",
                "Add it, or delete the file and run `anna init --character` again.",
            )
        if not facts["has_body"]:
            raise InputError(
                f"{self._character.scene} has no 3D character body or rigid body.",
                "Name the scene of the character itself.",
            )

    def _check_actions(self, facts: dict[str, Any]) -> bool:
        """Whether a game may hold many bodies."""
        adapter, many_bodies = self._character.adapter, bool(facts["constants"]["MANY_BODIES"])
        for action in facts.get("unknown_actions", ()):
            error = unknown_name("input action", action, input_map(self._game.launch.project))
            raise InputError(
                f"The adapter {adapter} presses '{action}', which is no input action.", error.mend
            )
        if many_bodies and facts.get("actions"):
            raise InputError(
                f"The adapter {adapter} has MANY_BODIES, and presses actions, which would move them all.",
                "Set fields of the body instead, or make MANY_BODIES false.",
            )
        return many_bodies

    def _size(self, facts: dict[str, Any]) -> tuple[dict[str, float], float]:
        scene, shape = self._character.scene, facts.get("shape")
        if not shape:
            raise InputError(
                f"The body of {scene} has no collision shape that anna can measure.",
                "Give it a capsule, cylinder, box, sphere or convex shape as a child.",
            )
        depth = ALTITUDE - shape["feet"][1]
        if (gravity := self._ground.land(depth)) is None:
            raise InputError(
                f"{scene} does not fall and come to rest on a floor.",
                "anna navigates with characters that walk. Check its gravity and its collision mask.",
            )
        size = {
            "radius": shape["radius"],
            "height": shape["height"] - depth + self._ground.lift,
            "collision_mask": int(shape["collision_mask"]) % 2**32,
            "max_slope": min(math.degrees(facts["floor_max_angle"] or math.pi / 4) + 1, 80),
        }
        return size, gravity

    def _speeds(self) -> tuple[float, float]:
        scene = self._character.scene
        walk, veer = self._ground.run(WALK)
        self._check_actions(self._ask())
        if walk < _SLOWEST:
            raise InputError(
                f"{scene} does not move when it is driven forward.",
                f"{self._edit} It must press the actions that the character reads, or set its fields.",
            )
        if abs(veer) > _MOST_VEER:
            raise InputError(
                f"Driven forward, {scene} moves {abs(math.degrees(veer)):.0f} degrees off its heading.",
                f"{self._edit} controls.stick() needs the node that movement is relative to.",
            )
        sprint, _ = self._ground.run(SPRINT)
        return walk, sprint if sprint > 1.05 * walk else walk

    def _turn_speed(self) -> float:
        if (speed := self._ground.turn()) < _SLOWEST_TURN:
            raise InputError(
                f"{self._character.scene} does not turn left when it is told to.",
                f"{self._edit} controls.turn is 1 for left, and heading() must then grow.",
            )
        return speed
