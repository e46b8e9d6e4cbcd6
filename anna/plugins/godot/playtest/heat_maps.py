"""A picture of each floor: the findings, where agents went, and where they got stuck or fell."""

from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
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

_FINDINGS, _TRAFFIC, _TROUBLE = range(3)
_NO_PATH, _DROP, _AGENT = "#7b3fb5", "#d62828", "#1668b8"
_COLOURS = {
    "hole": _DROP,
    "fall": _DROP,
    "trap": "#e07b00",
    "agent_failed": _AGENT,
    "stuck": "#0b8a7d",
    "open_edge": "#8d99ae",
    "hazard": "#9c6644",
}
_BLUES = LinearSegmentedColormap.from_list("traffic", ["#cfe3f5", "#4f9bd9", "#08306b"])
_REDS = LinearSegmentedColormap.from_list("trouble", ["#fdd26e", "#f0642f", "#8c0a1e"])
_MOST_NUMBERS = 40  # more numbered labels would hide the level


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
        own = [finding for finding in found.findings if finding.kind == kind]
        cover = np.vstack([np.zeros((0, 3)), *(finding.cover for finding in own)])
        cover = cover[floors.number(cover) == floor]
        colour = _COLOURS.get(kind, _NO_PATH)
        if len(cover) or any(finding.floor == floor + 1 for finding in own):
            plans.paint(_FINDINGS, cover, np.ones(len(cover)), cmap=ListedColormap([colour]))
            keys[KINDS[kind][0] if kind in _COLOURS else "no path found"] = Patch(color=colour)
    for name, markers, shape in (("spawn", level.spawns, "^"), ("goal", level.targets, "*")):
        if len(own_markers := markers[floors.number(markers) == floor]):
            style = {"marker": shape, "markersize": 12, "color": "#2b9348", "mec": "white", "linestyle": ""}
            keys[name] = panel.add_line(Line2D(*plans.plan(own_markers).T, **style))  # type: ignore[arg-type]

    taken: list[np.ndarray] = []
    for number, finding in enumerate(found.findings[:_MOST_NUMBERS], 1):
        if finding.floor == floor + 1:
            place = plans.plan(finding.position)
            crowd = sum(np.linalg.norm(place - other) < 0.08 * np.ptp(panel.get_xlim()) for other in taken)
            taken.append(place)
            _pin(plans, place, number, _COLOURS.get(finding.kind, _NO_PATH), crowd)
    panel.set_title("findings")
    if keys:
        plans.figure.legend(keys.values(), keys.keys(), loc="outside lower left", ncols=10, frameon=False)


def _pin(plans: Plans, place: np.ndarray, number: int, colour: str, crowd: int) -> None:
    """Label a place with a number, offset towards the panel's middle and away from earlier labels."""
    panel = plans.panels[_FINDINGS]
    angle = np.arctan2(place[1] - np.mean(panel.get_ylim()), np.mean(panel.get_xlim()) - place[0]) + crowd
    panel.annotate(
        str(number),
        (place[0], place[1]),
        (30 * np.cos(angle), 30 * np.sin(angle)),
        textcoords="offset points",
        ha="center",
        va="center",
        color="white",
        weight="bold",
        bbox={"boxstyle": "circle", "facecolor": colour, "edgecolor": "white"},
        arrowprops={"arrowstyle": "-", "color": "black"},
    )
