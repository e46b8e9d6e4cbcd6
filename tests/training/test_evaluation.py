from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import anna
from anna.training.evaluation.baselines import (
    ConstantPolicy,
    RandomPolicy,
    best_constant_action,
    candidate_actions,
)
from anna.training.evaluation.episodes import play
from anna.training.evaluation.scores import t_interval, wilson_interval
from tests.toys import Drawn


class Countdown(anna.SimpleScene):
    """An episode lasts 1 to 10 steps, by its seed, and each step pays the first action."""

    action_space = spaces.MultiDiscrete([5, 2])

    def __init__(self, games):
        self.games = games
        self.seeds = []

    def reset(self, seed):
        self.seeds.append(seed)
        self.left = (seed + np.arange(self.games)) % 10 + 1
        self.retired = np.zeros(self.games, bool)
        return anna.Step.first(self.left, self.games)

    def retire(self, games):
        self.retired = games

    def step(self, actions):
        ended = self.left == 1
        self.left = np.where(ended, 1, self.left - 1)  # later episodes are all short
        reward = np.where(self.retired, np.nan, actions[:, 0]).astype(np.float32)
        everywhere = np.ones(self.games)
        return anna.Step(
            self.left, reward, ended, ~everywhere.astype(bool), None, everywhere, {"one": everywhere}
        )


ONES = ConstantPolicy([[1, 0]])


@given(games=st.integers(1, 12), episodes=st.integers(1, 30))
def test_the_episodes_do_not_depend_on_the_batch(games, episodes):
    played = play(Countdown(games), ONES, episodes, seed=3)
    expected = [(3 + index) % 10 + 1 for index in range(episodes)]
    assert played.lengths.tolist() == played.returns.tolist() == expected


def test_a_capped_episode_is_a_failure_with_no_metrics():
    played = play(Countdown(4), ONES, 4, seed=0, max_steps=2)
    assert played.lengths.tolist() == [1, 2, 2, 2]
    assert played.success.tolist() == [True, True, False, False]
    assert np.isnan(played.metrics["one"]).tolist() == [False, False, True, True]


def test_constant_actions_are_tried_side_by_side():
    scene = Countdown(80)
    assert best_constant_action(scene, 80, seed=0, max_steps=1)[0] == 4
    assert len(scene.seeds) == 2


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([9, 9, 9]),
        spaces.MultiBinary(3),
        spaces.Box(-2, 2, (1,)),
        spaces.Box(np.float32([-np.inf, 5]), np.float32([np.inf, np.inf])),
        spaces.Box(0, 1, (3, 4)),
    ],
    ids=str,
)
def test_baseline_actions_are_legal_and_varied(space):
    for actions in (RandomPolicy(space, 0).act(None, np.zeros(20, bool)), candidate_actions(space, 32, 0)):
        assert all(space.contains(action) for action in actions)
        assert 3 <= len(np.unique(actions, axis=0)) <= 32


def test_intervals_match_the_textbook():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)
    assert t_interval(np.array([1.0, 2, 3])) == pytest.approx((-0.4841, 4.4841), abs=1e-4)
    assert t_interval(np.array([1.0])) is None


def test_eval_sets_the_baselines_beside_the_model(toy_cli):
    toy_cli("train --scene cues --set length=3 --set sample_actions=true --model-out m.zip")
    Path("anna.toml").write_text('scene = "drawn"')
    result = toy_cli("eval --model m.zip --json").json
    assert (result["scene"], result["episodes"], result["mean_return"]) == ("cues", 200, 3)
    assert result["metrics"] == {"right": 3}
    assert result["sample_actions"]
    assert result["baselines"]["constant"]["mean_return"] == 1
    low, high = result["baselines"]["random"]["mean_return_interval"]
    assert low < 1 < high
    text = toy_cli("eval --model m.zip --greedy --no-baselines --episodes 1").out
    assert "model (greedy)  100.0% (20.7% to 100.0%)" in text
    assert "random" not in text


class Judged(Drawn):
    headline_metrics = ("right",)
    always_drawn = True

    def baselines(self, episodes, seed, max_steps):
        return {"always_first": ConstantPolicy([0]), "oracle": "It would take <too> long."}

    def save(self, path):
        film = anna.Film(1)
        film.add(np.zeros((2, 2, 3), np.uint8))
        film.save(path)


def test_a_scene_brings_its_own_baselines_and_picture(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            factory, settings = f"{__name__}:Judged", "tests.toys:CueSettings"
            recommends = {"algo": "table", "timesteps": 400, "episodes": 8}
            return [anna.SceneSpec(name="judged", factory=factory, settings=settings, recommends=recommends)]

    toy_cli("train --scene judged --set length=3 --model-out m.zip --run-dir run")
    result = toy_cli("eval --model m.zip --json").json
    assert {name: score["right"] for name, score in result["baselines"].items()} == {"always_first": 1}
    assert result["baselines_left_out"] == {"oracle": "It would take <too> long."}
    assert Path(result["picture"]).samefile("m.eval.png")
    lines = [" ".join(line.split()) for line in toy_cli("eval --model m.zip").out.splitlines()]
    assert {"policy right", "always first 1", "Left out oracle: It would take <too> long."} <= set(lines)
    toy_cli("report run --out page.html")
    page = Path("page.html").read_text()
    assert "always first" in page
    assert "Left out oracle: It would take &lt;too&gt; long." in page
    assert not list(Path("run").rglob("*.png"))


def test_pictures_hold_the_models_episodes_alone(toy_cli):
    toy_cli("train --scene drawn --model-out m.zip")
    toy_cli("eval --model m.zip --episodes 16 --picture new/paths.png")
    assert "Picture: m.gif" in toy_cli("eval --model m.zip --episodes 16 --render").out
    assert Path("new/paths.png").read_text() == Path("m.gif").read_text() == "2 resets"
    assert "cannot draw" in toy_cli("eval --model m.zip --scene cues --picture p.png", code=2).err
    assert ".png or .gif" in toy_cli("eval --model m.zip --picture p.jpg", code=2).err


def test_baselines_stay_out_of_the_window(toy_cli):
    toy_cli("train --scene cues --model-out m.zip")
    toy_cli("eval --model m.zip --scene drawn --engine godot --episodes 8 --render")
    first, *rest = Path("resets.txt").read_text().split()
    assert (first, set(rest)) == ("window", {"unseen"})


def test_watch_plays_until_ctrl_c(toy_cli):
    toy_cli("train --scene drawn --model-out m.zip")
    assert (
        "Episode 2: 4 steps, return 4, success"
        in toy_cli("eval --model m.zip --engine godot --watch", code=130).out
    )
    assert "no window" in toy_cli("eval --model m.zip --watch", code=2).err


def test_eval_and_resume_say_when_anna_toml_changes_the_game_that_the_model_trained_on(toy_cli):
    Path("anna.toml").write_text("cues.length = 2")
    toy_cli("train --scene cues --model-out m.zip")
    commands = "eval --model m.zip --episodes 2 --no-baselines", "train --resume --timesteps 440"
    assert "did not train with" not in toy_cli(commands[0]).err
    Path("anna.toml").write_text('character = "tank.tscn"\ncues.length = 2')
    for command in commands:
        assert 'sets character = "tank.tscn", which the model did not train with.' in toy_cli(command).err
