import itertools
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import anna
from anna.core.errors import WindowClosedError
from anna.training.evaluation.baselines import (
    ConstantPolicy,
    RandomPolicy,
    best_constant_action,
    candidate_actions,
)
from anna.training.evaluation.episodes import play
from anna.training.evaluation.scores import t_interval, wilson_interval
from tests.toys import Drawn, TableLearner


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


def test_watch_ends_without_an_error_when_the_window_is_closed(toy_cli, monkeypatch):
    def close(_number):
        raise WindowClosedError("The game quit.")

    toy_cli("train --scene drawn --model-out m.zip")
    monkeypatch.setattr("tests.toys.signal.raise_signal", close)
    assert "Episode 2" in toy_cli("eval --model m.zip --engine godot --watch").out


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


def press_ctrl_c_at(monkeypatch, owner, method, call):
    original, calls = getattr(owner, method), itertools.count(1)

    def interrupted(*args):
        if next(calls) == call:
            signal.raise_signal(signal.SIGINT)
        return original(*args)

    monkeypatch.setattr(owner, method, interrupted)


def test_the_models_score_comes_before_the_baselines_and_outlives_them(toy_cli, monkeypatch):
    toy_cli("train --scene cues --model-out m.zip")
    press_ctrl_c_at(monkeypatch, ConstantPolicy, "act", 1)
    outcome = toy_cli("eval --model m.zip --episodes 16 --json", code=130)
    assert outcome.err.index("16 episodes: success rate 100.0%") < outcome.err.index("Playing the baselines")
    result = outcome.json
    assert (result["partial"], result["success_rate"], list(result["baselines"])) == (True, 1, ["random"])
    assert "model (greedy)  100.0%" in outcome.err


def test_an_interrupted_model_is_scored_on_its_whole_batches(toy_cli, monkeypatch):
    toy_cli("train --scene cues --model-out m.zip")
    press_ctrl_c_at(monkeypatch, TableLearner, "act", 10)
    outcome = toy_cli("eval --model m.zip --json", code=130)
    assert [outcome.json[key] for key in ("partial", "episodes", "mean_return")] == [True, 16, 4]
    assert "The score is partial. It covers 16 of 200 episodes." in outcome.err


class Errand(anna.SimpleScene):
    """Game i succeeds by answering 50 + i cues in a row, which only a trained policy does."""

    observation_space, action_space = spaces.Discrete(12), spaces.Discrete(12)
    episode_limit, games, played = 400, 10, 0

    def reset(self, seed):
        self.random, self.right = np.random.default_rng(seed), np.zeros(self.games, int)
        self.cues, self.playing = self.random.integers(12, size=self.games), self.games
        return anna.Step.first(self.cues, self.games)

    def retire(self, games):
        self.playing = int((~games).sum())

    def step(self, actions):
        Errand.played += self.playing
        reward = actions == self.cues
        self.right, self.cues = (self.right + 1) * reward, self.random.integers(12, size=self.games)
        won = self.right >= 50 + np.arange(self.games)
        self.right[won] = 0
        return anna.Step(self.cues, np.float32(reward), won, won & False, success=won)


@pytest.fixture
def errand(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            return [anna.SceneSpec(name="errand", factory=f"{__name__}:Errand")]

    toy_cli("train --scene errand --algo table --timesteps 3000 --model-out m.zip")
    Errand.played = 0


@pytest.mark.usefixtures("errand")
def test_baselines_that_time_out_cost_about_what_the_model_does_and_say_how_much_they_played(toy_cli):
    outcome = toy_cli("eval --model m.zip --json")
    own = outcome.json["episodes"] * outcome.json["mean_length"]
    assert (outcome.json["partial"], own, Errand.played - own < 2 * own) == (False, 10_900, True)
    assert "random (20 episodes)" in outcome.err
    toy_cli("report --episodes 10 --out page.html")
    assert "random actions (5 episodes)" in Path("page.html").read_text()
    asked = toy_cli("eval --model m.zip --episodes 10 --set baseline_episodes=10 --json").json
    assert [score["episodes"] for score in asked["baselines"].values()] == [10, 10]


@pytest.mark.usefixtures("errand")
def test_the_first_episodes_of_an_interrupted_batch_are_counted_but_not_scored(toy_cli, monkeypatch):
    press_ctrl_c_at(monkeypatch, TableLearner, "act", 53)
    outcome = toy_cli("eval --model m.zip --json", code=130)
    assert (outcome.json["episodes"], "success_rate" in outcome.json) == (0, False)
    assert outcome.json["unscored"] == {"episodes": 3, "successes": 3, "mean_return": 51}
    assert "3 episodes had ended, with 3 succeeding" in outcome.err


def test_eval_reports_its_progress(toy_cli):
    toy_cli("train --scene cues --model-out m.zip")
    lines = toy_cli("eval --model m.zip --episodes 16 --progress json").err.splitlines()
    events = [event for event in map(json.loads, lines) if event["event"] == "progress"]
    ends = {event["task"]: (event["done"], event["total"]) for event in events}
    assert (events[0]["done"], ends["model"]) == (0, (16, 16))
    assert {"random", "constant"} < ends.keys()
    assert all(done == total for done, total in ends.values())
