"""Plays a playtest's episodes, and records where the agent went and how each episode ended."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np
from gymnasium import Space

from anna import Episodes, Policy, join_steps
from anna.nav.scene import NavigationScene
from anna.toolkit import report_progress
from anna.toolkit.playing import RandomPolicy, with_restarts

ARRIVED, TIMED_OUT, FELL, HURT = range(4)
STUCK_SECONDS, STUCK_RADIUS = 5.0, 2.0


@dataclass(frozen=True)
class Played:
    seeds: np.ndarray  # each of these arrays has one entry per episode
    outcomes: np.ndarray
    starts: np.ndarray
    goals: np.ndarray
    ends: np.ndarray
    footings: np.ndarray  # where the agent last stood on the ground
    brinks: np.ndarray  # where it was last at that ground's height: the start of a fall
    stuck: np.ndarray  # where it first got stuck, or NaN
    visits: np.ndarray  # an array of the floor grid's nodes that it stood on

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @property
    def arrived(self) -> np.ndarray:
        return self.outcomes == ARRIVED

    def as_episodes(self) -> Episodes:
        return Episodes(np.zeros(len(self)), np.zeros(len(self)), self.arrived)

    def traffic(self, nodes: int) -> np.ndarray:
        """For each node of the floor grid, the number of episodes in which the agent stood on it."""
        return np.bincount(np.concatenate([np.zeros(0, int), *self.visits]), minlength=nodes)


class Careless:
    """Wraps a policy and sometimes holds a random action, to explore where the policy never goes."""

    def __init__(self, policy: Policy, space: Space, step_seconds: float, seed: int) -> None:
        self._policy, self._random_policy = policy, RandomPolicy(space, seed)
        self._random = np.random.default_rng(seed + 1)
        self._second = max(1, round(1 / step_seconds))  # in steps
        self._held = self._left = np.zeros(0, int)

    def act(self, obs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        randoms = self._random_policy.act(obs, starts)
        if len(self._left) != len(starts):
            self._held, self._left = randoms.copy(), np.zeros(len(starts), int)
        self._left -= 1
        new = (self._left <= 0) & (self._random.random(len(starts)) < 2 / self._second)
        self._held[new] = randoms[new]
        self._left[new] = self._random.integers(1, self._second + 1, new.sum())
        actions = self._policy.act(obs, starts).reshape(randoms.shape).copy()
        actions[self._left > 0] = self._held[self._left > 0]
        return actions


def play(scene: NavigationScene, policy: Policy, seeds: np.ndarray) -> Played:
    parts = []
    for first in range(0, len(seeds), scene.rows):
        report_progress("pilot", first, len(seeds), "episodes")
        parts.append(
            with_restarts(scene, partial(_play_wave, scene, policy, seeds[first : first + scene.rows]))
        )
    report_progress("pilot", len(seeds), len(seeds), "episodes")
    return Played.join(parts)


def _play_wave(scene: NavigationScene, policy: Policy, wanted: np.ndarray) -> Played:
    def now(name: str) -> np.ndarray:
        return np.concatenate([getattr(task, name) for task in scene.tasks])

    rules, seeds = scene.tasks[0].rules, np.resize(wanted, scene.rows)
    grid, step_height = rules.routes.walkable.grid, rules.body.step_height
    step = join_steps([t.reset_to(seeds[rows]) for t, rows in zip(scene.tasks, scene.groups, strict=True)])
    starts, goals = now("feet"), now("goals")
    ends, footings, brinks, anchors = (starts.copy() for _ in range(4))
    outcomes, waited = np.full(scene.rows, TIMED_OUT), np.zeros(scene.rows)
    stuck, trail = np.full_like(starts, np.nan), []
    playing, is_first = np.arange(scene.rows) < len(wanted), np.ones(scene.rows, bool)
    while playing.any():
        scene.retire(~playing)
        step = scene.step(policy.act(step.obs, is_first))
        is_first = step.ended
        ends[playing] = now("final_feet")[playing]
        standing = playing & ~step.ended & now("grounded")
        footings[standing] = ends[standing]
        level = playing & (ends[:, 1] > footings[:, 1] - step_height)
        brinks[level] = ends[level]
        trail.append(np.full(scene.rows, -1, np.int32))
        trail[-1][standing] = grid.nearest(ends[standing], step_height)

        moved = np.linalg.norm(ends - anchors, axis=1) > STUCK_RADIUS
        anchors[moved] = ends[moved]
        waited = np.where(moved, 0, waited + rules.step_seconds)
        halted = playing & (waited >= STUCK_SECONDS) & np.isnan(stuck[:, 0])
        stuck[halted] = footings[halted]

        assert step.success is not None
        ways = {ARRIVED: step.success, FELL: step.metrics["fall_rate"], HURT: step.metrics["hazard_rate"]}
        for outcome, happened in ways.items():
            outcomes[playing & happened] = outcome
        playing &= ~step.ended

    visits = np.empty(scene.rows, object)
    for row, nodes in enumerate(np.transpose(trail)):
        visits[row] = np.unique(nodes[nodes >= 0])
    return Played(seeds, outcomes, starts, goals, ends, footings, brinks, stuck, visits)[: len(wanted)]
