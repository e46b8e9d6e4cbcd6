"""The types of problem that a playtest reports, and helpers for grouping their positions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from anna.godot.tapes.tape import Tape
from anna.nav.levels.view import IN_3D, View

if TYPE_CHECKING:
    from anna.plugins.godot.playtest.replays import Replay

Blame = Literal["level", "agent", "none"]

# kind: (label to display, whose fault it is), most serious first
KINDS: dict[str, tuple[str, Blame]] = {
    "crash": ("crash", "level"),
    "freeze": ("freeze", "level"),
    "script_error": ("script error", "level"),
    "no_longer_reached": ("no longer reached", "level"),
    "no_path_to_goal": ("no path to goal", "level"),
    "no_path_from_spawn": ("no path from spawn", "level"),
    "fell_through": ("fell through", "level"),
    "out_of_bounds": ("out of bounds", "level"),
    "hole": ("hole", "level"),
    "fall": ("fall", "level"),
    "trap": ("trap", "level"),
    "no_path_to_area": ("no path to area", "level"),
    "not_reached": ("not reached", "agent"),
    "agent_failed": ("agent failed", "agent"),
    "stuck": ("stuck", "agent"),
    "open_edge": ("open edge", "none"),
    "hazard": ("hazard", "none"),
}


@dataclass(kw_only=True, eq=False)
class LevelFinding:
    kind: str
    position: np.ndarray  # world x, y, z in metres, also in 2D
    detail: str = ""
    name: str | None = None  # the node path of a marker or an objective, or the file and line of an error
    area: float | None = None  # in the view's `area_unit`
    length: float | None = None  # of an edge, in the view's `unit`
    episodes: int | None = None  # the number of episodes that failed here
    floor: int = 1  # from 1 for the lowest
    confirmed: bool | None = None  # whether Godot reproduced it; None if not tried
    cover: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)), repr=False)  # points covering it
    replay: "Replay | None" = field(default=None, repr=False)
    nodes: tuple[str, ...] = ()  # the paths of the nodes involved
    tape: Tape | None = field(default=None, repr=False)  # shows it, or else the closest approach
    tape_file: Path | None = None
    astray: np.ndarray | None = None  # where a baseline's tape left its course
    accepted: bool | None = None  # whether the baseline has it; None with no baseline

    @property
    def label(self) -> str:
        return KINDS[self.kind][0]

    @property
    def blame(self) -> Blame:
        return KINDS[self.kind][1]

    @property
    def is_fault(self) -> bool:
        return self.blame == "level" and self.confirmed is not False

    @property
    def is_pathless_marker(self) -> bool:
        """Such a fault also fails `--min-success`."""
        return self.kind in ("no_path_to_goal", "no_path_from_spawn")

    @property
    def evidence(self) -> str:
        """What it rests on after a playtest by the real player: a tape, a search in vain, or the geometry."""
        return "tape" if self.confirmed else "search" if self.nodes or self.tape else "geometry"

    @property
    def rank(self) -> tuple[int, float]:
        return list(KINDS).index(self.kind), -(self.area or self.length or self.episodes or 0)

    def to_json(self, view: View = IN_3D) -> dict[str, Any]:
        points = view.shown(np.vstack((self.cover, self.position)))
        return {
            "kind": self.kind,
            "blame": self.blame,
            "name": self.name,
            "position": rounded(points[-1]),
            "bounds": [rounded(points.min(axis=0)), rounded(points.max(axis=0))],
            "floor": self.floor,
            "area": self.area and round(self.area, 2),
            "length": self.length and round(self.length, 2),
            "episodes": self.episodes,
            "detail": self.detail,
            "confirmed": self.confirmed,
            "nodes": list(self.nodes),
            "tape": self.tape_file and str(self.tape_file),
            "astray": None if self.astray is None else rounded(view.shown(self.astray)),
            "accepted": self.accepted,
        }


def rounded(point: np.ndarray, digits: int = 2) -> list[float]:
    return [round(float(each), digits) + 0.0 for each in point]


def grouped(labels: np.ndarray) -> list[np.ndarray]:
    """Group the indices of `labels` by label, with one array for each distinct label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def clusters(points: np.ndarray, gap: float) -> list[np.ndarray]:
    """Cluster `points`, linking any two within `gap` of each other. Return each cluster's indices."""
    pairs = KDTree(points).query_pairs(gap, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(len(points),) * 2)
    return grouped(connected_components(links, directed=False)[1]) if len(points) else []


def densest(points: np.ndarray) -> np.ndarray:
    """The point that has the most other points within 1.5 m."""
    return points[KDTree(points).query_ball_point(points, 1.5, return_length=True).argmax()]
