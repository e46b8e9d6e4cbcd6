"""Measures a character's size and movement before a run, and reports faults in it or its adapter script."""

import math
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anna import InputError
from anna.godot.bridge.characters import Character, start_character_session
from anna.godot.bridge.launch import Launch
from anna.godot.player.actions import input_map
from anna.godot.player.ground import UnmeasurableError
from anna.godot.player.movement import SLOWEST_TURN, Measurement
from anna.godot.player.session import PlayerSession
from anna.godot.player.viewing import USUAL, as_asked, view_of_body
from anna.nav.levels.view import IN_3D, View
from anna.toolkit import unknown_name

ADAPTER_VERSION = 1

_ALTITUDE = 500.0
_MOST_VEER = math.radians(25)
_TILT = 0.75


@dataclass(frozen=True)
class Measures:
    pilot: dict[str, float]  # settings that make anna's capsule move like the character
    lift: float  # `lift` and `dead_zone` are as in `Gait`
    dead_zone: float
    many_bodies: bool
    view: View = IN_3D  # as the body shows it; `pilot` is in its unit


def measure_character(launch: Launch, character: Character, edit: str = "", view: str = "3d") -> Measures:
    """Measure the character in Godot. `edit` replaces the default hint on how to fix its adapter.

    `view` is as `bake` takes it.
    """
    if view != "3d":
        with closing((session := _start(replace(launch, view=USUAL), character)).game):
            launch = replace(launch, view=as_asked(view_of_body(session) or USUAL, view))
    session = _start(launch, character)
    checked = _CheckedMeasurement(session, character, edit or f"Edit drive() in {character.adapter}.")
    try:
        with closing(session.game):
            measures = checked.measure()
    except InputError as error:
        error.output = session.script_error()
        checked.check_adapter_ran()  # a failure of the adapter is the likelier cause
        raise
    checked.check_adapter_ran()
    return measures


def _start(launch: Launch, character: Character) -> PlayerSession:
    try:
        return start_character_session(launch, character, _ALTITUDE + 5)
    except InputError as error:
        if character.adapter in error.output:
            error.cause = f"The adapter {character.adapter} has errors."
        elif "character_spawner.gd" in error.output or character.scene in error.output:
            error.cause = f"The character {character.scene} has errors."
        raise


class _CheckedMeasurement:
    def __init__(self, session: PlayerSession, character: Character, edit: str) -> None:
        self._session = session
        self._character = character
        self._edit = edit

    def measure(self) -> Measures:
        facts = self._session.describe()
        self._check_declarations(facts)
        turns_itself = "heading" in facts["methods"] and not self._session.view.is_2d
        inputs = {role: [role] for role in ("forward", "jump", "sprint")} | {"left": ["left"] * turns_itself}
        measurement = Measurement(self._session, inputs, _ALTITUDE)
        size = self._land(measurement, facts)
        try:
            self._check_moves(measurement)
            dead_zone = self._check_stick(measurement)
            if turns_itself:
                self._check_turn(measurement)
            pilot = size | measurement.finish(measurement.walk())
        except UnmeasurableError as error:
            raise InputError(
                f"{self._character.scene} cannot be measured: {error}.",
                "anna navigates with characters that walk.",
            ) from error
        return Measures(pilot, self._session.lift, dead_zone, self._check_actions(), self._session.view)

    def check_adapter_ran(self) -> None:
        adapter, session = self._character.adapter, self._session
        if error := session.script_error(adapter) or session.script_error("character_controls.gd"):
            raise InputError(f"The adapter {adapter} fails when it runs.", self._edit, output=error)

    def _check_declarations(self, facts: dict[str, Any]) -> None:
        scene, adapter = self._character.scene, self._character.adapter
        if facts["constants"]["ADAPTER_VERSION"] not in (None, ADAPTER_VERSION):
            raise InputError(f"The adapter {adapter} is for another version of anna.", "Upgrade anna.")
        if "drive" not in facts["methods"]:
            raise InputError(
                f"The adapter {adapter} has no function drive(body, controls).",
                "Add it, or delete the file and run `anna init --character` again.",
            )
        if not facts["has_body"]:
            raise InputError(
                f"{scene} has no {'2D' if self._session.view.is_2d else '3D'} character body or rigid body.",
                "Name the scene of the character itself, and a level of as many dimensions.",
            )
        if not facts.get("shape"):
            raise InputError(
                f"The body of {scene} has no collision shape that anna can measure.",
                "Give it a capsule, cylinder, box, sphere or convex shape as a child.",
            )

    def _check_actions(self) -> bool:
        """Validate the adapter's input actions. Return whether a process can hold several characters."""
        facts, adapter = self._session.describe(), self._character.adapter
        many_bodies = bool(facts["constants"]["MANY_BODIES"])
        for action in facts["unknown_actions"]:
            error = unknown_name("input action", action, input_map(self._session.game.launch.project))
            raise InputError(
                f"The adapter {adapter} presses '{action}', which is not an input action.", error.mend
            )
        if many_bodies and facts["actions"]:
            raise InputError(
                f"The adapter {adapter} has MANY_BODIES, and presses actions, which would move them all.",
                "Set fields of the body instead, or make MANY_BODIES false.",
            )
        return many_bodies

    def _land(self, measurement: Measurement, facts: dict[str, Any]) -> dict[str, float]:
        try:
            measurement.land(facts)
        except UnmeasurableError as error:
            raise InputError(
                f"{self._character.scene} does not fall and come to rest on a floor.",
                "anna navigates with characters that walk. Check its gravity and its collision mask.",
            ) from error
        shape = facts["shape"]
        view = self._session.view
        top = shape["height"] - float(np.subtract(facts["origin"], shape["feet"]) @ view.up)
        return {
            "radius": round(shape["radius"] * view.pixels, 2),
            "height": round((top + self._session.lift) * view.pixels, 2),
            "collision_mask": int(shape["collision_mask"]) % 2**32,
        }

    def _check_moves(self, measurement: Measurement) -> None:
        scene = self._character.scene
        self._check_actions()
        try:
            measurement.walk()
        except UnmeasurableError as error:
            if self._session.is_gone:
                raise
            raise InputError(
                f"{scene} does not move when it is driven forward.",
                f"{self._edit} It must press the actions that the character reads, or set its fields.",
            ) from error

    def _check_stick(self, measurement: Measurement) -> float:
        """Check that the character moves the way it faces, and return its analogue stick's dead zone."""
        full, tilted = (measurement.ground.run({"forward": tilt, "askew": 1.0}) for tilt in (1.0, _TILT))
        if abs(full.veer) > _MOST_VEER:
            degrees = abs(math.degrees(full.veer))
            raise InputError(
                f"Driven forward, {self._character.scene} moves {degrees:.0f} degrees off its heading.",
                f"{self._edit} controls.stick() needs the node that movement is relative to.",
            )
        share = tilted.speed / full.speed if full.speed else 1.0
        return round((_TILT - share) / (1 - share), 2) if share < _TILT else 0.0

    def _check_turn(self, measurement: Measurement) -> None:
        if measurement.ground.turn({"left": 1.0}) < SLOWEST_TURN:
            raise InputError(
                f"{self._character.scene} does not turn left when it is told to.",
                f"{self._edit} controls.turn is 1 for left, and heading() must then grow.",
            )
