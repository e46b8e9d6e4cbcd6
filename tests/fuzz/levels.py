"""Targets for a level's stored geometry and graphs. Each spoils a sound file, and uses what is read."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from anna.nav.level import Level
from anna.nav.levels.outlines import edges_of, with_ground
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.triggers import triggers_of
from anna.nav.paths.grid import Grid
from anna.nav.paths.moves import graph_of, led_to
from anna.nav.paths.surface import UNREADABLE, WAYPOINT, Walkable
from anna.nav.paths.targets import Target
from anna.nav.planning.directions import Directions
from anna.nav.planning.roadmap import Roadmap
from anna.nav.twin.cells import Cells
from tests.fuzz.mutations import spoilt_npz
from tests.samples.test_samples import SAMPLES


def _spoilt_level(rng, sample):
    level = Level.load(spoilt_npz(rng, sample))
    assert np.isfinite(level.triangles[level.stops(1)] @ np.ones(3)).all() and level.digest()
    assert (level.surfaces & 1).shape == level.layers.shape and level.spawns.shape[1:] == (3,)
    assert np.isfinite([*level.spawns, *level.targets]).all()
    assert (
        1 / level.tick_rate > 0 and ", ".join([level.engine, *level.removed, *level.unfaithful]) is not None
    )
    assert not level.player or np.isfinite([*level.player.feet, level.player.radius]).all()
    for platform in platforms_of(level):
        assert len(platform.path) and platform.radius >= 0
    triggers_of(level)
    return level


def bakes(rng):
    _spoilt_level(rng, SAMPLES.with_name(rng.choice(["v1", "v2"])) / "bake.npz")


def bakes_2d(rng):
    level = with_ground(_spoilt_level(rng, SAMPLES.with_name("v2") / "bake_2d.npz"))
    solid = level.scenery(1)
    edges, _ = edges_of(level.triangles[solid], level.surfaces[solid], level.view)
    assert len(Cells.of(edges).first) and level.view.place(np.ones(3))


@cache
def _corridor():
    """The graphs of four places in a row. A survey would need Warp, and cached graphs have no samples."""
    nodes, ones = np.arange(4, dtype="i4"), np.ones(4, "f4")
    grid = Grid(np.zeros(2, "f4"), 1.0, (6, 3), np.float32([(x, 0, 1) for x in nodes + 1]), 3 * nodes + 4)
    edges = np.int32([(0, 1), (1, 2), (2, 3), (3, 0)])
    graphs = dict.fromkeys(("moves", "paths", "walks"), graph_of([(*edges.T, ones)], 4))
    flags = dict.fromkeys(("roomy", "at_limit"), ones > 0)
    walkable = Walkable(grid=grid, waypoints=np.zeros(0, WAYPOINT), patches=0 * nodes, **graphs, **flags)
    numbers = dict.fromkeys(("arrivals", "platforms", "triggers"), 0 * nodes)
    measures = dict.fromkeys(("weights", "rooms", "floor_rooms"), ones)
    roadmap = Roadmap(points=grid.points, edges=edges, grid=grid, places=nodes, **numbers, **measures)
    walkable.save(Path("sound/surface.npz"))
    roadmap.save(Path("sound/roadmap.npz"))
    _use_graphs(Walkable.load(Path("sound/surface.npz")), Roadmap.load(Path("sound/roadmap.npz"), walkable))
    return walkable


def _use_graphs(walkable, roadmap):
    """The searches and the kernels are compiled code, which trusts every index."""
    nodes = walkable.grid.nearest(np.float32([(1, 0, 1)]), 1e9).clip(0)
    for graph in (walkable.moves, walkable.paths, walkable.walks):
        assert led_to(graph, nodes).shape == walkable.roomy[walkable.patches >= 0].shape
    directions = Directions(roadmap, [Target("", walkable.points[nodes[0]], nodes)])
    assert not np.isnan(directions.costs).any() and roadmap.floor_rooms.shape == walkable.at_limit.shape
    assert directions.nexts[0, roadmap.places].shape == (len(walkable.points),)


def graphs(rng):
    walkable, roadmap = _corridor(), None
    with suppress(*UNREADABLE):  # anna then makes it again
        if rng.random() < 0.6:
            walkable = Walkable.load(spoilt_npz(rng, Path("sound/surface.npz")))
            roadmap = Roadmap.load(Path("sound/roadmap.npz"), walkable)
        else:
            roadmap = Roadmap.load(spoilt_npz(rng, Path("sound/roadmap.npz")), walkable)
    if roadmap:
        _use_graphs(walkable, roadmap)
