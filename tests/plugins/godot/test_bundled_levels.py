import numpy as np
import pytest
from scipy.spatial import KDTree

from anna.godot.baking.bake import bake
from anna.godot.engines import find_engine
from anna.nav.level import Level
from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.pilot.source import LEVELS, LevelSource
from anna.training.evaluation.episodes import play
from tests.nav.levels import StraightAtTheGoal, TwinScene


def shipped(name):
    return Level.load(LEVELS / f"{name}.npz")


def measures(level):
    """Area and volume, which do not depend on how an engine cuts CSG into triangles."""
    a, b, c = level.triangles.astype(float).transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, (a * np.cross(b, c)).sum() / 6


@pytest.mark.parametrize("name", BUNDLED)
def test_the_shipped_bake_is_what_each_engine_bakes(name, godot_bin, tmp_path):
    engine = find_engine(None, godot_bin)
    fresh = bake(
        engine, *LevelSource(name).locate(engine), (), tmp_path, view=shipped(name).view.name, refresh=True
    )
    assert not fresh.unfaithful
    assert measures(fresh) == pytest.approx(measures(shipped(name)), rel=1e-4)
    gaps, _ = KDTree(fresh.triangles.reshape(-1, 3)).query(shipped(name).triangles.reshape(-1, 3))
    assert gaps.max() < 1e-3


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("arena", 1, 1), ("pillars", 0.5, 0.95), ("maze", 0.1, 0.4), ("terrace", 0.1, 0.4)],
)
def test_how_far_heading_straight_for_the_goal_gets(name, least, most):
    scene = TwinScene(shipped(name), 1000)
    assert np.ptp(shipped(name).triangles, axis=(0, 1))[[0, 2]].min() >= 40
    assert least <= play(scene, StraightAtTheGoal(), 1000, 1, None).success.mean() <= most
