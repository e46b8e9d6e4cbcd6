"""Finds path problems: unreachable goals, spawn points that lead nowhere, and traps with no way out."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from anna.nav.paths.moves import led_to
from anna.nav.paths.reach import ROOMY_PART, Reach
from anna.nav.paths.targets import marker_names
from anna.nav.pilot import UP, X, Y, Z
from anna.nav.task import Rules
from anna.plugins.godot.playtest.findings import LevelFinding, densest, grouped
from anna.plugins.godot.playtest.play import FELL, TIMED_OUT, Played
from anna.plugins.godot.playtest.replays import no_crossing

if TYPE_CHECKING:
    from anna.nav.twin.probes import Probes

_NO_FLOOR = "no floor with room to stand under it"


def unreached_goals(rules: Rules, reach: Reach, probes: "Probes") -> Iterator[LevelFinding]:
    for target, point, node in zip(rules.routes.targets, rules.level.targets, reach.targets, strict=True):
        finding = partial(LevelFinding, kind="no_path_to_goal", position=point, name=target.name)
        if node < 0 and reach.grid.below(point[None])[0] >= 0:
            yield finding(detail="higher than the pilot can jump")
        elif node < 0 or (not target.is_aloft and _is_boxed_in(point, target.point, rules, probes)):
            yield finding(detail=_NO_FLOOR)
        elif not reach.reached[node]:
            part = np.flatnonzero(reach.parts == reach.parts[node])
            yield finding(replay=no_crossing(rules, np.flatnonzero(reach.reached), part))


def _is_boxed_in(marker: np.ndarray, floor: np.ndarray, rules: Rules, probes: "Probes") -> bool:
    """Whether a wall separates a marker from its nearest floor. A prop around the marker does not count."""
    eye = np.array([[marker[X], floor[Y] + 0.75 * rules.body.height, marker[Z]]])
    return bool(probes.look(eye, (floor - marker)[None] * (1, 0, 1))[0] > 0)


def stranded_spawns(rules: Rules, reach: Reach) -> Iterator[LevelFinding]:
    """Yield spawn points with no path to a goal or, if no goal is reachable, to the other spawn points."""
    ends, lack = reach.targets[reach.targets >= 0], "leads to no goal"
    ends = ends[reach.reached[ends]]
    if not len(ends):
        sizes = np.bincount(reach.parts)[reach.parts] * reach.homes
        ends, lack = np.flatnonzero(sizes >= min(ROOMY_PART, sizes.max())), "cut off from the other spawns"
    leads_on = led_to(reach.moves.T.tocsr(), ends)
    for name, point, node in zip(marker_names(rules.level)[0], rules.level.spawns, reach.spawns, strict=True):
        if node < 0:
            yield LevelFinding(kind="no_path_from_spawn", position=point, name=name, detail=_NO_FLOOR)
        elif not leads_on[node]:
            own = np.flatnonzero(led_to(reach.moves, np.array([node])))
            replay = no_crossing(rules, own, np.flatnonzero(leads_on))
            yield LevelFinding(
                kind="no_path_from_spawn", position=point, name=name, detail=lack, replay=replay
            )


def trapped(reach: Reach, played: Played) -> np.ndarray:
    """For each episode, the grid node of the trap that the agent ended in or fell towards, or -1."""
    below = reach.grid.below(played.ends + 0.5 * UP)
    is_lost = np.isin(played.outcomes, (TIMED_OUT, FELL)) & (below >= 0)
    return np.where(is_lost & reach.reached[below] & ~reach.playable[below], below, -1)


def traps(rules: Rules, reach: Reach, played: Played) -> Iterator[LevelFinding]:
    view, grid, playable = rules.level.view, reach.grid, np.flatnonzero(reach.playable)
    lost = np.flatnonzero(reach.reached & ~reach.playable)
    if not len(lost):
        return
    ways_in, ended_on = reach.moves[playable].tocoo(), trapped(reach, played)
    for group in grouped(connected_components(reach.moves[lost][:, lost], directed=False)[1]):
        nodes = lost[group]
        entries = grid.points[playable[np.unique(ways_in.row[np.isin(ways_in.col, nodes)])]]
        position = grid.points[reach.middle(nodes)]
        detail = "no way out" + f", {view.length(np.median(entries[:, Y]) - position[Y])} down" * (
            not view.is_top_down
        )
        # Name the entrance only for a large trap: for a small pit it is obvious.
        if np.linalg.norm((entries - position)[:, [X, Z]], axis=1).max() > 8:
            detail += f"; entered from {view.place(densest(entries))}"
        yield LevelFinding(
            kind="trap",
            position=position,
            detail=detail,
            area=view.area(len(nodes), grid.cell),
            episodes=int(np.isin(ended_on, nodes).sum()),
            cover=grid.points[nodes],
            replay=no_crossing(rules, nodes, playable),
        )
