"""The navigation task: spawning, reward and termination, for pilots in Godot and in the twin alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from anna.core.scene import Step
from anna.nav.body import EYE_RAYS, EYE_REACH, make_body
from anna.nav.conduct import ALIGNED, WALL_DISTANCE, Conduct
from anna.nav.level import Level
from anna.nav.observation import bearing, observe
from anna.nav.pilot import (
    CONTROL_WIDTH,
    FORWARD,
    GROUNDED,
    HAZARD,
    JUMP,
    RAYS,
    RIGHT,
    TURN,
    Body,
    Pilots,
    X,
    Y,
    Z,
)
from anna.nav.routes import Routes
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.starts import Starts
from anna.nav.surface import walkable_surface


@dataclass(frozen=True, kw_only=True)
class Rules:
    level: Level
    routes: Routes
    body: Body
    settings: TaskSettings
    sprint_speed: float
    step_seconds: float

    @classmethod
    def for_level(
        cls, level: Level, pilot: PilotSettings, task: TaskSettings, repeat: int, seed: int
    ) -> Self:
        body = make_body(pilot, level.player)
        walkable = walkable_surface(level, body, pilot.sprint_speed)
        return cls(
            level=level,
            routes=Routes(level, walkable, body, task, pilot.sprint_speed, seed),
            body=body,
            settings=task,
            sprint_speed=pilot.sprint_speed,
            step_seconds=repeat / level.tick_rate,
        )

    @property
    def episode_limit(self) -> int:
        return max(1, round(self.settings.episode_seconds / self.step_seconds))


class Task:
    """The episodes of one group of pilots."""

    def __init__(
        self, pilots: Pilots, rules: Rules, show_goals: Callable[[np.ndarray, np.ndarray], None] | None = None
    ) -> None:
        count = pilots.count
        self.pilots = pilots
        self.rules = rules
        self.active = np.ones(count, bool)
        # In Fortran's order, as the senses are: all work is done by column.
        self.goals = np.zeros((count, 3), np.float32, "F")
        self.feet = np.zeros((count, 3), np.float32, "F")
        self.final_feet = self.feet  # where the last step ended, before any restart
        self.conduct: Conduct | None = None  # set for an evaluation, since it costs time
        self._show_goals = show_goals
        self._ages = np.zeros(count, np.int64)
        self._goal_numbers = np.zeros(count, np.intp)
        self._distances = np.zeros(count, np.float32)
        self.grounded = np.ones(count, bool)
        self._controls = np.zeros((count, CONTROL_WIDTH), np.float32)

    def reset(self, seed: int) -> Step:
        return self.reset_to(seed + np.arange(self.pilots.count))

    def reset_to(self, seeds: np.ndarray) -> Step:
        """Start afresh, with a seed for each pilot."""
        rows = np.arange(self.pilots.count)
        self._starts = Starts(self.rules.routes, seeds)
        self.active[:] = True
        return Step.first(self._begin(rows), len(rows))

    def send(self, controls: np.ndarray) -> None:
        self._controls = controls
        self.pilots.drive(controls, self.active)

    def receive(self) -> Step:
        rules, settings = self.rules, self.rules.settings
        senses = np.asfortranarray(self.pilots.sense())
        feet = self.final_feet = senses[:, :3]
        velocity = (feet - self.feet) / np.float32(rules.step_seconds * rules.sprint_speed)
        self.feet = feet.copy("F")
        jumped = self.grounded & (self._controls[:, JUMP] > 0)
        self.grounded = senses[:, GROUNDED] > 0
        self._ages += 1

        # In the air, or off the known surface, the last distance stands.
        measured = rules.routes.distance(self._goal_numbers, feet)
        distances = np.where(self.grounded & ~np.isnan(measured), measured, self._distances)
        progress, self._distances = self._distances - distances, distances

        burnt = (senses[:, HAZARD] > 0) & self.active
        fell = (feet[:, Y] < rules.routes.bottom) & self.active & ~burnt
        arrived = self._at_goal(feet, measured) & self.active & ~burnt
        terminated = arrived | fell | burnt
        truncated = (self._ages >= rules.episode_limit) & self.active & ~terminated
        wall = EYE_REACH * senses[:, RAYS : RAYS + len(EYE_RAYS)].min(axis=1)
        cost_of_time = settings.time_penalty + settings.wall_penalty * (wall < WALL_DISTANCE)
        if settings.aim_penalty:
            cost_of_time += settings.aim_penalty * (np.abs(_aim(senses, self.goals)) >= ALIGNED)
        reward = (
            settings.progress_reward * progress
            + settings.goal_reward * arrived
            - settings.fail_penalty * (fell | burnt)
            - settings.jump_penalty * jumped
            - cost_of_time * rules.step_seconds
        )

        step = Step(observe(senses, self.goals, velocity), reward.astype(np.float32), terminated, truncated)
        step.success = arrived
        step.metrics = {"fall_rate": fell, "hazard_rate": burnt, **self._watch(senses, wall, velocity)}
        ended = np.flatnonzero(terminated | truncated)
        if len(ended):
            step.final_obs = step.obs.copy()
            step.obs[ended] = self._begin(ended)
        return step

    def _watch(self, senses: np.ndarray, wall: np.ndarray, velocity: np.ndarray) -> dict[str, np.ndarray]:
        if self.conduct is None:
            return {}
        controls = self._controls
        return self.conduct.add(
            wall=wall,
            speed=self.rules.sprint_speed * np.hypot(velocity[:, X], velocity[:, Z]),
            distance=np.linalg.norm(self.goals - self.feet, axis=1),
            bearing=_aim(senses, self.goals),
            forward=(controls[:, FORWARD] > 0) & (controls[:, RIGHT] == 0) & (controls[:, TURN] == 0),
        )

    def _at_goal(self, feet: np.ndarray, path: np.ndarray) -> np.ndarray:
        """Near it, on its floor, and not beyond a wall. A pilot may jump through it."""
        radius, offset = self.rules.settings.goal_radius, feet - self.goals
        near = (np.hypot(offset[:, X], offset[:, Z]) <= radius) & (
            np.abs(offset[:, Y]) <= self.rules.body.height
        )
        return near & (path <= 1.5 * radius + self.rules.routes.walkable.grid.cell)

    def _begin(self, rows: np.ndarray) -> np.ndarray:
        """Start the next episode of some pilots, and return their first observations."""
        numbers, poses, self._distances[rows] = self._starts.take(rows)
        senses = self.pilots.place(rows, poses)
        goals = self.rules.routes.goals[numbers]
        self._ages[rows] = 0
        self.grounded[rows] = True
        self._goal_numbers[rows] = numbers
        self.goals[rows] = goals
        self.feet[rows] = poses[:, :3]
        if self.conduct:
            self.conduct.begin(rows, _aim(senses, goals))
        if self._show_goals:
            self._show_goals(rows, goals)
        return observe(senses, goals, np.zeros_like(goals))


def _aim(senses: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The goal's bearing in half turns, from -1 to 1."""
    return (bearing(senses, goals) / np.pi + 1) % 2 - 1
