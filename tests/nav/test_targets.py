"""Which nodes are goals, which of them the body can touch, and when it has."""

import numpy as np
import pytest

from anna.core.errors import InputError
from anna.nav.level import Node
from anna.nav.paths.targets import marker_names, with_targets
from anna.nav.pilot import Y
from tests.nav.levels import ACTION, StraightAtTheGoal, TwinScene, box, floor, level, rules_for

NODES = {
    "Coins": False,
    **{f"Coins/Coin{n}": True for n in range(3)},
    **{f"Coins/Coin{n}/CoinMesh": False for n in range(3)},
    "Gem": False,
    "Gem/GemGlow": False,
    "Exits": False,
    **{f"Exits/Exit[{n}]": False for n in range(3)},
}


def named(*patterns):
    nodes = tuple(Node(path, (n, 0, 0), is_collider) for n, (path, is_collider) in enumerate(NODES.items()))
    return marker_names(with_targets(level(floor(), nodes=nodes), patterns))[1]


def successes(scene, actions, steps):
    step = scene.reset(0)
    for _ in range(steps):
        step = scene.step(actions(step.obs))
        yield from step.success[step.ended]


def test_a_pattern_names_the_things_and_neither_their_folder_nor_their_parts():
    assert named("coin*") == named("Coins/*") == [f"Coins/Coin{n}" for n in range(3)]
    assert named("exit*") == [f"Exits/Exit[{n}]" for n in range(3)]
    assert named("gem*", "Exit[1]", "GEM", "") == ["Gem", "Exits/Exit[1]"]


def test_a_pattern_that_matches_nothing_is_refused_with_the_nearest_name():
    with pytest.raises(InputError, match=r"(?s)--target jem\*.*Did you mean 'gem'"):
        named("jem*")


def test_a_goal_in_the_air_counts_only_if_the_body_can_touch_it():
    targets = [(5, 1.5, 0), (-5, 3, 0), (0, 3.6, 5), (0, 30, -5)]
    baked = level(floor(), targets=targets, marker_names=("Low", "Jump", "Double", "Sky"))
    routes = rules_for(baked).routes
    assert routes.missed == ["Double", "Sky"]
    assert sorted(zip(routes.goals[:, Y].round(2), routes.is_aloft, strict=True)) == [(0, False), (2.5, True)]
    assert rules_for(baked, air_jumps=1).routes.missed == ["Sky"]


def test_a_goal_over_a_gap_is_touched_in_a_leap():
    islands = floor(10), box((0, -0.5, -13), (10, 1, 10))
    baked = level(*islands, spawns=[(0, 0, 3)], targets=[(0, 1.5, -6.5), (20, 1.5, -6.5)])
    assert rules_for(baked).routes.missed == ["anna_target 2"]


def test_standing_under_a_goal_in_the_air_is_not_reaching_it():
    scene = TwinScene(level(floor(), spawns=[(0, 0, 5)], targets=[(0, 3, 0)]), 8, task={"episode_seconds": 6})
    walker = StraightAtTheGoal().act
    assert not any(successes(scene, walker, 100))
    hopping = list(
        successes(
            scene, lambda obs: np.where(walker(obs) == ACTION["sprint"], ACTION["jump"], walker(obs)), 100
        )
    )
    assert np.mean(hopping) > 0.5


def test_passing_through_a_goal_between_two_decisions_counts():
    baked = level(floor(100), spawns=[(0, 0, 20)], targets=[(0, 0, 0)])
    scene = TwinScene(baked, 32, sprint_speed=40, task={"goal_radius": 0.3})
    (task,), rows = scene.tasks, np.arange(32)
    scene.reset(0)
    starts = task.goals + np.outer(0.4 + rows / 16, (0, 0, 1)) + np.outer(rows % 2, (0.5, 0, 0))
    task.feet[:] = task.pilots.place(rows, np.column_stack((starts, 0 * rows)))[:, :3]
    task.send(np.tile(np.float32((40, 0, 0, 0)), (32, 1)))
    assert task.receive().success.tolist() == [True, False] * 16
