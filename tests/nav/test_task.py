import numpy as np
import pytest
from PIL import Image

from anna.nav.episodes.controls import Controls
from anna.nav.settings import PilotSettings
from anna.training.evaluation.episodes import play
from tests.nav.levels import ACTION, StraightAtTheGoal, TwinScene, box, floor, level


def until_all_end(scene, act, seed=0):
    """Each pilot's first episode: its return, and its last step."""
    step, returns, last = scene.reset(seed), np.zeros(scene.rows), {}
    while len(last) < scene.rows:
        step = scene.step(act(step.obs))
        playing = np.array([row not in last for row in range(scene.rows)])
        returns += step.reward * playing
        last |= dict.fromkeys(np.flatnonzero(step.ended & playing).tolist(), step)
        assert all(scene.observation_space.contains(row) for row in step.obs[:4])
    return returns, last


def always(name):
    return lambda obs: np.full(len(obs), ACTION[name])


def test_reaching_the_goal_pays_for_the_path_and_the_arrival():
    baked = level(floor(), spawns=[(-10, 0, 0)], targets=[(10, 0, 0)])
    returns, last = until_all_end(TwinScene(baked, 8, task={"time_penalty": 0}), StraightAtTheGoal().act)
    assert returns == pytest.approx(0.1 * 19.3 + 1, abs=0.06)
    assert all(step.success[row] and step.terminated[row] for row, step in last.items())


def test_running_out_of_time_truncates_and_keeps_the_last_observation():
    scene = TwinScene(level(floor()), 2, task={"episode_seconds": 1})
    first = scene.reset(0)
    steps = [scene.step(always("stand")(first.obs)) for _ in range(15)]
    assert not any(step.ended.any() for step in steps[:-1])
    assert steps[-1].truncated.all()
    assert not steps[-1].terminated.any()
    assert steps[-1].final_obs == pytest.approx(first.obs, abs=1e-5)
    assert np.abs(steps[-1].obs - first.obs).max() > 0.1


@pytest.mark.parametrize("ending", ["fall_rate", "hazard_rate"])
def test_falls_and_hazards_end_an_episode(ending):
    lava = [box((0, -3, 0), (99, 2, 99), layer=0, hazard=True)] * (ending == "hazard_rate")
    _, last = until_all_end(TwinScene(level(floor(), *lava), 16), always("sprint"))
    lost = [(row, step) for row, step in last.items() if not step.success[row]]
    assert len(lost) > 10
    assert all(s.terminated[row] and s.metrics[ending][row] and s.reward[row] < -0.3 for row, s in lost)


@pytest.mark.parametrize(
    ("parts", "goal"),
    [
        ([box((0, 2.2, -8), (30, 0.2, 14)), box((13, 1.1, 2), (3, 0.2, 6.6), pitch=21)], (-5, 2.3, -8)),
        ([box((-4.5, 2, -5), (0.05, 4, 20))], (-5, 0, -8)),
    ],
    ids=["overhead", "behind a thin wall"],
)
def test_a_goal_is_not_reached_through_a_floor_or_a_wall(parts, goal):
    baked = level(floor(), *parts, spawns=[(5, 0, -8)], targets=[goal])
    scene = TwinScene(baked, 8, task={"episode_seconds": 12, "goal_radius": 1.2})
    _, last = until_all_end(scene, StraightAtTheGoal().act)
    assert all(step.truncated[row] for row, step in last.items())
    assert np.abs(scene.tasks[0].final_feet[:, [0, 2]] - (goal[0], goal[2])).max() < 1.2


def test_an_episode_depends_on_its_seed_and_not_on_the_batch():
    baked = level(floor(), box((0, 1, 0), (6, 2, 6)))
    whole, split = (
        play(TwinScene(baked, n, groups=g), StraightAtTheGoal(), 24, 7, None) for n, g in ((24, 1), (10, 2))
    )
    assert np.array_equal(whole.lengths, split.lengths)
    assert whole.returns == pytest.approx(split.returns)


def test_continuous_controls_never_outrun_a_sprint():
    controls = Controls(PilotSettings(controls="continuous"))(np.array([[9, 9, -1, 1], [-1, 0, 0.5, 0]]))
    assert np.hypot(*controls[0, :2]) == pytest.approx(9)
    assert controls[:, 2:] == pytest.approx(np.array([[-np.radians(240), 1], [np.radians(120), 0]]))
    assert controls[1, 0] == -5


def test_paths_are_drawn_as_a_still_and_as_an_animation(tmp_path):
    for name in ("paths.png", "paths.gif"):
        scene = TwinScene(level(floor()), 4)
        recording = scene.record()
        until_all_end(scene, StraightAtTheGoal().act)
        recording.save(tmp_path / name)
    pixels = np.asarray(Image.open(tmp_path / "paths.png").convert("RGB")).astype(int)
    assert (pixels[..., 2] - pixels[..., 0] > 80).sum() > 1000  # the blue of pilots that arrived
    assert Image.open(tmp_path / "paths.gif").n_frames > 10
