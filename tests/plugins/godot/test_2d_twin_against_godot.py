"""The same 2D pilots, given the same controls, in the twin and in each engine."""

from contextlib import closing

import numpy as np
import pytest

from anna.godot.bridge.pilots import launch_pilots
from anna.nav.episodes.body import PLATFORM, like_player, make_body
from anna.nav.pilot import GROUNDED, HAZARD, RAYS, UP, YAW
from anna.nav.settings import PilotSettings
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld
from tests.conftest import engine_path
from tests.godot.levels_2d import Sketch2D, vector

RIGHT = -np.pi / 2
TOLERANCE = 1.6  # pixels, at every tick. The pilot is 32 tall and 22.4 wide.
TICKS = 60
LANE = 1000

# name: (the ticks in which jump is held, where it must end). Each runs right at 240 px/s, from x = 0.
MOVES = {
    "into a wall": ((), (88.8, 0)),
    "up a step": ((), (226, -3)),
    "up a slope": ((), (226, -68.6)),
    "down a slope": ((), (226, 0)),
    "at a steep slope": ((), (88.8, 0)),
    "off an edge": ((), (226, 0)),
    "a full jump": (range(30, 52), (226, -81.8)),
    "a short jump": (range(30, 33), (226, 0)),
    "an air jump": (range(5, 60), (226, -171)),
    "under a ceiling": (range(10, 14), (226, 0)),
    "through a one-way ledge": (range(20), (226, -60)),
    "through a hazard": ((), (226, 0)),
    "on a conveyor": ((), (285, 0)),
}


@pytest.fixture(params=["godot3.2", "godot3", "godot4"])
def flat(request, tmp_path):
    return Sketch2D(tmp_path / "game", engine_path(request.param))


def both(flat, view, count, **settings):
    level = flat.bake(view=view)
    body = make_body(like_player(PilotSettings(**settings), {}, level.view), view=level.view)
    (real,) = launch_pilots(flat.launch(view=level.view), body, games=1, count=count, repeat=1, level=level)
    return level, closing(real), TwinPilots(DeviceWorld(level, body), body, count, 1)


def run(pilots, poses, controls):
    """`controls` is by tick and pilot."""
    pilots.place(np.arange(len(poses)), np.array(poses, np.float32))
    senses = []
    for each in controls:
        pilots.drive(np.array(each, np.float32), np.ones(len(poses), bool))
        senses.append(pilots.sense())
    return np.array(senses)


def test_scripted_moves_agree_from_the_side(flat):
    lanes = {name: LANE * number for number, name in enumerate(MOVES)}
    for number, (name, y) in enumerate(lanes.items()):
        belt = vector(60 * (name == "on a conveyor"), 0)
        flat.box(f"Floor{number}", -100, y, 400, y + 30, constant_linear_velocity=belt)
    flat.box("Wall", 100, -200, 102, 0)
    flat.box("Step", 100, lanes["up a step"] - 3, 400, lanes["up a step"])
    flat.polygon("Slope", (100, 0), (400, -150), (400, 0), at=(0, lanes["up a slope"]))
    flat.polygon("Descent", (-50, 0), (-50, -80), (50, -80), (140, 0), at=(0, lanes["down a slope"]))
    flat.polygon("Steep", (100, 0), (150, -150), (150, 0), at=(0, lanes["at a steep slope"]))
    flat.box("Ledge", -50, lanes["off an edge"] - 80, 61, lanes["off an edge"])
    flat.box("Ceiling", -50, lanes["under a ceiling"] - 80, 400, lanes["under a ceiling"] - 50)
    y = lanes["through a one-way ledge"]
    flat.box("OneWay", -50, y - 60, 400, y - 44, one_way=True)
    y = lanes["through a hazard"]
    flat.box("Spikes", 101, y - 10, 141, y, "Area2D", group="anna_hazard")
    settings = {"sprint_speed": 240, "acceleration": 1800, "air_jumps": 1, "jump_cut": 0.4}
    level, game, twin = both(flat, "side", len(MOVES), **settings)

    heights = {"down a slope": 80, "off an edge": 80}
    poses = [(0, (heights.get(name, 0) - y + 0.1) / 32, 0, RIGHT) for name, y in lanes.items()]
    controls = [[(7.5, 0, RIGHT, tick in held) for held, _ in MOVES.values()] for tick in range(TICKS)]
    with game as real:
        expected, got = run(real, poses, controls), run(twin, poses, controls)

    places = level.view.shown(expected[..., :3])
    gaps = np.linalg.norm(places - level.view.shown(got[..., :3]), axis=2).max(axis=0)
    most = TOLERANCE * (3 if flat.engine.numbers[:2] == (3, 2) else 1)  # which loses a little on a slope
    assert {name: gap for name, gap in zip(MOVES, gaps, strict=True) if gap > most} == {}
    ends = places[-1] - [(0, y) for y in lanes.values()]
    misses = np.linalg.norm(ends - [end for _, end in MOVES.values()], axis=1)
    assert {name: end for name, end, miss in zip(MOVES, ends, misses, strict=True) if miss > 2 * most} == {}
    assert expected[..., HAZARD].sum() > 12
    assert (expected[..., [GROUNDED, HAZARD]] != got[..., [GROUNDED, HAZARD]]).sum() <= 4
    assert (np.abs(expected[..., RAYS:] - got[..., RAYS:]) < 0.02).mean() > 0.97


def test_random_walks_agree_from_above(flat):
    flat.room(0, 0, 400, 300)
    flat.polygon("Diamond", (200, 100), (280, 140), (200, 180), (120, 140))
    flat.body("Pillar", flat.shape("CircleShape2D", radius=25), at=(330, 230))
    count, random = 40, np.random.default_rng(0)
    level, game, twin = both(flat, "top-down", count, radius=14, height=20, acceleration=2000)
    starts = np.column_stack((random.uniform(20, 380, count), random.choice((40, 280), count))) / 32
    poses = [(x, 0, z, 0) for x, z in starts]
    yaws = random.uniform(-9, 9, (3, count)).repeat(TICKS // 3, axis=0)
    controls = [[(8, 0, yaw, 0) for yaw in each] for each in yaws]
    with game as real:
        expected, got = run(real, poses, controls), run(twin, poses, controls)

    gaps = np.linalg.norm(level.view.shown(expected[..., :3] - got[..., :3]), axis=2).max(axis=0)
    assert (gaps < TOLERANCE).mean() >= 0.9  # a corner can be passed on either side
    assert np.abs(expected[..., YAW] - got[..., YAW]).max() < 1e-4
    assert (np.linalg.norm(np.diff(expected[15:20, :, :3], axis=0), axis=2) < 0.1).any(axis=0).sum() > 8
    assert (np.abs(expected[..., RAYS:] - got[..., RAYS:]) < 0.02).mean() > 0.95


@pytest.mark.parametrize("one_way", [False, True])
def test_platforms_carry_a_pilot_alike(flat, one_way):
    flat.box("Floor", -100, 200, 900, 230)
    flat.shuttle("Ferry", 0, 0, 100, 16, way=(200, 0), one_way=one_way)
    flat.shuttle("Lift", 500, 0, 600, 16, way=(0, -200), one_way=one_way)
    level, game, twin = both(flat, "side", 2)
    with game as real:
        for pilots in (real, twin):  # each has its own clock, so both are held to the platforms
            tops = pilots.place(np.arange(2), np.tile(np.float32([0, -6.2, 0, 1]), (2, 1)))[0, PLATFORM:]
            poses = np.column_stack((tops.reshape(2, 3) + UP / 2, (1, 1)))
            senses = run(pilots, poses, np.zeros((300, 2, 4)))[60:]
            offsets = np.stack([senses[:, n, :3] - senses[:, n, PLATFORM + 3 * n :][:, :3] for n in range(2)])
            assert (senses[..., GROUNDED] > 0).mean() > 0.97
            assert np.abs(level.view.shown(offsets))[..., 1].max() < 4
            assert np.ptp(level.view.shown(offsets)[..., 0], axis=1).max() < 4
            assert np.ptp(level.view.shown(senses[..., :3]), axis=0).max(axis=1) == pytest.approx(
                [200] * 2, abs=4
            )
