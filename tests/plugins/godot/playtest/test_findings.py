"""What is a finding and what is not, on levels of boxes in the twin, with a scripted agent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.nav.level import Surface
from anna.plugins.godot.playtest.examine import confirm, examine
from anna.plugins.godot.playtest.findings import clusters
from tests.nav.levels import StraightAtTheGoal, TwinScene, box, floor, level

SPAWN = (-8, 0, -8)


def walls(x, z, side, *, base=0, height=3, but=None):
    half, y = side / 2, base + height / 2
    along_x, along_z = (side + 0.5, height, 0.5), (0.5, height, side + 0.5)
    sides = {
        "north": box((x, y, z - half), along_x),
        "south": box((x, y, z + half), along_x),
        "west": box((x - half, y, z), along_z),
        "east": box((x + half, y, z), along_z),
    }
    return [part for name, part in sides.items() if name != but]


def floor_without(x, z, width, side=20, depth=4):
    """A thick floor with a square shaft through it."""
    half, (x0, x1), (z0, z1) = side / 2, (x - width / 2, x + width / 2), (z - width / 2, z + width / 2)
    spans = [(-half, x0, -half, half), (x1, half, -half, half), (x0, x1, -half, z0), (x0, x1, z1, half)]
    return [box(((a + b) / 2, -depth / 2, (c + d) / 2), (b - a, depth, d - c)) for a, b, c, d in spans]


def hazard_area(at, size):
    return box(at, size, layer=0, hazard=True)


def scene_of(*parts, spawns=(SPAWN,), jump_height=1, **facts):
    task = {"tour": True, "episode_seconds": 8}
    return TwinScene(level(*parts, spawns=spawns, **facts), 64, task=task, jump_height=jump_height)


def examined(*parts, episodes=16, **facts):
    return examine(scene_of(*parts, **facts), StraightAtTheGoal(), episodes, seed=1)


def faults(found):
    return [(each.kind, each.detail) for each in found.findings if each.blame == "level"]


def only(found, kind):
    (finding,) = [each for each in found.findings if each.kind == kind]
    return finding


FENCE = walls(0, 0, 20)


def test_a_cavity_far_scenery_and_endless_ground_are_no_findings():
    found = examined(floor(20), *FENCE, *walls(5, 5, 3), box((60, -0.5, 0), (10, 1, 10)))
    assert faults(found) == []
    assert {"solid", "backdrop"} <= {each.reason for each in found.passed_over}
    found = examined(floor(4000), *FENCE, spawns=())
    assert [each.kind for each in found.findings if each.blame != "agent"] == []
    assert found.coverage["floor_area"] < 500


def test_tops_roofs_solids_and_the_outside_are_no_findings():
    triangles, layer, _ = box((5, 1.4, -5), (5, 3, 5))
    mesh_house = triangles, layer, Surface.TWO_SIDED
    in_a_corner, canopy = box((8, 1, 8), (4, 2, 4)), box((-8, 4, 8), (12, 0.2, 12))
    found = examined(floor(40), *FENCE, mesh_house, in_a_corner, canopy, box((15, 0.4, 15), (3, 0.8, 3)))
    assert faults(found) == []
    assert {each.reason for each in found.passed_over} == {"top", "outside"}


@pytest.mark.parametrize("spawns", [[SPAWN], []])
def test_a_sealed_room_needs_no_marker(spawns):
    room = only(examined(floor(20), *FENCE, *walls(5, 4, 5), spawns=spawns), "no_path_to_area")
    assert room.position == pytest.approx((5, 0, 4), abs=0.5)
    assert room.area == pytest.approx(3.7**2, rel=0.3)
    assert room.detail == "walled in"


def test_an_upper_room_with_no_stairs_is_on_its_own_floor():
    upstairs = [box((4, 2.9, 4), (8, 0.2, 8)), *walls(4, 4, 7.5, base=3)]
    assert only(examined(floor(20), *FENCE, *upstairs), "no_path_to_area").floor == 2


@pytest.mark.parametrize(("gap", "expected"), [(3, []), (9, [("no_path_to_area", "across too wide a gap")])])
def test_an_island_is_a_finding_only_beyond_a_jump(gap, expected):
    assert faults(examined(floor(20), box((13 + gap, -0.5, 0), (6, 1, 6)))) == expected


def test_goals_with_no_path_are_named_and_the_level_is_played_all_the_same():
    tower, names = box((5, 2, 5), (4, 4, 4)), ("Start", "Up/High", "Nowhere")
    found = examined(floor(20), *FENCE, tower, targets=[(5, 4, 5), (50, 0, 0)], marker_names=names)
    assert [each.name for each in found.findings if each.kind == "no_path_to_goal"] == ["Up/High", "Nowhere"]
    assert only(found, "no_path_to_area").detail == "too high"
    assert found.played.arrived.any()


def test_a_goal_in_a_prop_has_a_path_and_one_in_a_box_too_small_to_stand_in_has_none():
    parts = floor(20), *FENCE, box((-4, 1, 4), (1, 2, 1)), *walls(4, 4, 1)
    assert only(examined(*parts, targets=[(-4, 0, 4), (4, 0, 4)]), "no_path_to_goal").name == "anna_target 2"


def test_a_spawn_in_a_cupboard_leaves_the_whole_yard_without_a_path():
    found = examined(floor(20), *FENCE, *walls(0, 0, 2.5), spawns=[(0, 0, 0)])
    assert only(found, "no_path_to_area").area > 300


@pytest.mark.parametrize("targets", [[], [(-5, 0, 5)]])
def test_one_spawn_of_several_is_shut_in(targets):
    found = examined(floor(20), *FENCE, *walls(5, 5, 4), spawns=[(5, 0, 5), SPAWN], targets=targets)
    assert only(found, "no_path_from_spawn").name == "anna_spawn 1"


@pytest.mark.parametrize(("depth", "is_trap"), [(1.2, False), (2, True), (3.9, True)])
def test_a_pit_is_a_trap_only_if_no_jump_leaves_it(depth, is_trap):
    found = examined(*floor_without(2, 1, 4), box((2, -depth - 0.5, 1), (5, 1, 5)), *FENCE, episodes=64)
    assert [kind for kind, _ in faults(found)] == ["trap"] * is_trap
    if is_trap:
        assert only(found, "trap").position == pytest.approx((2, -depth, 1), abs=0.5)
        assert only(found, "trap").episodes > 0
        assert all(each.blame == "level" for each in found.findings)


def test_a_drop_with_no_way_back_is_no_trap_on_the_way_to_a_goal():
    parts = floor(30), box((-7.5, 1.5, 0), (15, 3, 30)), *walls(0, 0, 30, height=6)
    assert faults(examined(*parts, spawns=[(-8, 3, 0)], targets=[(8, 0, 0)])) == []
    assert only(examined(*parts, spawns=[(-8, 3, 0)]), "trap").position[0] > 0


def test_a_perch_to_start_on_makes_no_trap_of_the_floor():
    assert faults(examined(floor(20), *FENCE, box((0, 4, 0), (3, 0.2, 3)), spawns=[(0, 4.1, 0)])) == []


@pytest.mark.parametrize(
    "more", [[], [hazard_area((0, -6, 0), (60, 1, 60))], [box((0, 3.2, 0), (22, 0.4, 22))]]
)
def test_a_hole_is_found_though_nobody_fell_in(more):
    """Also over a kill plane, and under a roof."""
    hole = only(examined(*floor_without(9.1, 9.1, 1.2), *FENCE, *more, episodes=1), "hole")
    assert hole.position == pytest.approx((9.1, 0, 9.1), abs=0.4)
    assert hole.episodes == 0


def test_a_hole_under_an_upper_floor_is_found():
    steps = [box((-7 + 2 * n, 0.5 + n, 5), (2, 1, 3)) for n in range(3)]
    deck = box((3, 2.9, 4), (10, 0.2, 8))
    found = examined(*floor_without(3, 4, 2), *walls(0, 0, 20, height=6), *steps, deck)
    assert len(found.floors) == 2
    assert faults(found) == [("hole", "in the floor")]
    assert only(found, "hole").position == pytest.approx((3, 0, 4), abs=0.4)


@pytest.mark.parametrize(("fence", "kind"), [(FENCE, "hole"), ([], "open_edge")])
def test_a_wide_shaft_looks_intended_only_in_a_level_of_open_edges(fence, kind):
    (shaft,) = [each for each in examined(*floor_without(0, 0, 7), *fence).findings if each.area]
    assert (shaft.kind, shaft.area) == (kind, pytest.approx(49, rel=0.1))


def test_a_crack_that_nobody_fits_through_is_no_hole():
    assert faults(examined(*floor_without(0.3, 0.3, 0.4), *FENCE)) == []


def test_a_gap_in_the_fence_is_a_hole():
    east = [box((10, 1.5, z), (0.5, 3, 9)) for z in (-5.5, 5.5)]
    found = examined(floor(20), *walls(0, 0, 20, but="east"), *east)
    assert faults(found) == [("hole", "a gap in the outer wall")]
    assert only(found, "hole").position == pytest.approx((10, 0, 0), abs=0.6)


def test_open_edges_and_marked_hazards_are_told_but_are_no_faults():
    found = examined(*floor_without(0, 0, 4), hazard_area((0, -2, 0), (4, 1, 4)), episodes=64)
    assert faults(found) == []
    assert only(found, "open_edge").length == pytest.approx(80, rel=0.1)
    lava = only(found, "hazard")
    assert lava.episodes > 5
    assert np.abs(lava.position).max() < 3


def test_falls_to_a_kill_plane_are_put_down_to_the_hole():
    found = examined(*floor_without(0, 0, 4), *FENCE, hazard_area((0, -3, 0), (60, 1, 60)), episodes=64)
    assert [each.kind for each in found.findings if each.blame != "agent"] == ["hole"]
    assert only(found, "hole").episodes > 5


def test_an_agent_that_fails_on_a_path_is_not_the_levels_fault():
    scene = scene_of(floor(20), *FENCE, *walls(3, 0, 6, but="east"), spawns=[(-8, 0, 0)], targets=[(3, 0, 0)])
    found = examine(scene, StraightAtTheGoal(), 64, seed=1)
    assert faults(found) == []
    (goal,) = [each for each in found.findings if each.name]
    stuck = next(each for each in found.findings if each.kind == "stuck")
    assert goal.kind == "agent_failed"
    assert stuck.position == pytest.approx((-0.7, 0, 0), abs=1)
    confirm(scene, StraightAtTheGoal(), [goal, stuck])
    assert goal.confirmed
    assert stuck.confirmed


def test_a_world_without_the_faults_confirms_none_of_them():
    pit, room = box((2, -2.5, 1), (5, 1, 5)), walls(-5, 5, 4)
    found = [
        *examined(*floor_without(2, 1, 4), pit, *FENCE, *room, targets=[(-5, 0, 5)]).findings,
        *examined(*floor_without(2, 1, 2), *FENCE).findings,
    ]
    found = [each for each in found if each.blame == "level"]
    confirm(scene_of(*floor_without(2, 1, 4), pit, *FENCE, jump_height=2), StraightAtTheGoal(), found)
    assert {each.kind: each.confirmed for each in found} == dict.fromkeys(
        ("no_path_to_goal", "no_path_to_area", "trap", "hole"), False
    )


@given(st.lists(st.integers(0, 30), unique=True))
def test_clusters_part_points_at_the_wide_gaps(places):
    line = np.array(sorted(places), float)
    groups = clusters(np.column_stack((line, 0 * line, 0 * line)), 2.5)
    expected = np.split(line, np.flatnonzero(np.diff(line) > 2.5) + 1) if places else []
    assert [list(line[group]) for group in groups] == [list(each) for each in expected]
