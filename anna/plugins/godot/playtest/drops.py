"""Finds where agents can fall or get hurt: holes, open edges that look intended, and hazards."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from anna.nav.levels.actors import Kind
from anna.nav.paths.reach import Reach
from anna.nav.pilot import UP, X, Y, Z
from anna.nav.task import Rules
from anna.nav.twin.probes import Probes
from anna.plugins.godot.playtest.findings import LevelFinding, clusters, densest
from anna.plugins.godot.playtest.play import FELL, HURT, Played
from anna.plugins.godot.playtest.replays import going_down
from anna.plugins.godot.playtest.voids import Void, Voids

_WIDEST_GAP = 6.0  # metres; a longer stretch without a fence is taken to be intended
_PLAIN_TO_SEE = 25.0  # square metres; a larger hole in an unfenced level is taken to be intended
_CHASM = 0.25  # a hole larger than this share of the floor is taken to be intended
_BESIDE = 2.0  # a fall within this many metres of a void is blamed on the void


def drops(rules: Rules, reach: Reach, probes: Probes, played: Played) -> Iterator[LevelFinding]:
    """Yield the holes and open edges, then any falls and hazard contacts that happened elsewhere."""
    grid = reach.grid
    lost = played[(played.outcomes == HURT) | ((played.outcomes == FELL) & (grid.below(played.ends) < 0))]
    found, causes = [], np.full(len(lost), -1)
    if not rules.level.view.is_2d:
        voids = Voids(grid, np.flatnonzero(reach.playable), probes)
        found = list(_judged(voids, grid.cell, reach.playable.sum()))
        causes = _causes([void for _, _, void in found], voids.kill_plane, lost, rules)
    for number, (kind, detail, void) in enumerate(found):
        falls, cover = lost.footings[causes == number], void.cover
        is_long = kind == "open_edge" and void.inside is None
        yield LevelFinding(
            kind=kind,
            position=densest(falls if len(falls) else void.rim) if is_long else cover.mean(axis=0),
            detail=detail,
            area=None if void.inside is None else len(cover) * grid.cell**2,
            length=len(cover) * grid.cell if void.inside is None else None,
            episodes=len(falls),
            cover=cover if kind == "hole" else void.beyond,
            replay=going_down(rules, void.rim, void.beyond),
        )
    hazard = "a kill zone, or marked as one" if rules.level.numbers_of(Kind.KILL_ZONE) else "marked as one"
    # Pits are what a platformer is made of.
    fall = ("open_edge", "over a pit") if rules.level.view.is_side else ("fall", "out of the level")
    for outcome, kind, detail in ((FELL, *fall), (HURT, "hazard", hazard)):
        others = lost[(causes < 0) & (lost.outcomes == outcome)]
        for own in (others[group] for group in clusters(others.brinks, 4.0)):
            yield LevelFinding(
                kind=kind,
                position=densest(own.footings),
                detail=detail,
                episodes=len(own),
                cover=own.footings,
                replay=going_down(rules, own.footings, own.ends),
            )


def _judged(voids: Voids, cell: float, floor_cells: int) -> Iterator[tuple[str, str, Void]]:
    outer = voids.outer
    is_fenced = len(outer.rim) < np.sqrt(floor_cells)  # less than about one side of the level is open
    for void in voids.inner:
        cells = len(void.cover)
        if cells > _CHASM * floor_cells or (cells * cell**2 > _PLAIN_TO_SEE and not is_fenced):
            yield "open_edge", "around a shaft", void
        else:
            yield "hole", "in the floor", void
    is_meant = np.ones(len(outer.rim), bool)
    for stretch in clusters(outer.beyond, 3 * cell) if is_fenced else ():
        if len(stretch) * cell <= _WIDEST_GAP:
            is_meant[stretch] = False
            yield "hole", "a gap in the outer wall", outer.part(stretch)
    if is_meant.any():
        yield "open_edge", "no fence", outer.part(is_meant)


def _causes(found: list[Void], kill_plane: float, lost: Played, rules: Rules) -> np.ndarray:
    """For each episode in `lost`, the index in `found` of the gap that the agent fell into, or -1."""
    if not found or not len(lost):
        return np.full(len(lost), -1)
    grid, step = rules.routes.walkable.grid, rules.body.step_height
    numbers = np.repeat(range(len(found)), [len(void.cover) for void in found])
    plan = KDTree(np.vstack([void.cover for void in found])[:, [X, Z]])
    (gaps, at_brink), (_, at_end) = (plan.query(points[:, [X, Z]]) for points in (lost.brinks, lost.ends))
    # A jump may carry the agent far from the gap's edge, or past a lower floor.
    under = grid.below(lost.brinks + UP * 2 * step)
    went_through_floor = (under >= 0) & (np.abs(grid.points[under, Y] - lost.brinks[:, Y]) < step)
    went_through_floor &= rules.routes.walkable.roomy[under]  # at a rim, it went over the edge
    ended_in_void = (lost.outcomes == FELL) | (lost.ends[:, Y] < kill_plane + step)
    causes = np.where(ended_in_void & ~went_through_floor, numbers[at_end], -1)
    causes = np.where(ended_in_void & (gaps < _BESIDE), numbers[at_brink], causes)
    return np.where(lost.ends[:, Y] < lost.footings[:, Y] - step, causes, -1)
