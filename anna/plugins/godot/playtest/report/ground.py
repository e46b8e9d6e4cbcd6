"""The lower layers of the map: the level itself, where play went, and where it ended in a death."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from anna.nav.level import Level
from anna.nav.levels.platforms import platforms_of
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.findings import grouped
from anna.plugins.godot.playtest.play import FELL, HURT
from anna.plugins.godot.playtest.report import shapes
from anna.plugins.godot.playtest.report.frame import Frame
from anna.plugins.godot.playtest.report.relief import relief
from anna.plugins.godot.playtest.result import PlaytestResult

_HEADROOM = 0.6  # metres above the highest play at which a 3D level is cut, which takes its roof off
_MOST_CUTS = 4
_DOT = 0.8  # metres across, for each place where the player stood
_DEATHS_APART = 26.0  # in the map's units


@dataclass(frozen=True)
class Traces:
    """What the player left on the level, or else the pilot."""

    starts: np.ndarray
    stood: np.ndarray
    deaths: np.ndarray
    cell: float  # of the pilot's grid, on which the covers of its findings lie
    is_grid: bool  # whether `stood` lies on that grid too

    @classmethod
    def of(cls, result: PlaytestResult) -> Self:
        outcome, found, nowhere = result.by_player, result.found, np.zeros((0, 3))
        if outcome:
            cell = found.reach.grid.cell if found else outcome.cell
            return cls(outcome.start[None], outcome.stood, outcome.deaths, cell, False)
        if not found:
            return cls(nowhere, nowhere, nowhere, 1.0, False)
        grid, played, spawns = found.reach.grid, found.all_played, found.rules.level.spawns
        return cls(
            spawns if len(spawns) or found.reach.origin == "floor" else grid.points[found.reach.starts[:1]],
            grid.points[played.traffic(len(grid.points)) > 0],
            played.footings[np.isin(played.outcomes, (FELL, HURT))],
            grid.cell,
            True,
        )


def ground(
    result: PlaytestResult, level: Level | None, frame: Frame, traces: Traces, marked: np.ndarray
) -> dict[str, Any]:
    """A 3D level has a layer for each height at which it can be cut, the highest first."""
    is_2d, heights = frame.view.is_2d, np.vstack((traces.stood, traces.starts, marked))[:, Y]
    lowest, highest = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 0.0)
    shaded, is_tiled = (lowest, max(highest, lowest + 1)), traces.is_grid and not frame.view.is_side
    shown = shapes.flat_shapes(frame, level) if level and is_2d else {}
    layers, sorts = [], list(shown)
    ceilings = [highest + _HEADROOM, *_lower_cuts(result, highest)] if level and not is_2d else [np.inf]
    for ceiling, lower in zip(ceilings, [*ceilings[1:], -np.inf], strict=True):
        picture = relief(frame, level, shaded, ceiling) if level and not is_2d else None
        stood, deaths = (points[points[:, Y] <= ceiling] for points in (traces.stood, traces.deaths))
        if picture:
            sorts += picture.sorts
            stood = stood[(stood[:, Y] > lower) | ~picture.hides(frame, stood)]  # a lower layer shows those
        layers.append(
            {
                "ceiling": round(ceiling, 1),
                "picture": picture and picture.url,
                "stood": shapes.cells(frame, stood, traces.cell) if is_tiled else shapes.dots(frame, stood),
                "deaths": _deaths(frame, deaths),
            }
        )
    paths = [each.path[:: 1 + len(each.path) // 60] for each in platforms_of(level)] if level else []
    return {
        "layers": layers,
        "is_tiled": is_tiled,
        "dot": round(frame.scale * (traces.cell if traces.is_grid else _DOT), 1),
        "shapes": shown,
        "sorts": sorts,
        "tracks": shapes.lines(frame, paths),
        "heights": [f"{round(each, 1) + 0:g} m" for each in shaded] if level and not is_2d else [],
    }


def _lower_cuts(result: PlaytestResult, highest: float) -> list[float]:
    if not result.found:
        return []
    floors = result.found.floors
    storeys = [floors.grid.points[floors.nodes_of(n), Y] for n in range(len(floors) - 1)]
    tops = [float(each.max()) + 0.1 for each in sorted(storeys, key=len, reverse=True) if len(each)]
    return sorted([top for top in tops if top < highest][: _MOST_CUTS - 1], reverse=True)


def _deaths(frame: Frame, points: np.ndarray) -> list[tuple[float, float, int]]:
    """A place and a count for each group of deaths. The commonest places take in those around them."""
    plotted = frame.plot(points[frame.holds(points)])
    labels = np.unique(np.floor(plotted / (_DEATHS_APART / 2)), axis=0, return_inverse=True)[1].ravel()
    places = np.zeros((0, 2))
    counts: list[int] = []
    for group in sorted(grouped(labels), key=len, reverse=True):
        place = np.median(plotted[group], axis=0)
        if len(gaps := np.hypot(*(places - place).T)) and gaps.min() < _DEATHS_APART:
            counts[gaps.argmin()] += len(group)
        else:
            places, counts = np.vstack((places, place)), [*counts, len(group)]
    return [(x, y, count) for (x, y), count in zip(places.round(1).tolist(), counts, strict=True)]
