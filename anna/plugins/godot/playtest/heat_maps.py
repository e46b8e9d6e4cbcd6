"""A picture of each floor: the findings, where agents went, and where they got stuck or fell."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from scipy.spatial import KDTree

from anna.nav.pictures.floors import FloorPlans
from anna.nav.pictures.plans import Plans
from anna.nav.pictures.upright import UprightPlans
from anna.plugins.godot.playtest.examine import Examination
from anna.plugins.godot.playtest.findings import KINDS
from anna.plugins.godot.playtest.folder import heat_map_path
from anna.plugins.godot.playtest.play import FELL, HURT
from anna.plugins.godot.playtest.report.lines import edge_lines, is_edge
from anna.plugins.godot.playtest.report.pins import spread

_FINDINGS, _TRAFFIC, _TROUBLE = range(3)
_NO_PATH, _DROP, _AGENT = "#7b3fb5", "#d62828", "#1668b8"
_COLOURS = {
    **dict.fromkeys(("crash", "freeze", "script_error"), "#c2187a"),
    "no_longer_reached": "#4a1d7a",
    **dict.fromkeys(("fell_through", "out_of_bounds", "hole", "fall"), _DROP),
    "trap": "#e07b00",
    "not_reached": _AGENT,
    "agent_failed": _AGENT,
    "stuck": "#0b8a7d",
    "open_edge": "#8d99ae",
    "hazard": "#9c6644",
}
_BLUES = LinearSegmentedColormap.from_list("traffic", ["#cfe3f5", "#4f9bd9", "#08306b"])
_REDS = LinearSegmentedColormap.from_list("trouble", ["#fdd26e", "#f0642f", "#8c0a1e"])
_MOST_NUMBERS = 40  # more numbered labels would hide the level
_PIN_WIDTH = 28.0  # pixels


def draw_floors(title: str, found: Examination, folder: Path) -> list[Path]:
    played, points = found.all_played, found.reach.grid.points
    traffic = played.traffic(len(points))
    stuck = found.played.stuck[~np.isnan(found.played.stuck[:, 0])]
    trouble = np.vstack((stuck, played.footings[np.isin(played.outcomes, (FELL, HURT))]))
    paths = []
    for floor in range(len(found.floors)):
        level, floors = found.rules.level, found.floors
        plans = (
            UprightPlans(title, floors, level, found.rules.body, count=3)
            if level.view.is_2d
            else FloorPlans(f"{title}: {floors.name(floor)}", floors, [floor] * 3, shade_heights=False)
        )
        nodes = found.floors.nodes_of(floor)
        _draw_findings(plans, floor, found)
        _draw_heat(plans, _TRAFFIC, nodes, traffic[nodes], "where agents went", _BLUES)
        near = KDTree(trouble).query_ball_point(points[nodes], 1.0, return_length=True)
        _draw_heat(plans, _TROUBLE, nodes, near, "where they got stuck, fell or met a hazard", _REDS)
        _make_room(plans, floor, found)
        _pin_findings(plans, floor, found)
        paths.append(heat_map_path(folder, floor))
        plans.save(paths[-1])
    return paths


def _draw_heat(
    plans: Plans, panel: int, nodes: np.ndarray, counts: np.ndarray, title: str, colours: object
) -> None:
    norm = LogNorm(1, max(10, counts.max(initial=0)))
    image = plans.paint(
        panel, plans.floors.grid.points[nodes[counts > 0]], counts[counts > 0], cmap=colours, norm=norm
    )
    bar = plans.figure.colorbar(image, shrink=0.6, label="episodes", ticks=LogLocator(subs=(1, 3)))
    bar.ax.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    plans.panels[panel].set_title(title)


def _draw_findings(plans: Plans, floor: int, found: Examination) -> None:
    panel, floors, level = plans.panels[_FINDINGS], found.floors, found.rules.level
    keys: dict[str, Artist] = {}
    for kind in KINDS:
        colour, label = _COLOURS.get(kind, _NO_PATH), KINDS[kind][0] if kind in _COLOURS else "no path found"
        painted = [np.zeros((0, 3))]
        for finding in (each for each in found.findings if each.kind == kind):
            cover = finding.cover[floors.number(finding.cover) == floor]
            if len(cover) and is_edge(finding):
                lines = [plans.plan(line) for line in edge_lines(cover, floors.grid.cell)]
                panel.add_artist(LineCollection(lines, colors=colour, linewidths=2.5, capstyle="round"))
                keys.setdefault(label, Line2D([], [], color=colour, linewidth=2.5))
            elif len(cover) or floors.number(finding.position) == floor:
                keys[label] = Patch(color=colour)
                if finding.area:
                    painted.append(cover)
                else:  # places where someone stood, which do not fill the grid
                    panel.add_line(Line2D(*plans.plan(cover).T, color=colour, marker="o", ms=4, ls=""))
        if len(cells := np.vstack(painted)):
            plans.paint(_FINDINGS, cells, np.ones(len(cells)), cmap=ListedColormap([colour]))
    for name, markers, shape in (("spawn", level.spawns, "^"), ("goal", level.targets, "*")):
        if len(own_markers := markers[floors.number(markers) == floor]):
            style = {"marker": shape, "markersize": 12, "color": "#2b9348", "mec": "white", "linestyle": ""}
            keys[name] = panel.add_line(Line2D(*plans.plan(own_markers).T, **style))  # type: ignore[arg-type]
    panel.set_title("findings")
    if keys:
        plans.figure.legend(keys.values(), keys.keys(), loc="outside lower left", ncols=8, frameon=False)


def _make_room(plans: Plans, floor: int, found: Examination) -> None:
    """Widen the panels for findings beside the floor, such as a coin out of reach, unless they are far."""
    points = np.array([each.position for each in found.findings]).reshape(-1, 3)
    places = plans.plan(points[found.floors.number(points) == floor])
    low, high = np.sort(plans.panels[_FINDINGS].viewLim.get_points(), axis=0)
    side = (high - low).max()
    near = places[((places > low - side) & (places < high + side)).all(axis=1)]
    corners = np.vstack((low, high, near - 0.02 * side, near + 0.02 * side))
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    for panel in plans.panels:
        panel.set(xlim=(left, right), ylim=(bottom, top))


def _pin_findings(plans: Plans, floor: int, found: Examination) -> None:
    """Number the findings, clear of each other and of the spawns and goals. Nothing may be added after."""
    panel, floors, level = plans.panels[_FINDINGS], found.floors, found.rules.level
    numbered = enumerate(found.findings[:_MOST_NUMBERS], 1)
    if not (own := {n: each for n, each in numbered if floors.number(each.position) == floor}):
        return
    plans.figure.draw_without_rendering()  # the panel's size in pixels is known only once it is laid out
    plans.figure.set_layout_engine("none")
    markers = np.vstack((level.spawns, level.targets))
    markers = markers[floors.number(markers) == floor]
    points = plans.plan(np.vstack((markers, *(each.position for each in own.values()))))
    corner, size = np.array((panel.bbox.x0, panel.bbox.y1)), np.array(panel.bbox.size)
    places = np.clip((panel.transData.transform(points) - corner) * (1, -1), 0, size)
    spots = spread(places, size, np.full(len(places), _PIN_WIDTH), np.arange(len(places)) >= len(markers))
    shares = np.stack((places, spots), axis=1)[len(markers) :] / size * (1, -1) + (0, 1)
    for (number, finding), (place, spot) in zip(own.items(), shares, strict=True):
        if np.isfinite(spot).all():
            line, colour = np.transpose((place, spot)), _COLOURS.get(finding.kind, _NO_PATH)
            style: dict[str, Any] = {"transform": panel.transAxes, "marker": "o", "mec": "white"}
            panel.add_artist(Line2D(*line, color="black", linewidth=1, ms=5, zorder=4, **style))
            panel.add_artist(Line2D(*line[:, 1:], color=colour, ms=19, zorder=5, **style))
            words: dict[str, Any] = {"ha": "center", "va": "center_baseline", "weight": "bold"}
            panel.annotate(str(number), spot, xycoords="axes fraction", color="white", zorder=6, **words)
