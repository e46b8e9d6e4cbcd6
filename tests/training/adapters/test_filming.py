from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import anna


class Fading(gym.Env):
    """Each of an episode's five steps is lighter than the one before."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1, np.float32), 0.0, self.steps == 5, False, {}

    def render(self):
        return np.full((8, 8, 3), 40 * self.steps, np.uint8)


def fading_vector(num_envs, render_mode):
    return gym.vector.SyncVectorEnv([lambda: Fading(render_mode)] * num_envs)


@pytest.mark.parametrize(("factory", "shades"), [("Fading", 6), ("fading_vector", 5)])
def test_a_video_holds_the_first_game_of_each_wave_and_no_baseline(toy_cli, factory, shades):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            return [anna.SceneSpec(name="fading", factory=f"{__name__}:{factory}")]

    toy_cli("train --scene fading --timesteps 64 --model-out m.zip")
    played = toy_cli("eval --model m.zip --episodes 4 --num-envs 2 --video play.gif --json").json
    with Image.open(played["video"]) as gif:
        seen = [gif.seek(n) or gif.convert("L").getpixel((0, 0)) for n in range(gif.n_frames)]
    assert seen == pytest.approx(2 * [40 * step for step in range(shades)], abs=8)


def test_gymnasiums_own_environments_are_recorded(toy_cli):
    toy_cli("train --scene gym:CartPole-v1 --timesteps 64 --model-out m.zip")
    assert "Video: v.gif" in toy_cli("eval --model m.zip --episodes 1 --set workers=1 --video v.gif").out
    assert Image.open("v.gif").size == (600, 400)
    assert ".mp4, .webm or .gif" in toy_cli("eval --model m.zip --video v.avi", code=2).err
    assert not Path("v.avi").exists()
