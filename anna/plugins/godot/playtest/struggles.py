"""Finds places where a path exists, but the agent still fails or gets stuck."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from anna.nav.paths.reach import Reach
from anna.nav.paths.targets import Target
from anna.nav.task import Rules
from anna.plugins.godot.playtest.findings import LevelFinding, clusters, densest
from anna.plugins.godot.playtest.play import STUCK_RADIUS, STUCK_SECONDS, Played
from anna.plugins.godot.playtest.replays import Reruns

_LEAST_EPISODES = 5  # fewer failures than this may be bad luck
_STUCK_SHARE = 0.1  # of the episodes that pass a place
_FAILED_SHARE, _FAILED_SHARE_OF_MARKED = 0.5, 0.2
_NEARBY = 2.5  # metres


def goal_episodes(played: Played, target: Target) -> Played:
    return played[(played.goals == target.point.astype(np.float32)).all(axis=1) & bool(len(target.nodes))]


def failed_goals(rules: Rules, played: Played) -> Iterator[LevelFinding]:
    for target, point in zip(rules.routes.targets, rules.level.targets, strict=True):
        own = goal_episodes(played, target)
        failures = (~own.arrived).sum()
        if failures and failures >= max(min(_LEAST_EPISODES, len(own)), _FAILED_SHARE_OF_MARKED * len(own)):
            yield _failed(own, point, target.name)
        played = played[~np.isin(played.seeds, own.seeds)]

    failed = played.goals[~played.arrived]
    tried, missed = (
        KDTree(goals).query_ball_point(failed, _NEARBY, return_length=True)
        for goals in (played.goals, failed)
    )
    hard = np.unique(failed[(missed >= _LEAST_EPISODES) & (missed >= _FAILED_SHARE * tried)], axis=0)
    for goals in (hard[group] for group in clusters(hard, 2 * _NEARBY)):
        own = played[KDTree(goals).query(played.goals)[0] <= _NEARBY]
        yield _failed(own, densest(own.goals[~own.arrived]))


def _failed(own: Played, position: np.ndarray, name: str | None = None) -> LevelFinding:
    failures = own[~own.arrived]
    return LevelFinding(
        kind="agent_failed",
        position=position,
        name=name,
        detail=f"a path exists, but {own.arrived.sum():,} of {len(own):,} arrive",
        episodes=len(failures),
        cover=np.unique(failures.goals, axis=0),
        replay=Reruns(failures.seeds, lambda again: bool(again.arrived.mean() < 0.9)),
    )


def stuck_places(rules: Rules, reach: Reach, played: Played) -> Iterator[LevelFinding]:
    stuck = played[~np.isnan(played.stuck[:, 0])]
    if len(stuck) < _LEAST_EPISODES:
        return
    floor = KDTree(reach.grid.points)
    passers = np.repeat(range(len(played)), [len(nodes) for nodes in played.visits])
    visits = np.concatenate(list(played.visits))
    while len(stuck) >= _LEAST_EPISODES:
        place = densest(stuck.stuck)
        is_here = _is_near(stuck.stuck, place)
        own, stuck = stuck[is_here], stuck[~is_here]
        if len(own) < _LEAST_EPISODES:
            return
        passed = len(np.unique(passers[np.isin(visits, floor.query_ball_point(place, _NEARBY))]))
        if len(own) >= _STUCK_SHARE * passed:
            yield LevelFinding(
                kind="stuck",
                position=place,
                detail=f"{len(own) / max(passed, len(own)):.0%} of those that pass "
                f"stay within {rules.level.view.length(STUCK_RADIUS, 'g')} for {STUCK_SECONDS:g} s",
                episodes=len(own),
                cover=own.stuck,
                replay=Reruns(own.seeds, partial(_is_stuck_at, place)),
            )


def _is_near(points: np.ndarray, place: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - place, axis=1) <= _NEARBY


def _is_stuck_at(place: np.ndarray, again: Played) -> bool:
    return bool(_is_near(again.stuck, place).any())
