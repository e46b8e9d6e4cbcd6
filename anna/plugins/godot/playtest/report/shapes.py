"""SVG paths for what lies on the map: lines, dots, cells of floor, and the shapes of a 2D level."""

from collections.abc import Iterable

import numpy as np

from anna.nav.level import Level, Surface
from anna.nav.levels.actors import Kind
from anna.plugins.godot.playtest.report.frame import Frame

_FINEST_CELL = 3.0  # in the map's units; finer cells only make the file larger
_MOST_DOTS = 6000
_MOST_EDGES = 10_000  # with more, corners are rounded so that the smallest vanish


def lines(frame: Frame, pieces: Iterable[np.ndarray]) -> str:
    return "".join(
        "M" + " ".join(f"{x:g},{y:g}" for x, y in frame.plot(piece).round(1).tolist()) for piece in pieces
    )


def dots(frame: Frame, points: np.ndarray) -> str:
    """Strokes of no length, which their round caps turn into dots."""
    plotted, grain = frame.plot(points[frame.holds(points)]), _FINEST_CELL
    while len(kept := np.unique(np.floor(plotted / grain), axis=0, return_index=True)[1]) > _MOST_DOTS:
        grain *= 1.5
    return "".join(f"M{x:g},{y:g}h0" for x, y in plotted[kept].round(1).tolist())


def cells(frame: Frame, points: np.ndarray, cell: float) -> str:
    """The cells of a grid that hold `points`, as a rectangle for each run of them along a row."""
    plotted = frame.plot(points[frame.holds(points)])
    if not len(plotted):
        return ""
    fine = cell * frame.scale
    joined, origin = int(np.ceil(_FINEST_CELL / fine)), plotted.min(axis=0) - fine / 2
    side = fine * joined
    rows, columns = np.unique(np.floor((plotted - origin) / side)[:, ::-1], axis=0).T
    firsts = np.flatnonzero(np.append(True, (np.diff(rows) != 0) | (np.diff(columns) != 1)))
    corners = origin + side * np.column_stack((columns, rows))[firsts]
    widths = side * np.diff(firsts, append=len(rows))
    return "".join(
        f"M{x:g},{y:g}h{width:g}v{side:.2f}h-{width:g}z"
        for x, y, width in np.column_stack((corners, widths)).round(2).tolist()
    )


def mask_of(level: Level) -> int:
    return level.player.collision_mask if level.player else 2**32 - 1


def flat_shapes(frame: Frame, level: Level) -> dict[str, tuple[str, str]]:
    """A 2D level's shapes by what they are, each as its inside and its outline."""
    mask, hazards = mask_of(level), level.hazards()
    scenery, is_one_way = level.scenery(mask), (level.surfaces & (Surface.ONE_WAY | Surface.PASSABLE)) != 0
    sorts = {
        "deadly": hazards,
        "trigger": level.owned_by(Kind.JUMP_PAD, Kind.TELEPORTER),
        "one-way": scenery & is_one_way,
        "moving": level.stops(mask) & level.owned_by(Kind.PLATFORM),
        "solid": scenery & ~is_one_way & ~hazards,
    }
    is_edge = (level.surfaces & Surface.EDGE) != 0
    drawn = {sort: _shape(frame, level.triangles[chosen & is_edge][:, :2]) for sort, chosen in sorts.items()}
    return {sort: paths for sort, paths in drawn.items() if paths[1]}


def _shape(frame: Frame, edges: np.ndarray) -> tuple[str, str]:
    edges, (width, height) = frame.plot(edges), frame.size
    edges = edges[(edges[..., 0].max(axis=1) > 0) & (edges[..., 0].min(axis=1) < width)]
    edges = edges[edges[..., 1].min(axis=1) < height].round(1)
    grain = 0.5
    while len(edges) > _MOST_EDGES:
        edges, grain = np.round(edges / grain) * grain, grain * 2
        edges = edges[(edges[:, 0] != edges[:, 1]).any(axis=1)]
    rows = edges.reshape(-1, 4).tolist()
    # Each edge adds or takes away the strip between itself and a line below, which leaves the solids.
    base = int(height) + 9
    inside = "".join(f"M{a:g},{b:g} {c:g},{d:g}V{base}H{a:g}z" for a, b, c, d in rows if a != c)
    return inside, "".join(f"M{a:g},{b:g} {c:g},{d:g}" for a, b, c, d in rows if max(b, d) > 0)
