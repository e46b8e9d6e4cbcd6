import numpy as np
import pytest

from anna.core.scene import Episodes
from anna.nav.episodes.behaviour import BehaviourMetrics, summarise
from anna.training.evaluation.episodes import play
from tests.nav.levels import StraightAtTheGoal, TwinScene, floor, level

COMMON = {"score": 1.5, "max_action_fraction": 0.75}


def test_figures_count_steps_and_not_episodes():
    behaviour = BehaviourMetrics(1)
    episodes = []
    for first, steps in ((0.5, [(0.5, 0.3, 9)]), (-0.2, [(5, -0.4, 8), (5, 0.05, 7), (5, 0.05, 3)])):
        behaviour.begin(np.array([0]), np.array([first]))
        for wall, bearing, distance in steps:
            values = {"wall": wall, "bearing": bearing, "distance": distance, "speed": 3.5, "forward": True}
            metrics = behaviour.add(**{name: np.array([value]) for name, value in values.items()})
        episodes.append(metrics)
    joined = {name: np.concatenate([each[name] for each in episodes]) for name in metrics}
    figures = summarise(Episodes(np.zeros(2), np.array([1, 3]), metrics=joined), COMMON)

    direction = 0.45 * 2 / 3 + 0.25 * 0.5 + 0.20 * 0.25 + 0.10
    expected = {
        "wall_touch_ratio": 0.25,
        "avg_target_dist": 6.75,
        "min_target_dist": 3,
        "aligned_ratio": 0.5,
        "turn_activity": 0.75 / 4,
        "improve_ratio": 2 / 3,
        "direction_score": direction,
        "collapse_forward": 0,
        "score": 1.5 + 0.75 + 0.9 * direction + 0.35 * 0.5,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_the_stock_pilot_reports_its_own_state():
    scene = TwinScene(level(floor(60), spawns=[(-20, 0, 0)], targets=[(20, 0, 0)]), 8, judged=True)
    figures = scene.summarise(play(scene, StraightAtTheGoal(), 8, 0), COMMON)
    assert figures["wall_touch_ratio"] == 0
    assert figures["avg_speed"] == pytest.approx(9 * figures["forward_fraction"], abs=0.01)
    assert figures["aligned_ratio"] > 0.85
    assert 0.3 < figures["min_target_dist"] <= 1
