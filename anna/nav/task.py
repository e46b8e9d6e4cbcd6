"""The navigation task's spawning, reward and termination, shared by Godot and anna's own simulator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from anna.core.step import Step
from anna.nav.episodes.behaviour import ALIGNED, WALL_DISTANCE, BehaviourMetrics
from anna.nav.episodes.body import EYE_RAYS, make_body
from anna.nav.episodes.controls import for_2d_pilots
from anna.nav.episodes.layout import NAVIGATION, Layout
from anna.nav.episodes.observation import bearing, observe
from anna.nav.episodes.route_observation import observe_route
from anna.nav.episodes.starts import Starts
from anna.nav.episodes.units import in_metres
from anna.nav.level import Level
from anna.nav.paths.routes import Routes
from anna.nav.paths.surface import walkable_surface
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
from anna.nav.planning.directions import Directions
from anna.nav.planning.guide import Guidance, Guide
from anna.nav.planning.roadmap import Roadmap, roadmap_of
from anna.nav.settings import PilotSettings, TaskSettings


@dataclass(frozen=True, kw_only=True)
class Rules:
    level: Level
    routes: Routes
    body: Body
    settings: TaskSettings
    sprint_speed: float
    step_seconds: float
    layout: Layout = NAVIGATION

    @classmethod
    def for_level(
        cls,
        level: Level,
        pilot: PilotSettings,
        task: TaskSettings,
        repeat: int,
        seed: int,
        layout: Layout = NAVIGATION,
    ) -> Self:
        level = level if pilot.interacts else level.frozen()
        body = make_body(pilot, level.player, level.view)
        pilot, task = in_metres(pilot, level.view), in_metres(task, level.view)
        walkable = walkable_surface(level, body, pilot.sprint_speed, task.episode_seconds)
        return cls(
            level=level,
            routes=Routes(level, walkable, body, task, pilot.sprint_speed, seed),
            body=body,
            settings=task,
            sprint_speed=pilot.sprint_speed,
            step_seconds=repeat / level.tick_rate,
            layout=layout,
        )

    def aimed_at(self, level: Level, repeat: int) -> Self:
        """The same rules for a level that differs only in its markers."""
        routes = Routes(level, self.routes.walkable, self.body, self.settings, self.sprint_speed, 0)
        return replace(self, level=level, routes=routes, step_seconds=repeat / level.tick_rate)

    @cached_property
    def roadmap(self) -> Roadmap:
        return roadmap_of(self.level, self.routes.walkable, self.body, self.sprint_speed)

    @cached_property
    def directions(self) -> Directions:
        return Directions(self.roadmap, self.routes.ends)

    @property
    def episode_limit(self) -> int:
        return max(1, round(self.settings.episode_seconds / self.step_seconds))


class Task:
    """Runs the episodes of one batch of agents: their starts, rewards, observations and endings."""

    def __init__(
        self, pilots: Pilots, rules: Rules, show_goals: Callable[[np.ndarray, np.ndarray], None] | None = None
    ) -> None:
        count = pilots.count
        self.pilots = pilots
        self.rules = rules
        self.active = np.ones(count, bool)
        # Column-major, like the senses, because all the work is done by column.
        self.goals = np.zeros((count, 3), np.float32, "F")
        self.feet = np.zeros((count, 3), np.float32, "F")
        self.final_feet = self.feet  # where the last step ended, before any restart
        self.behaviour: BehaviourMetrics | None = None  # set only in evaluation, as it costs time
        self.stood_on = np.zeros(len(rules.routes.walkable.roomy), bool)  # by node; only in evaluation
        self._show_goals = show_goals
        self._ages = np.zeros(count, np.int64)
        self._goal_numbers = np.zeros(count, np.intp)
        self._distances = np.zeros(count, np.float32)
        self.grounded = np.ones(count, bool)
        self._states = np.zeros((count, RAYS), np.float32)  # the last senses, without the rays
        self._eye_reach = math.hypot(*rules.body.rays[0][1:])
        self._controls = np.zeros((count, CONTROL_WIDTH), np.float32)
        self._guide = (
            Guide(rules.directions, rules.level, rules.body, rules.sprint_speed, rules.step_seconds, count)
            if rules.layout != NAVIGATION
            else None
        )

    def reset(self, seed: int) -> Step:
        return self.reset_to(seed + np.arange(self.pilots.count))

    def reset_to(self, seeds: np.ndarray) -> Step:
        rows = np.arange(self.pilots.count)
        self._starts = Starts(self.rules.routes, seeds)
        self.active[:] = True
        self._first_obs = self._begin(rows)
        return Step.first(self._first_obs, len(rows))

    def send(self, controls: np.ndarray) -> None:
        self._controls = controls
        if self.rules.level.view.is_2d:
            controls = for_2d_pilots(controls, self._states)
        if self.active.any():
            self.pilots.drive(controls, self.active)

    def receive(self) -> Step:
        if not self.active.any():
            return self._idle_step()
        rules, settings = self.rules, self.rules.settings
        senses = np.asfortranarray(self.pilots.sense())
        feet = self.final_feet = senses[:, :3]
        velocity = (feet - self.feet) / np.float32(rules.step_seconds * rules.sprint_speed)
        before, self.feet = self.feet, feet.copy("F")
        jumped = self.grounded & (self._controls[:, JUMP] > 0)
        self.grounded, self._states = senses[:, GROUNDED] > 0, senses[:, :RAYS].copy("F")
        self._ages += 1

        # In the air, or off the mapped floor, the last known path distance is kept.
        guidance = self._guide.follow(senses) if self._guide else None
        measured = guidance.distances if guidance else rules.routes.distance(self._goal_numbers, feet)
        distances = np.where(self.grounded & ~np.isnan(measured), measured, self._distances)
        progress, self._distances = self._distances - distances, distances

        in_hazard = (senses[:, HAZARD] > 0) & self.active
        fell = (feet[:, Y] < rules.routes.bottom) & self.active & ~in_hazard
        arrived = self._passed_goal(before, feet) & self.active & ~in_hazard
        terminated = arrived | fell | in_hazard
        truncated = (self._ages >= rules.episode_limit) & self.active & ~terminated
        wall = self._eye_reach * senses[:, RAYS : RAYS + len(EYE_RAYS)].min(axis=1)
        cost_of_time = settings.time_penalty + settings.wall_penalty * (wall < WALL_DISTANCE)
        if settings.aim_penalty:
            cost_of_time += settings.aim_penalty * (np.abs(_aim(senses, self.goals)) >= ALIGNED)
        reward = (
            settings.progress_reward * progress
            + settings.goal_reward * arrived
            - settings.fail_penalty * (fell | in_hazard)
            - settings.jump_penalty * jumped
            - cost_of_time * rules.step_seconds
        )

        obs = self._observe(senses, self.goals, velocity, guidance)
        step = Step(obs, reward.astype(np.float32), terminated, truncated)
        step.success = arrived
        step.metrics = {"fall_rate": fell, "hazard_rate": in_hazard, **self._watch(senses, wall, velocity)}
        ended = np.flatnonzero(terminated | truncated)
        if len(ended):
            step.final_obs = step.obs.copy()
            step.obs[ended] = self._begin(ended)
        return step

    def _idle_step(self) -> Step:
        """For a batch in which every agent is retired, so that it costs no time."""
        never = np.zeros(self.pilots.count, bool)
        metrics = {"fall_rate": never, "hazard_rate": never}
        return Step.first(self._first_obs, len(never), success=never, metrics=metrics)

    def _watch(self, senses: np.ndarray, wall: np.ndarray, velocity: np.ndarray) -> dict[str, np.ndarray]:
        if self.behaviour is None:
            return {}
        nodes = self.rules.routes.walkable.grid.nearest(self.feet[self.active], self.rules.body.height / 2)
        self.stood_on[nodes[nodes >= 0]] = True
        controls = self._controls
        return self.behaviour.add(
            wall=wall,
            speed=self.rules.sprint_speed * np.hypot(velocity[:, X], velocity[:, Z]),
            distance=np.linalg.norm(self.goals - self.feet, axis=1),
            bearing=_aim(senses, self.goals),
            forward=(controls[:, FORWARD] > 0) & (controls[:, RIGHT] == 0) & (controls[:, TURN] == 0),
        )

    def _passed_goal(self, before: np.ndarray, feet: np.ndarray) -> np.ndarray:
        """Return a mask of the agents that reached their goal in this step, not through a wall or floor."""
        rules, radius = self.rules, self.rules.settings.goal_radius
        longest = 3 * rules.sprint_speed * rules.step_seconds  # a longer stride went through a teleporter
        offset = self.goals - feet
        passed = np.hypot(offset[:, X], offset[:, Z]) <= radius + longest
        rows = np.flatnonzero(passed)
        back, offset = before[rows] - feet[rows], offset[rows]
        lengths = back[:, X] ** 2 + back[:, Z] ** 2
        along = (back[:, X] * offset[:, X] + back[:, Z] * offset[:, Z]) / np.maximum(lengths, 1e-9)
        back *= (along.clip(0, 1) * (lengths <= longest**2))[:, None]
        offset -= back
        near = (np.hypot(offset[:, X], offset[:, Z]) <= radius) & (np.abs(offset[:, Y]) <= rules.body.height)
        passed[rows] = near
        if near.any():
            rows, numbers = rows[near], self._goal_numbers[rows[near]]
            # In the air there is no path to measure, so it is measured on the goal's floor below.
            nearest = feet[rows] + back[near]
            nearest[:, Y] = self.goals[rows, Y]
            path = rules.routes.distance(numbers, nearest)
            is_open = path <= 1.5 * radius + rules.routes.walkable.grid.cell
            is_under = offset[near, Y] > rules.body.height / 2
            passed[rows] = rules.routes.is_aloft[numbers] | (is_open & ~is_under)
        return passed

    def _begin(self, rows: np.ndarray) -> np.ndarray:
        numbers, poses, self._distances[rows] = self._starts.take(rows)
        senses = self.pilots.place(rows, poses)
        goals = self.rules.routes.goals[numbers]
        self._ages[rows] = 0
        self.grounded[rows], self._states[rows] = True, senses[:, :RAYS]
        self._goal_numbers[rows] = numbers
        self.goals[rows] = goals
        self.feet[rows] = poses[:, :3]
        if self.behaviour:
            self.behaviour.begin(rows, _aim(senses, goals))
        if self._show_goals:
            self._show_goals(rows, goals)
        guidance = self._guide.begin(rows, numbers, senses) if self._guide else None
        if guidance:
            self._distances[rows] = np.where(
                np.isnan(guidance.distances), self._distances[rows], guidance.distances
            )
        return self._observe(senses, goals, np.zeros_like(goals), guidance)

    def _observe(
        self, senses: np.ndarray, goals: np.ndarray, velocity: np.ndarray, guidance: Guidance | None
    ) -> np.ndarray:
        if guidance is None:
            return observe(senses, goals, velocity)
        return observe_route(
            senses, goals, velocity, guidance.ahead, self.rules.body, self.rules.sprint_speed
        )


def _aim(senses: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The goal's bearing in half turns, from -1 to 1."""
    return (bearing(senses, goals) / np.pi + 1) % 2 - 1
