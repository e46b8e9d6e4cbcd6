import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anna.core.config import Request
from anna.core.registry import Registry
from anna.training.scenes.opening import open_scene


@contextmanager
def started(game, purpose="train", **settings):
    config = Request(
        Registry(), {"scene": f"atari:{game}", "num_envs": 2, "cpu_threads": 1, **settings}
    ).resolve()
    with open_scene(config, purpose, 0, Path("logs")) as scene:
        scene.start()
        yield scene


def test_a_step_is_four_frames_and_a_cut_game_keeps_its_last_stack():
    with started("Pong", max_frames=200, noops=0) as scene:
        steps = [scene.reset(1)]
        while not steps[-1].ended.any():
            steps.append(scene.step(np.full(2, len(steps) % 6)))
        np.testing.assert_array_equal(scene.reset(1).obs, steps[0].obs)
    *_, before, last = steps
    assert (last.obs.shape, last.obs.dtype) == ((2, 4, 84, 84), np.uint8)
    assert 47 <= len(steps) - 1 <= scene.episode_limit == 50
    assert last.truncated.all()
    assert not last.terminated.any()
    np.testing.assert_array_equal(last.final_obs[:, :3], before.obs[:, 1:])
    assert not np.array_equal(last.final_obs, last.obs)


@pytest.mark.parametrize(("purpose", "paid"), [("train", 1), ("eval", 10)])
def test_rewards_are_clipped_for_training_only(purpose, paid):
    with started("ms_pacman", purpose, num_envs=1) as scene:
        scene.reset(1)
        assert max(scene.step(np.array([2])).reward[0] for _ in range(100)) == paid


def test_it_trains_dqn_and_films_a_game_in_colour(toy_cli):
    short = "--profile atari-small --num-envs 2 --set max_frames=160 --set buffer_size=500"
    run = toy_cli(f"train --scene atari:Pong --timesteps 100 --json {short}").json
    assert run["algo"] == "dqn"
    played = toy_cli("eval --episodes 1 --no-baselines --video pong.gif --json --model", run["model"]).json
    assert played["episodes"] == 1
    with Image.open("pong.gif") as film:
        assert film.size == (160, 210)
        assert film.n_frames > 10
        assert np.ptp(np.array(film.convert("RGB"))[100, 5]) > 20


@pytest.mark.parametrize(
    ("name", "mend"),
    [("Pongg", "Did you mean 'Pong'"), ("ALE/Pong-v5", "Write atari:Pong"), ("Combat", "Choose another")],
)
def test_a_wrong_game_is_refused(cli, name, mend):
    assert mend in cli(f"train --scene atari:{name}", code=2).err


def test_without_ale_the_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    assert 'pip install ".[atari]"' in cli("train --scene atari:Pong", code=2).err
