"""Rays through the twin's boxes against Warp's own, which descend a tree."""

from dataclasses import replace

import numpy as np
import pytest
import warp as wp

from anna.nav.episodes.body import make_body
from anna.nav.level import Level, Surface
from anna.nav.settings import PilotSettings
from anna.nav.twin.kernels.motion import World
from anna.nav.twin.kernels.queries import cast
from anna.nav.twin.kernels.sight import Boxes, free_share
from anna.nav.twin.voxels import Voxels
from anna.nav.twin.world import DeviceWorld
from anna.plugins.godot.pilot.source import LEVELS

RAYS = 40_000


@wp.kernel(enable_backward=False)
def both_ways(
    world: World, starts: wp.array[wp.vec3], spans: wp.array[wp.vec3], boxes: Boxes, hits: wp.array[wp.vec2]
):
    i = wp.tid()
    reach = wp.length(spans[i])
    own = reach * (1.0 - free_share(world.solids, boxes, starts[i], spans[i]))
    hits[i] = wp.vec2(own, cast(world.solids, starts[i], spans[i] / reach, reach).depth)


def scattered(random):
    """Large and small triangles at all angles, far from the origin, with a crowd of them in one place."""
    centres = np.vstack((random.uniform(-20, 20, (600, 1, 3)), random.uniform(-1, 1, (600, 1, 3))))
    sizes = np.r_[random.uniform(0.2, 8, 600), np.full(600, 0.2)][:, None, None]
    return Level(
        triangles=(300 + centres + sizes * random.uniform(-1, 1, (1200, 3, 3))).astype(np.float32),
        layers=np.ones(1200, np.uint32),
        surfaces=random.choice([0, Surface.TWO_SIDED], 1200).astype(np.uint8),
    )


def maze(_):
    """Its outer walls lie in the last boxes that hold anything."""
    return Level.load(LEVELS / "maze.npz")


def too_wide_for_boxes(random):
    level = scattered(random)
    level.triangles[0] *= 1000
    assert Voxels.of(level.triangles) is None
    return replace(level, triangles=np.roll(level.triangles, -1, axis=0))


@pytest.mark.parametrize("make_level", [scattered, maze, too_wide_for_boxes])
def test_they_hit_the_same_faces(make_level):
    random = np.random.default_rng(0)
    level = make_level(random)
    corners = level.triangles[:-1].reshape(-1, 3)
    starts = random.uniform(corners.min(axis=0) - 3, corners.max(axis=0) + 6, (RAYS, 3))
    spans = random.normal(0, 9, (RAYS, 3))
    spans[::2, 1] = 0
    spans[1::4, ::2] = 0
    world = DeviceWorld(level, make_body(PilotSettings()))
    hits = wp.zeros(RAYS, wp.vec2, "cpu")
    world.run(both_ways, world.array(starts, wp.vec3), world.array(spans, wp.vec3), world.data.boxes, hits)

    own, tree = hits.numpy().T
    differ = np.abs(own - tree) > 2e-3
    assert (tree > 0).mean() > 0.05
    # From inside a wall, the tree may skip the floor along with the foot of the wall.
    assert differ[(spans[:, 1] == 0) | (own < tree)].mean() < 1e-4
    assert differ.mean() < 1e-2


def test_a_slope_is_kept_only_in_the_boxes_that_it_crosses():
    voxels = Voxels.of(np.array([[[0, 0, 0], [0, 0, 20], [20, 20, 0]]], np.float32))
    places = np.column_stack(np.unravel_index(np.flatnonzero(np.diff(voxels.first)), tuple(voxels.shape)))
    x, y, _ = (voxels.origin + (places + 0.5) * voxels.size).T
    assert 0 < np.abs(x - y).max() <= (voxels.size[0] + voxels.size[1]) / 2 + 0.01
