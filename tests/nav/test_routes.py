import numpy as np
import pytest

from anna.core.errors import InputError
from anna.core.system.files import cache_dir
from anna.nav.episodes.referee import Referee
from anna.nav.level import Player
from anna.nav.pilot import X, Y, Z
from tests.nav.levels import box, drawn, floor, level, metres_to_goal, rules_for

WEST, EAST = (-10, 0, 0), (10, 0, 0)


def path_length(*parts, start=WEST, goal=EAST, **pilot):
    return metres_to_goal(rules_for(level(*parts, spawns=[start], targets=[goal]), **pilot), start)


def draws(baked, count=2000, **settings):
    poses, goals = drawn(rules_for(baked, **settings), count)
    return poses[:, :3], goals


def test_distance_goes_around_a_wall():
    assert path_length(floor()) == pytest.approx(20, abs=0.5)
    around = 2 * np.hypot(10, 10.4)
    assert (
        around
        < path_length(floor(), box((0, 2, -5), (0.2, 4, 30)), box((0, 2, -15), (9, 4, 1)))
        < 1.1 * around
    )


def test_a_hurdle_is_jumped_only_by_a_pilot_that_can():
    hurdle = box((0, 0.4, 0), (0.3, 0.8, 30))
    assert path_length(floor(), hurdle) == pytest.approx(21, abs=1.5)
    with pytest.raises(InputError, match="No path"):
        path_length(floor(), hurdle, jump_height=0)


@pytest.mark.parametrize(("width", "crossed"), [(4, True), (9, False)])
@pytest.mark.parametrize("kind", ["gap", "hazard"])
def test_gaps_and_hazards_are_jumped_if_narrow_enough(kind, width, crossed):
    banks = [box((side * (10 + width / 2), -0.5, 0), (20, 1, 8)) for side in (-1, 1)]
    lava = [box((0, -0.5, 0), (width, 1, 8), hazard=True)] if kind == "hazard" else []
    if crossed:
        assert path_length(*banks, *lava) == pytest.approx(21, abs=1.5)
    else:
        with pytest.raises(InputError, match="No path"):
            path_length(*banks, *lava)


def test_a_drop_goes_one_way():
    parts, top = (floor(), box((-10, 2, 0), (8, 4, 8))), (-10, 4, 0)
    assert 20 < path_length(*parts, start=top) < 24
    with pytest.raises(InputError, match="No path"):
        path_length(*parts, start=EAST, goal=top)


@pytest.mark.parametrize("offset", [0, 0.13, 0.25, 0.38])
def test_a_door_barely_wider_than_the_pilot_is_found(offset):
    jambs = [box((0, 2, offset + side * 10.45), (0.3, 4, 20)) for side in (-1, 1)]
    assert path_length(floor(), *jambs) == pytest.approx(20, abs=1)


def test_a_goal_overhead_is_as_far_as_the_way_up():
    deck = box((0, 3.9, -10), (30, 0.2, 10))
    ramp = box((12, 1.9, 0), (4, 0.2, np.hypot(10, 4)), pitch=np.degrees(np.arctan2(4, 10)))
    assert path_length(floor(), deck, ramp, start=(-10, 0, -10), goal=(-10, 4, -10)) > 45


def test_no_goal_is_drawn_on_a_roof_or_inside_a_solid():
    walls = [box((15 * s, 2, 0), (1, 4, 30)) for s in (-1, 1)] + [
        box((0, 2, 15 * s), (30, 4, 1)) for s in (-1, 1)
    ]
    starts, goals = draws(
        level(floor(), *walls, box((0, 4.5, 0), (34, 1, 34)), box((0, 1.9, 0), (10, 4, 10)))
    )
    points = np.vstack((starts, goals))
    assert np.abs(points[:, Y]).max() < 0.01
    assert np.abs(points[:, [X, Z]]).max(axis=1).min() > 5.3
    assert np.linalg.norm(starts - goals, axis=1).min() >= 10
    assert len(np.unique(goals, axis=0)) > 400


def test_the_players_place_picks_the_surface():
    parts = floor(30, y=20), floor(80)  # a platform over a sea
    player = Player(feet=(0, 20.5, 0), radius=0.4, height=1.8, collision_mask=1)
    assert np.vstack(draws(level(*parts, player=player)))[:, Y] == pytest.approx(20, abs=0.01)


def test_markers_are_used_as_they_are_even_when_close():
    starts, goals = draws(level(floor(), spawns=[(0, 2, 0), (5, 1, 5)], targets=[(3, 1, 0)]))
    assert np.unique(starts.round(), axis=0).tolist() == [[0, 0, 0], [5, 0, 5]]
    assert np.unique(goals.round(), axis=0).tolist() == [[3, 0, 0]]


def test_a_small_level_draws_closer_pairs():
    starts, goals = draws(level(floor(8)))
    assert np.linalg.norm(starts - goals, axis=1).min() > 4


def test_seeds_of_another_purpose_draw_other_goals():
    first, second = ({*map(tuple, rules_for(level(floor(40)), seed=s).routes.goals)} for s in (1, 2))
    assert len(first & second) < 0.2 * len(first)


@pytest.mark.parametrize(
    ("baked", "cause"),
    [
        (level(box((0, 0, 0), (9, 1, 9), layer=2)), "no floor"),
        (level(box((0, 0, 0), (0.01, 4, 0.01))), "no floor"),
        (level(box((0, 0, 0), (1, 1, 1))), "too small"),
        (level(floor(), targets=[(99, 0, 0)]), r"target at \(99.0"),
        (level(floor(100_000), spawns=[(0, 0, 0), (9000, 0, 9000)]), "markers span 9,000"),
    ],
)
def test_unusable_levels_are_refused_with_the_cause(baked, cause):
    with pytest.raises(InputError, match=cause):
        rules_for(baked)


def test_a_damaged_survey_in_the_cache_is_made_again(tmp_path, monkeypatch):
    expected = path_length(floor())
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path))
    path_length(floor())
    (stored,) = (cache_dir() / "surfaces").iterdir()
    stored.write_bytes(stored.read_bytes()[:999])
    assert path_length(floor()) == expected


def test_a_pilots_starts_do_not_depend_on_the_others():
    rules, chance = rules_for(level(floor())), np.random.default_rng(0)
    together, alone, starts = Referee(rules, 4), Referee(rules, 1), []
    together.seed(np.arange(5, 9))
    alone.seed(np.array([5]))
    for _ in range(30):
        starts.append(together.draw(np.r_[True, chance.random(3) < 0.4])[0])
        assert np.array_equal(starts[-1], alone.draw(np.ones(1, bool))[0])
    assert len(np.unique(starts, axis=0)) == 30
