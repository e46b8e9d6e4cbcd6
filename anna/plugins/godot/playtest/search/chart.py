"""What the level's geometry proposes to the search: routes to the objectives, and the pilot as an escort."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from anna import FeedForward
from anna.godot.project import Project
from anna.nav.episodes.controls import action_space
from anna.nav.episodes.layout import ROUTE, ROUTE_2D, observation_space
from anna.nav.paths.moves import graph_of
from anna.nav.pilot import X, Z
from anna.nav.planning.directions import Directions, last_points
from anna.nav.planning.roadmap import Arrival
from anna.nav.settings import PilotSettings
from anna.nav.task import Rules
from anna.plugins.godot.export.folder import marked
from anna.plugins.godot.export.model_script import PackedModel
from anna.plugins.godot.export.navigators import body_constants, route_scripts
from anna.plugins.godot.export.nodes import NAVIGATOR, sources_of
from anna.plugins.godot.playtest.paths import unreached_goals
from anna.plugins.godot.playtest.search.outcome import Objective

ESCORT = Path(__file__).with_name("escort.gd")


class Chart:
    """`toured` are the rules of the pilot's tour, and `about` is what its scene tells a model."""

    def __init__(
        self, toured: Rules, about: Mapping[str, Any], beat: int, objectives: Sequence[Objective]
    ) -> None:
        points = np.array([each.position for each in objectives], np.float32).reshape(-1, 3)
        level = replace(
            toured.level,
            spawns=toured.level.spawns[:0],  # the player starts where the level puts it
            targets=points,
            marker_names=tuple(each.name for each in objectives),
        )
        self._pilot = PilotSettings.model_validate({**about["pilot"], "controls": "discrete"})
        self._layout = ROUTE_2D if level.view.is_2d else ROUTE
        self._about = {**about, "pilot": self._pilot.model_dump(), "layout": asdict(self._layout)}
        self.rules = rules = toured.aimed_at(level, beat)
        self._beat, roadmap, reach = beat, rules.roadmap, rules.routes.reach
        from anna.nav.twin.probes import Probes  # late: a baseline's check needs no Warp

        self.obstacles = {f.name: f.detail for f in unreached_goals(rules, reach, Probes(level, rules.body))}
        is_cut_short = (reach.reached & rules.routes.walkable.at_limit).any()
        low, high = reach.grid.points[:, [X, Z]].min(axis=0), reach.grid.points[:, [X, Z]].max(axis=0)
        for each in objectives:
            is_beyond = ((each.position[[X, Z]] < low - 1) | (each.position[[X, Z]] > high + 1)).any()
            each.path_found = None if is_cut_short and is_beyond else each.name not in self.obstacles

        routed = [each for each in rules.routes.targets if len(each.nodes)]
        costs = Directions(roadmap, routed).costs if routed else ()
        self._costs = {each.name: row for each, row in zip(routed, costs, strict=True)}
        lasts = {each.name: last_points(roadmap, each) for each in routed}
        self._last_places = {name: own[self._costs[name][own].argmin()] for name, own in lasts.items()}
        self._floor = KDTree(roadmap.grid.points)
        backwards = graph_of([(roadmap.edges[:, 1], roadmap.edges[:, 0], roadmap.costs)], len(roadmap.points))
        self._way_home = dijkstra(backwards, indices=roadmap.places[reach.starts], min_only=True)
        hubs = np.unique(roadmap.places[np.flatnonzero(reach.reached)])
        self.places = roadmap.points[hubs[roadmap.arrivals[hubs] == Arrival.WALK]]  # that a path leads to

    def cost(self, name: str, feet: np.ndarray) -> np.ndarray:
        """The metres of the route from each of the `feet` to an objective, or infinity."""
        return self._costs[name][self._places_of(feet)] if name in self._costs else np.full(len(feet), np.inf)

    def onward(self, names: Sequence[str]) -> dict[str, int]:
        """For each of these objectives, to how many of them a route leads from there."""
        routed = [name for name in names if name in self._costs]
        places = [self._last_places[name] for name in routed]
        counts = sum((np.isfinite(self._costs[name][places]) for name in routed), np.zeros(len(routed), int))
        return dict(zip(routed, counts.tolist(), strict=True))

    def leads_home(self, feet: np.ndarray) -> np.ndarray:
        gaps = self._floor.query(feet)[0]
        return np.isfinite(self._way_home[self._places_of(feet)]) & (gaps < self.rules.body.height / 2)

    def write_escort(self, folder: Path, network: FeedForward, project: Project) -> Path:
        """Write escort.gd and the navigator's scripts that it needs, and return its path."""
        rules, major = self.rules, project.major
        node = NAVIGATOR.in_2d if rules.level.view.is_2d else NAVIGATOR
        assert node
        texts = {
            **sources_of(node, major),
            **route_scripts(rules, major),
            ESCORT.name: ESCORT.read_text("utf-8"),
        }
        constants = body_constants(self._about, rules.level.tick_rate)
        model = PackedModel(network, observation_space(self._layout), action_space(self._pilot))
        texts["model.gd"] = model.script({"ACTION_REPEAT": self._beat, "SAMPLE": True, **constants})
        for name, text in texts.items():
            (folder / name).write_bytes(marked(text, major, project))
        return folder / ESCORT.name

    def _places_of(self, feet: np.ndarray) -> np.ndarray:
        return self.rules.roadmap.places[self._floor.query(feet)[1]]
