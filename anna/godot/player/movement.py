"""Measuring a player's speed, jump and climbing, as settings for the pilot (anna's stock character)."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anna.godot.player import fitting
from anna.godot.player.ground import SLOWEST, Jump, ProvingGround, Run, UnmeasurableError
from anna.godot.player.session import Held, PlayerSession

SLOWEST_TURN = 5.0  # degrees a second
_STEPS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)
_USUAL_SLOPE = 44  # just below the engine's default limit
_STEEPER, _GENTLER = (49, 54, 59, 69), (39, 34, 29, 19, 9)
_MOST_AIR_JUMPS = 8
_FULL_JUMP = 0.95
_INTRO_SECONDS = 5.0


class Measurement:
    """Measures a player's movement. Call `land`, `walk`, then `finish`; each may raise `UnmeasurableError`.

    `inputs` lists candidate inputs for "forward", "left", "jump" and "sprint". The first that works is kept.
    """

    def __init__(self, session: PlayerSession, inputs: Mapping[str, Sequence[str]], altitude: float) -> None:
        self.ground = ProvingGround(session, altitude)
        self.jump_input: Held = {}
        self._rate, self._view = session.tick_rate, session.view
        self._inputs = inputs
        self._forward: Held = {}
        self._gravity = 0.0
        self._facts: Mapping[str, Any] = {}

    def land(self, facts: Mapping[str, Any]) -> None:
        """Drop the player on the test floor to measure gravity. `facts` is `PlayerSession.describe()`."""
        self._facts = facts
        depth = np.subtract(facts["origin"], facts["shape"]["feet"]) @ self._view.up
        self._gravity = self.ground.land(float(depth))

    def walk(self) -> Run:
        names = self._inputs["forward"]
        if not names:
            raise UnmeasurableError(
                "anna found no input action or key that moves it "
                + ("to the right" if self._view.is_2d else "forward")
            )
        for pause in (0.0, _INTRO_SECONDS):  # a level may hold the player still at first
            self.ground.wait(pause)
            for name in names:
                self._forward = {name: 1.0}
                if (run := self.ground.run(self._forward)).speed > SLOWEST:
                    return run
        raise UnmeasurableError(f"it did not move when anna pressed {' or '.join(names)}")

    def finish(self, walk: Run) -> dict[str, float]:
        self.ground.rest()
        if self.ground.drifts():
            raise UnmeasurableError("it kept moving while anna pressed nothing")
        measures, in_air = {"walk_speed": walk.speed}, np.zeros(0)
        if not self._view.is_top_down:
            measures |= self._climbing(walk) | self._jumping()
            in_air = self.ground.start_in_air(self._forward, self.jump_input, measures["gravity"])
        measures |= fitting.accelerations(walk.start, in_air, walk.speed, self._rate)
        turns = (abs(self.ground.turn({name: 1.0})) for name in self._inputs["left"][:1])
        if (turn_speed := max(turns, default=0.0)) > SLOWEST_TURN:
            measures["turn_speed"] = turn_speed
        # Sprinting is measured last, because its action may be a toggle.
        sprints = (self.ground.run({**self._forward, name: 1.0}).speed for name in self._inputs["sprint"])
        measures["sprint_speed"] = next((each for each in sprints if each > 1.05 * walk.speed), walk.speed)
        return fitting.within_limits(measures, self._view)

    def _jumping(self) -> dict[str, float]:
        if not (jump := self._find_jump()):
            return {"gravity": self._gravity, "jump_height": 0.0, "air_jumps": 0, "air_jump_height": 0.0}
        gravity = 8 * jump.apex / jump.seconds**2  # the same air time, however the player rises and falls
        # Some players jump in the air only while they move.
        tries = (self.ground.air_jumps(self.jump_input, way, _MOST_AIR_JUMPS) for way in ({}, self._forward))
        gains = next(filter(None, tries), [])
        air_height = fitting.jump_height(sum(gains) / len(gains), gravity, self._rate) if gains else 0.0
        cut = self.ground.jump_cut(self.jump_input, jump.apex) if self._view.is_2d else 1.0
        return {
            **({"jump_cut": cut} if cut < _FULL_JUMP else {}),
            "gravity": gravity,
            "jump_height": fitting.jump_height(jump.apex, gravity, self._rate),
            "air_jumps": len(gains),
            "air_jump_height": air_height,
        }

    def _find_jump(self) -> Jump | None:
        for name in self._inputs["jump"]:
            if jump := self.ground.jump({name: 1.0}):
                self.jump_input = {name: 1.0}
                return jump
        return None

    def _climbing(self, walk: Run) -> dict[str, float]:
        radius, height = self._facts["shape"]["radius"], self._facts["shape"]["height"]
        steps = (step for step in _STEPS if step < height / 4 + 0.1)  # a pilot climbs no higher
        climbed = itertools.takewhile(
            lambda step: self.ground.climbs_step(self._forward, walk, step, radius), steps
        )
        step, slope = max(climbed, default=0.0), min(self._max_slope(walk, radius), 80.0)
        # A pilot's capsule must hover this high to climb the slopes that the player can.
        for_slopes = radius * (1 / math.cos(math.radians(slope)) - 1) * (not self._view.is_2d)
        return {"step_height": max(step, for_slopes), "max_slope": slope}

    def _max_slope(self, walk: Run, radius: float) -> float:
        """Return the steepest slope the player climbs, in degrees, plus a margin for ramps at the limit."""
        if angle := self._facts["floor_max_angle"]:
            return math.degrees(angle) + 1

        def climbs(degrees: float) -> bool:
            return self.ground.climbs_slope(self._forward, walk, degrees, radius)

        if climbs(_USUAL_SLOPE):
            steeper = _STEEPER if self.ground.knows_floor else ()  # others could be pushed up a wall
            return max(itertools.takewhile(climbs, steeper), default=_USUAL_SLOPE) + 2.0
        return next(filter(climbs, _GENTLER), _GENTLER[-1]) + 2.0
