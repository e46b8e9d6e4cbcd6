"""The navigation task: its rules, and playing it a step at a time, in Godot or in anna's own simulator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from anna.core.step import Step
from anna.nav.episodes.behaviour import BehaviourMetrics
from anna.nav.episodes.body import EYE_RAYS, eye_reach, make_body
from anna.nav.episodes.layout import NAVIGATION, Layout
from anna.nav.episodes.units import in_metres
from anna.nav.level import Level
from anna.nav.paths.routes import Routes
from anna.nav.paths.surface import walkable_surface
from anna.nav.pilot import FORWARD, RAYS, RIGHT, TURN, YAW, Body, Pilots, X, Z
from anna.nav.planning.directions import Directions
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
        from anna.nav.episodes.referee import Referee  # imported late, since it starts NVIDIA Warp

        self.pilots = pilots
        self.rules = rules
        self.referee = Referee(rules, pilots.count)
        self.active = np.ones(pilots.count, bool)
        episodes = self.referee.episodes
        self.goals, self.feet, self.grounded = (episodes[name] for name in ("goal_point", "feet", "grounded"))
        self.final_feet = self.feet  # where the last step ended, before any restart
        self.behaviour: BehaviourMetrics | None = None  # set only in evaluation, as it costs time
        self.stood_on = np.zeros(len(rules.routes.walkable.roomy), bool)  # by node; only in evaluation
        self._show_goals = show_goals

    def reset(self, seed: int) -> Step:
        return self.reset_to(seed + np.arange(self.pilots.count))

    def reset_to(self, seeds: np.ndarray) -> Step:
        self.referee.seed(seeds)
        self.active[:] = True
        self._begin(self.active)
        return Step.first(self.referee.obs.copy(), self.pilots.count)

    def send(self, controls: np.ndarray) -> None:
        if self.active.any():
            self.pilots.drive(self.referee.orders(controls), self.active)

    def receive(self) -> Step:
        if not self.active.any():
            return self._idle_step()
        referee, before = self.referee, self.feet.copy()
        step = referee.judge(self.pilots.sense(), self.active)
        self.final_feet = self.feet.copy()
        step.metrics = {**step.metrics, **self._watch(self.feet - before)}
        if (ended := step.ended).any():
            step.final_obs = referee.obs.copy()
            self._begin(ended)
        step.obs = referee.obs.copy()
        return step

    def _idle_step(self) -> Step:
        """For a batch in which every agent is retired, so that it costs no time."""
        never = np.zeros(self.pilots.count, bool)
        metrics = {"fall_rate": never, "hazard_rate": never}
        return Step.first(self.referee.obs.copy(), len(never), success=never, metrics=metrics)

    def _watch(self, ways: np.ndarray) -> dict[str, np.ndarray]:
        if self.behaviour is None:
            return {}
        rules, senses, controls = self.rules, self.referee.senses, self.referee.controls
        nodes = rules.routes.walkable.grid.nearest(self.feet[self.active], rules.body.height / 2)
        self.stood_on[nodes[nodes >= 0]] = True
        return self.behaviour.add(
            wall=eye_reach(rules.body) * senses[:, RAYS : RAYS + len(EYE_RAYS)].min(axis=1),
            speed=np.hypot(ways[:, X], ways[:, Z]) / rules.step_seconds,
            distance=np.linalg.norm(self.goals - self.feet, axis=1),
            bearing=_aim(senses, self.goals),
            forward=(controls[:, FORWARD] > 0) & (controls[:, RIGHT] == 0) & (controls[:, TURN] == 0),
        )

    def _begin(self, chosen: np.ndarray) -> None:
        rows = np.flatnonzero(chosen)
        senses = self.pilots.place(rows, self.referee.draw(chosen))
        self.referee.begin(chosen, senses)
        if self.behaviour:
            self.behaviour.begin(rows, _aim(senses, self.goals[rows]))
        if self._show_goals:
            self._show_goals(rows, self.goals[rows])


def _aim(senses: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The goal's bearing in half turns, from -1 to 1."""
    bearing = np.arctan2(senses[:, X] - goals[:, X], senses[:, Z] - goals[:, Z]) - senses[:, YAW]
    return (bearing / np.pi + 1) % 2 - 1
