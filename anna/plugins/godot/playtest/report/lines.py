"""Turns points into the lines that they stand for: the edge of a floor, or the route of a tape."""

import numpy as np
from scipy.spatial import KDTree

from anna.godot.tapes.tape import Tape
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.findings import LevelFinding

_NEIGHBOURS = 2.3  # cells between points that follow each other along an edge, at most
_LEAST_LEAP = 2.0  # metres
_FASTER_THAN_USUAL, _FASTER_THAN_AROUND = 2.5, 2.0


def is_edge(finding: LevelFinding) -> bool:
    """Whether its cover runs along a rim. That of a shaft does too, though a shaft has an area."""
    return bool(len(finding.cover) and (finding.length or (finding.kind == "open_edge" and finding.area)))


def edge_lines(points: np.ndarray, cell: float) -> list[np.ndarray]:
    """Join points of a grid, given in any order, into lines. A lone point is a line of no length."""
    points = np.unique(points, axis=0)
    gaps, near = KDTree(points).query(points, 12, distance_upper_bound=_NEIGHBOURS * cell)
    neighbours = [own[np.isfinite(gap)].tolist() for gap, own in zip(gaps, near, strict=True)]
    left, lines = set(range(len(points))), []
    for first in range(len(points)):
        if first not in left:
            continue
        is_beside_a_line, chain = not left.issuperset(neighbours[first]), [first]
        left.remove(first)
        for _ in range(2):
            while (ahead := next((n for n in neighbours[chain[-1]] if n in left), None)) is not None:
                left.remove(ahead)
                chain.append(ahead)
            chain.reverse()
        if len(chain) > 2 or not is_beside_a_line:
            is_ring = len(chain) > 3 and chain[0] in neighbours[chain[-1]]
            lines.append(_straightened(points[[*chain, chain[0 if is_ring else -1]]], 0.8 * cell))
    return lines


def route_lines(tape: Tape, start: np.ndarray) -> list[np.ndarray]:
    """A tape's route in metres, in pieces that end where the game moved the player, as at a respawn.

    A tape does not record such a move, so it is known by a speed that the player has nowhere near it.
    """
    points = np.vstack((start, tape.seen_as.in_metres(tape.route)))
    if len(points) < 2:
        return [points]
    clock = np.cumsum([step.ticks for step in tape.steps])[[bool(step.at) for step in tape.steps]]
    ways = np.diff(points, axis=0)
    ways[:, Y] = np.maximum(ways[:, Y], 0)  # a fall may be of any speed
    lengths = np.linalg.norm(ways, axis=1)
    speeds = lengths / np.diff(clock, prepend=0)
    around = np.maximum(np.append(speeds[1:], 0), np.append(0, speeds[:-1]))
    usual = np.percentile(speeds[speeds > 0], 60, method="lower") if speeds.any() else 0
    is_back = np.linalg.norm(points[1:] - start, axis=1) < lengths / 2
    is_sudden = is_back | (speeds > _FASTER_THAN_AROUND * around)
    is_leap = (lengths > _LEAST_LEAP) & (speeds > _FASTER_THAN_USUAL * usual) & is_sudden
    return np.split(points, np.flatnonzero(is_leap) + 1)


def _straightened(line: np.ndarray, tolerance: float) -> np.ndarray:
    """Drop the grid's steps from a line, as Douglas and Peucker do."""
    kept, spans = {0, len(line) - 1}, [(0, len(line) - 1)]
    while spans:
        first, last = spans.pop()
        way, offsets = line[last] - line[first], line[first : last + 1] - line[first]
        along = np.clip(offsets @ way / max(way @ way, 1e-12), 0, 1)
        gaps = np.linalg.norm(offsets - along[:, None] * way, axis=1)
        if gaps.max() > tolerance:
            kept.add(corner := first + int(gaps.argmax()))
            spans += [(first, corner), (corner, last)]
    return line[sorted(kept)]
