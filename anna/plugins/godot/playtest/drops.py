"""Where the floor ends over nothing. The survey finds these, so a hole that agents avoid is found too."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from anna.nav.pilot import X, Y, Z
from anna.nav.probes import Probes
from anna.nav.reach import Reach
from anna.nav.task import Rules
from anna.plugins.godot.playtest.findings import LevelFinding, clusters, densest, grouped
from anna.plugins.godot.playtest.play import BURNT, FELL, Played
from anna.plugins.godot.playtest.trials import going_down

_WIDEST_GAP = 6.0  # metres; a longer stretch without a fence is taken to be meant
_LARGEST_HOLE = 0.25  # as a share of the floor; more than that is a chasm
_BESIDE = 2.5  # metres from a void within which a fall is put down to it


@dataclass(frozen=True)
class _Drop:
    kind: str
    detail: str
    rim: np.ndarray  # points of floor at its edge
    beyond: np.ndarray  # for each of those, one that has nothing under it
    cover: np.ndarray
    is_enclosed: bool = False


def drops(rules: Rules, reach: Reach, probes: Probes, played: Played) -> Iterator[LevelFinding]:
    """Holes and open edges, and the falls and hazards of play that neither explains."""
    cell = reach.grid.cell
    is_over_floor = reach.grid.below(played.ends) >= 0
    lost = played[(played.outcomes == BURNT) | ((played.outcomes == FELL) & ~is_over_floor)]
    found = list(_survey(reach, probes))
    causes = _causes(found, lost, rules.body.step_height)
    for number, drop in enumerate(found):
        falls = lost.footings[causes == number]
        middle = drop.cover.mean(axis=0)
        yield LevelFinding(
            kind=drop.kind,
            position=middle if drop.kind == "hole" else densest(falls if len(falls) else drop.rim),
            detail=drop.detail,
            area=len(drop.cover) * cell**2 if drop.is_enclosed else None,
            length=None if drop.is_enclosed else len(drop.rim) * cell,
            episodes=len(falls),
            cover=drop.cover,
            trial=going_down(rules, drop.rim, drop.beyond),
        )
    for outcome, kind, detail in ((FELL, "fall", "out of the level"), (BURNT, "hazard", "marked as one")):
        others = lost[(causes < 0) & (lost.outcomes == outcome)]
        for own in (others[group] for group in clusters(others.footings, 4.0)):
            yield LevelFinding(
                kind=kind,
                position=densest(own.footings),
                detail=detail,
                episodes=len(own),
                cover=own.footings,
                trial=going_down(rules, own.footings, own.ends),
            )


def _causes(found: list[_Drop], lost: Played, step_height: float) -> np.ndarray:
    """By episode: the drop that it went down, or -1."""
    if not found or not len(lost):
        return np.full(len(lost), -1)
    numbers = np.repeat(range(len(found)), [len(drop.beyond) for drop in found])
    plan = KDTree(np.vstack([drop.beyond for drop in found])[:, [X, Z]])
    # A leap may carry far over a void, so the place where it began counts too.
    (sank, at_brink), (left, at_footing) = (plan.query(p[:, [X, Z]]) for p in (lost.brinks, lost.footings))
    causes = np.where(
        sank < _BESIDE, numbers[at_brink], np.where(left < 2 * _BESIDE, numbers[at_footing], -1)
    )
    return np.where(lost.ends[:, Y] < lost.footings[:, Y] - step_height, causes, -1)


def _survey(reach: Reach, probes: Probes) -> Iterator[_Drop]:
    grid, floor = reach.grid, np.flatnonzero(reach.playable)
    lowest = np.full(grid.shape, -1)
    lowest.flat[grid.columns[floor]] = floor  # a column's nodes run downwards, so the last one stays
    gaps, nearest = ndimage.distance_transform_edt(lowest < 0, return_indices=True)
    # Each column without floor is sounded from the height of the nearest floor.
    columns = np.flatnonzero(lowest < 0)
    rims, points = grid.points[lowest[tuple(nearest)].flat[columns]], grid.centres(columns)
    points[:, Y] = rims[:, Y]
    is_void = np.zeros(grid.shape, bool)
    is_void.flat[columns] = _is_void(probes, points, grid.points[floor])

    labels = ndimage.label(is_void)[0]
    outer = np.unique(np.concatenate((labels[0], labels[-1], labels[:, 0], labels[:, -1])))
    labels = labels.flat[columns]
    is_rim = (labels > 0) & (gaps.flat[columns] < 1.5)
    is_open = np.isin(labels, outer) | (np.bincount(labels)[labels] > _LARGEST_HOLE * len(floor))

    inner = np.flatnonzero(np.isin(labels, labels[is_rim]) & ~is_open)
    for void in (inner[group] for group in grouped(labels[inner])):
        rim = void[is_rim[void]]
        yield _Drop("hole", "in the floor", rims[rim], points[rim], points[void], is_enclosed=True)

    edge = np.flatnonzero(is_rim & is_open)
    is_fenced = len(edge) < np.sqrt(len(floor))  # less than about one side of it is open
    for rim in (edge[group] for group in clusters(points[edge], 3 * grid.cell) if is_fenced):
        if len(rim) * grid.cell <= _WIDEST_GAP:
            yield _Drop("hole", "a gap in the outer wall", rims[rim], points[rim], points[rim])
            edge = np.setdiff1d(edge, rim)
    if len(edge):
        yield _Drop("open_edge", "no fence", rims[edge], points[edge], points[edge])


def _is_void(probes: Probes, points: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Whether nothing lies under each point, or only a hazard that lies under most of the floor too."""
    solid, hazard = probes.sound(points)
    is_void = np.isinf(solid) & np.isinf(hazard)
    sample = floor[:: 1 + len(floor) // 2000]
    heights = sample[:, Y] - probes.sound(sample)[1]
    if np.isfinite(heights).mean() > 0.5:
        kill_plane = np.median(heights[np.isfinite(heights)])
        is_void |= (hazard < solid) & (np.abs(points[:, Y] - hazard - kill_plane) < 0.5)
    return is_void
