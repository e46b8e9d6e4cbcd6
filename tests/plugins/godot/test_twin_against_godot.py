"""The same pilots, given the same controls, in the twin and in each engine."""

from contextlib import closing

import numpy as np
import pytest

from anna.godot.baking.bake import bake
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import launch_pilots
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.nav.episodes.body import make_body
from anna.nav.pilot import HAZARD, RAYS, X, Y, Z
from anna.nav.settings import PilotSettings
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld
from anna.plugins.godot.pilot.source import PROJECT_FILES, LevelSource
from benchmarks.level_writer import LevelWriter
from tests.godot.levels import place, play
from tests.nav.levels import drawn, rules_for

BODY = make_body(PilotSettings())
TOLERANCE = 0.05  # metres, at every tick of a move
TICKS = 100

# name: (controls, the tick of a jump, where it must end as height and distance gone)
MOVES = {
    "into a wall": ((5, 0, 0, 0), None, (0, 4.35)),
    "along a wall": ((5, 2, 0, 0), None, (0, 4.35)),
    "at a thin wall": ((9, 0, 0, 0), None, (0, 4.59)),
    "up a ramp": ((5, 0, 0, 0), None, (2.375, 8.33)),
    "at a steep slope": ((5, 0, 0, 0), None, (0, 3.0)),
    "up stairs": ((5, 0, 0, 0), None, (1.0, 8.33)),
    "over a hurdle": ((9, 0, 0, 0), 12, (0, 15)),
    "into a hurdle": ((9, 0, 0, 0), None, (0, 4.35)),
    "off an edge": ((5, 0, 0, 0), None, (0, 8.33)),
    "under a ceiling": ((5, 0, 0, 0), 30, (0, 8.33)),
    "through a hazard": ((5, 0, 0, 0), None, (0, 8.33)),
}
LANES = {name: 12.0 * number for number, name in enumerate(MOVES)}


def obstacle_course():
    level = LevelWriter("Course")
    level.box("Floor", (60, -0.5, -5), (140, 1, 30))
    for name in ("into a wall", "along a wall"):
        level.box("Wall", (LANES[name], 2, -5), (10, 4, 0.5))
    level.box("Thin", (LANES["at a thin wall"], 2, -5), (8, 4, 0.02))
    level.ramp((LANES["up a ramp"], 0, -2), (LANES["up a ramp"], 3, -10), 4)
    level.ramp((LANES["at a steep slope"], 0, -3), (LANES["at a steep slope"], 6, -6), 4)
    for step in range(1, 6):  # each edge lies between two ticks: on one, either height would be right
        level.box("Stair", (LANES["up stairs"], 0.1 * step, -7.04 - 5 / 12 * step), (4, 0.2 * step, 10))
    for name in ("over a hurdle", "into a hurdle"):
        level.box("Hurdle", (LANES[name], 0.4, -5), (8, 0.8, 0.5))
    level.box("Ledge", (LANES["off an edge"], 1.5, 0), (4, 3, 4.1))
    level.box("Ceiling", (LANES["under a ceiling"], 2.8, -5), (4, 1, 10))
    level.hazard((LANES["through a hazard"], 0.5, -5.03), (4, 1, 2))
    return level


def both(engine, project, scene, count, log_dir):
    level = bake(engine, project, scene, (), log_dir)
    launch = Launch(engine=engine, project=project, scene=scene, log_dir=log_dir)
    (real,) = launch_pilots(launch, BODY, games=1, count=count, repeat=1)
    return level, closing(real), TwinPilots(DeviceWorld(level, BODY), BODY, count, 1)


def run_course(pilots):
    poses = np.array([(x, 3 * (name == "off an edge"), 0, 0) for name, x in LANES.items()], np.float32)
    pilots.place(np.arange(len(poses)), poses)
    senses = []
    for tick in range(TICKS):
        controls = np.array([(*move[:3], tick == jump) for move, jump, _ in MOVES.values()], np.float32)
        pilots.drive(controls, np.ones(len(poses), bool))
        senses.append(pilots.sense())
    return np.array(senses)


def test_scripted_moves_agree(godot_bin, tmp_path):
    engine = find_engine(None, godot_bin)
    (tmp_path / "project.godot").write_text(PROJECT_FILES[engine.major])
    obstacle_course().save(tmp_path / "course.tscn")
    _, game, twin = both(engine, find_project(tmp_path), "res://course.tscn", len(MOVES), tmp_path / "logs")
    with game as real:
        expected, got = run_course(real), run_course(twin)

    gaps = np.linalg.norm(expected[..., :3] - got[..., :3], axis=2).max(axis=0)
    assert {name: gap for name, gap in zip(MOVES, gaps, strict=True) if gap > TOLERANCE} == {}
    ends = np.column_stack((expected[-1, :, Y], -expected[-1, :, Z]))
    assert ends == pytest.approx(np.array([end for *_, end in MOVES.values()]), abs=0.1)
    assert expected[-1, 1, X] - LANES["along a wall"] == pytest.approx(3.33, abs=0.1)
    assert expected[..., HAZARD].sum() > 25
    assert (expected[..., HAZARD] != got[..., HAZARD]).sum() <= 2


def test_a_jump_slides_up_along_an_overhang(godot_bin, tmp_path):
    engine, course = find_engine(None, godot_bin), LevelWriter("Course")
    course.box("Floor", (0, -0.5, 0), (20, 1, 20))
    course.ramp((0, 0, -2.5), (0, 6, -1), 4)
    (tmp_path / "project.godot").write_text(PROJECT_FILES[engine.major])
    course.save(tmp_path / "course.tscn")
    _, game, twin = both(engine, find_project(tmp_path), "res://course.tscn", 1, tmp_path / "logs")
    with game as real:
        for pilots in (real, twin):
            place(pilots, (0, 0, 0, 0))
            play(pilots, (5, 0, 0, 0), 30)
            assert play(pilots, (5, 0, 0, 1), 25)[..., Y].max() > 0.6


@pytest.mark.parametrize("name", ["pillars", "maze", "terrace"])
def test_rays_agree(name, godot_bin, tmp_path):
    engine, count = find_engine(None, godot_bin), 1000
    level, game, twin = both(engine, *LevelSource(name).locate(engine), count, tmp_path)
    poses, _ = drawn(rules_for(level), count)
    with game as real:
        expected, got = (pilots.place(np.arange(count), poses)[:, RAYS:] for pilots in (real, twin))
    metres = np.abs(expected - got) * np.linalg.norm(np.array(BODY.rays)[:, 1:], axis=1)
    assert (expected < 1).sum() > 3000
    assert (metres <= 0.02).mean() >= 0.99
    # Rays that hit nothing agree easily. Of the rest, Bullet reports one in a hundred beside a tilted box.
    assert (metres[(expected < 1) | (got < 1)] <= 0.02).mean() >= 0.98
