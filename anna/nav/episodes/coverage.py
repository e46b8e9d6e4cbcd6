"""Coverage: how much of a level's floor the episodes of an evaluation visited."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from anna.nav.levels.actors import some_of
from anna.nav.paths.routes import Routes

_NEAR = 1.0  # metres from where a pilot stood that count as covered
_LISTED = 5


def coverage(routes: Routes, stood_on: np.ndarray) -> dict[str, Any]:
    """Report how much of the floor was visited, given `stood_on`, a mask of the visited grid nodes."""
    walkable, reach = routes.walkable, routes.reach
    points, cell, view = walkable.grid.points, walkable.grid.cell, routes.view
    cell_area = view.area(1, cell)
    is_reached = reach.reached | stood_on
    is_reached[routes.region] = True
    is_floor = is_reached | ~reach.backdrop
    gaps = KDTree(points[stood_on]).query(points[is_reached], distance_upper_bound=_NEAR)[0]
    sizes = np.bincount(walkable.patches, is_floor & ~is_reached)
    largest = [patch for patch in np.argsort(-sizes)[:_LISTED] if sizes[patch] * cell**2 >= 1]
    middles = (points[reach.middle(np.flatnonzero((walkable.patches == p) & ~is_reached))] for p in largest)
    facts = {
        "floor_area": round(float(is_floor.sum() * cell_area), 1),
        "covered_share": float(np.isfinite(gaps).sum() / is_floor.sum()),
        "reachable_share": float(is_reached.sum() / is_floor.sum()),
        "out_of_reach": [
            {
                "position": [round(float(x), 1) + 0.0 for x in view.shown(middle)],
                "area": round(sizes[patch] * cell_area, 1),
            }
            for patch, middle in zip(largest, middles, strict=True)
        ],
        "targets_out_of_reach": routes.missed,
        "floor_goes_on": bool((walkable.at_limit & is_reached).any()),
    }
    return facts | {"summary": _in_words(facts, len(routes.targets), view.area_unit)}


def _in_words(facts: dict[str, Any], targets: int, unit: str) -> str:
    floor = f"the {facts['floor_area']:,.0f} {unit} of floor"
    floor += " around the start, beyond which the level goes on" * facts["floor_goes_on"]
    words = f"The episodes covered {facts['covered_share']:.0%} of {floor}."
    if places := facts["out_of_reach"]:
        position = ", ".join(f"{x:g}" for x in places[0]["position"])
        share = max(1 - facts["reachable_share"], 0.01)
        largest = f"{places[0]['area']:,.0f} {unit} at ({position})"
        words += f" The pilot cannot reach {share:.0%} of it, of which the largest part is {largest}."
    if missed := facts["targets_out_of_reach"]:
        words += f" No episode could go to {len(missed)} of the {targets} targets: {some_of(missed)}."
    return words
