"""Rays cast on a bake's triangles agree with the engine's own, on every kind of shape."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from anna.nav.level import Surface
from anna.nav.pilot import RAYS
from tests.conftest import engine_path
from tests.godot.levels import BODY, Sketch

SPACING = 20
REACH = 8
TILT = Rotation.from_euler("xyz", [20, 35, 10], degrees=True).as_matrix()
WEDGE = "PoolVector3Array( -1, -1, -1, 1, -1, -1, -1, -1, 1, 1, -1, 1, -1, 1, -1, 1, 1, -1 )"
ROOF = "PoolVector3Array( -2, 0, -2, 2, 0, -2, 0, 1, 2, 2, 0, -2, 2, -1, 2, 0, 1, 2 )"
PARENTS = {
    "Plain": np.eye(3),
    "Tilted": TILT * 1.3,
    "Mirrored": TILT @ np.diag([-1, 1, 1]),
    "Stretched": TILT @ np.diag([1.4, 0.8, 1.1]),
}
GRID = """
func _ready():
    var block = BoxShape.new()
    var library = MeshLibrary.new()
    library.create_item(0)
    library.set_item_shapes(0, [block, Transform(Basis().scaled(Vector3.ONE * 0.6), Vector3(0.3, 0.2, 0))])
    mesh_library = library
    for turn in 8:
        var x = turn % 2 - 1
        var y = turn / 2 % 2 - 1
        var z = turn / 4 - 1
        set_cell_item(x, y, z, 0, turn * 3)
"""
TERRAIN = """
func _ready():
    shape = HeightMapShape.new()
    shape.map_width = 6
    shape.map_depth = 5
    var heights = []
    for index in 30:
        heights.append(0.3 + 0.5 * sin(index * index))
    shape.map_data = PoolRealArray(heights)
"""


def add_exhibits(sketch, parent):
    """One of each kind of collider, in a row. Returns the centre of each, by name."""
    shapes = {
        "Box": sketch.shape("BoxShape", extents="Vector3( 1.5, 0.7, 1 )"),
        "Sphere": sketch.shape("SphereShape", radius=1.3),
        "Capsule": sketch.shape("CapsuleShape", radius=0.8, height=2.6),
        "Cylinder": sketch.shape("CylinderShape", radius=1.1, height=2.0),
        "Convex": sketch.shape("ConvexPolygonShape", points=WEDGE),
        "Concave": sketch.shape("ConcavePolygonShape", data=ROOF),
        "Backed": sketch.shape("ConcavePolygonShape", data=ROOF, backface_collision="true"),
    }
    names = [*shapes, "Turned", "Terrain", "Carved", "Grid"]
    centres = {
        name: np.array([SPACING * index, 0, SPACING * list(PARENTS).index(parent)])
        for index, name in enumerate(names)
    }
    for name, centre in centres.items():
        sketch.node(parent + name, at=centre, basis=PARENTS[parent])
    for name, shape in shapes.items():
        sketch.body(f"{parent}{name}/Body", shape)
    sketch.node(f"{parent}Turned/Body", "StaticBody")
    sketch.node(
        f"{parent}Turned/Body/Shape", "CollisionShape", at=(0.3, 0.2, 0), basis=TILT.T, shape=shapes["Box"]
    )
    sketch.node(f"{parent}Terrain/Body", "StaticBody")
    sketch.node(f"{parent}Terrain/Body/Ground", "CollisionShape", code=TERRAIN)
    sketch.node(f"{parent}Carved/Block", "CSGBox", width=2.5, height=2, depth=2, use_collision="true")
    sketch.node(f"{parent}Carved/Block/Hole", "CSGSphere", at=(1, 1, 0), radius=1.0, operation=2)
    sketch.node(f"{parent}Grid/Cells", "GridMap", code=GRID, cell_size="Vector3( 1.5, 1.5, 1.5 )")
    return {parent + name: centre for name, centre in centres.items()}


def cast(level, origins, reaches):
    """Möller and Trumbore's test of every ray against the nearby triangles: the distance to the first."""
    near = np.linalg.norm(level.triangles[:, 0] - origins.mean(axis=0), axis=1) < SPACING / 2
    corner, second, third = level.triangles[near].astype(float).transpose(1, 0, 2)
    normals = np.cross(second - corner, third - corner)
    facing = -reaches @ normals.T
    offsets = origins[:, None] - corner
    swept = np.cross(offsets, reaches[:, None])
    with np.errstate(all="ignore"):
        u = (swept * (third - corner)).sum(-1) / facing
        v = -(swept * (second - corner)).sum(-1) / facing
        share = (offsets * normals).sum(-1) / facing
    seen = (facing > 0) | (level.surfaces[near] & Surface.TWO_SIDED > 0)
    hit = seen & (u >= 0) & (v >= 0) & (u + v <= 1) & (share >= 0)
    return np.where(hit, share, 1).min(axis=1, initial=1) * REACH


def agreement(sketch):
    """By exhibit: the share of rays, aimed at it from all round, on which bake and engine agree to 2 cm."""
    centres = {}
    for parent in PARENTS:
        centres |= add_exhibits(sketch, parent)
    level = sketch.bake()
    assert [reason for reason in level.unfaithful if "scaled unevenly" not in reason] == []
    random = np.random.default_rng(0)
    reaches = Rotation.random(120, random_state=0).apply([0, 0, REACH])
    body = replace(BODY, rays=tuple((0.0, *reach) for reach in reaches.tolist()))
    rows = np.arange(len(reaches))
    shares = {}
    with sketch.pilots(count=len(rows), body=body) as pilots:
        for name, centre in centres.items():
            origins = centre - reaches * 0.6 + random.uniform(-0.8, 0.8, reaches.shape)
            engine = pilots.place(rows, np.c_[origins, np.zeros(len(rows))])[rows, RAYS + rows] * REACH
            assert np.mean(engine < REACH) > 0.1, name
            shares[name] = np.mean(np.abs(engine - cast(level, origins, reaches)) < 0.02)
    return shares


@pytest.mark.parametrize(
    ("engine", "physics"),
    [
        ("godot3.2", "Bullet"),
        ("godot3", "Bullet"),
        ("godot3", "GodotPhysics"),
        ("godot4", "Jolt Physics"),
        ("godot4", "GodotPhysics3D"),
    ],
)
def test_rays_agree_with_the_engine(tmp_path, engine, physics):
    shares = agreement(Sketch(tmp_path / "project", engine_path(engine), physics))
    if physics == "Bullet":
        del shares["StretchedConvex"]  # Bullet's own answers for it are not those of any solid
    assert {name: share for name, share in shares.items() if share < 0.9} == {}
    assert np.mean(list(shares.values())) >= 0.99
