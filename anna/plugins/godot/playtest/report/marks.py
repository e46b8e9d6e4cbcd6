"""The upper layers of the map: the markers, the extent of each finding, and the routes of the tapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import numpy as np

from anna.plugins.godot.playtest.report import shapes
from anna.plugins.godot.playtest.report.entries import Entry
from anna.plugins.godot.playtest.report.frame import Frame
from anna.plugins.godot.playtest.report.lines import edge_lines, is_edge, route_lines
from anna.plugins.godot.playtest.report.pins import spread

SCALES = (0.25, 0.33, 0.45, 0.6, 0.75, 0.9, 1.1, 1.5, 2.2, 4.0)  # pixels to a unit of the map
USUAL_SCALE = 0.75  # for a browser that runs no scripts

# In pixels, as map.html draws them: a marker is the same size however large the map is shown.
_WIDTHS = {"start": 19.0, "reached": 13.0, "missed": 19.0, "hazard": 16.0, "finding": 20.0}


@dataclass(frozen=True)
class Marker:
    symbol: str  # "start", "reached", "missed", "hazard" or "finding"
    position: np.ndarray
    label: str
    entry: Entry | None = None


def placed(frame: Frame, markers: Sequence[Marker]) -> list[dict[str, Any]]:
    """Each marker with its place, and for each of `SCALES` where it stands, or None if there is no room."""
    positions = np.nan_to_num(np.array([each.position for each in markers]).reshape(-1, 3))
    places = np.clip(frame.plot(positions), 0, frame.size)
    lifted = np.array([each.symbol == "finding" for each in markers], bool)
    widths, layouts = np.array([_WIDTHS[each.symbol] for each in markers]), []
    for scale in SCALES:
        spots = spread(places * scale, frame.size * scale, widths, lifted)
        if np.isnan(spots[lifted]).any():  # the objectives have left a finding no room
            order = np.argsort(~lifted, kind="stable")
            spots[order] = spread(places[order] * scale, frame.size * scale, widths[order], lifted[order])
        layouts.append((spots / scale).round(1).tolist())
    return [
        {
            **vars(marker),
            "place": places[n].round(1).tolist(),
            "height": round(float(positions[n, 1]), 1),
            "spots": [None if np.isnan(layout[n][0]) else layout[n] for layout in layouts],
        }
        for n, marker in enumerate(markers)
    ]


def extent(frame: Frame, entry: Entry, cell: float) -> tuple[str, str]:
    """How a finding's cover is drawn, as "edge", "area" or "spots", and its path."""
    finding = entry.finding
    if not finding or not len(finding.cover):
        return "", ""
    if is_edge(finding):
        return "edge", shapes.lines(frame, edge_lines(finding.cover, cell))
    if finding.area and not frame.view.is_side:
        return "area", shapes.cells(frame, finding.cover, cell)
    return "spots", shapes.dots(frame, finding.cover)


def courses(frame: Frame, entries: Sequence[Entry], start: np.ndarray) -> dict[str, dict[str, Any]]:
    """By entry, what the map shows once it is chosen.

    Most tapes begin as a longer one does, so a route is so many characters of another, and then its own.
    """
    routes = {each.id: shapes.lines(frame, route_lines(each.tape, start)) for each in entries if each.tape}
    shown: dict[str, dict[str, Any]] = {
        each.id: {
            name: frame.plot(point).round(1).tolist()
            for name, point in (("at", each.position), ("closest", each.closest_at), ("astray", each.astray))
            if point is not None and np.isfinite(point).all()
        }
        for each in entries
    }
    before = ""
    for name in sorted(routes, key=routes.__getitem__):
        shared = len(commonprefix([routes.get(before, ""), routes[name]]))  # noqa: RUF071 (no file paths)
        shown[name]["route"], before = [before if shared else "", shared, routes[name][shared:]], name
    return shown
