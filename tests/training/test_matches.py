"""Self-play between teams: the league, its ratings, and difficulty levels."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import anna
from anna.toolkit.playing import ConstantPolicy
from anna.training.adapters.matches import MatchScene, Rival
from anna.training.models.model_file import read_model
from anna.training.scenes.league import FixedRivals, League

CARDS = 8


class HighCard(anna.SimpleScene):
    """Each agent names a card, and the team with the higher sum wins. An agent sees its row."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(CARDS)

    def __init__(self, teams="ab", policies="xx", matches=16):
        self.match_seats = tuple(map(anna.Seat, teams, policies))
        self.games = matches * len(teams)
        self._signs = np.where(np.array([*teams]) == teams[0], 1, -1)

    def reset(self, seed):
        return anna.Step.first(np.arange(self.games, dtype=np.float32)[:, None] / self.games, self.games)

    def step(self, actions):
        lead = np.sign(actions.reshape(-1, len(self.match_seats)) @ self._signs)[:, None] * self._signs
        over, obs = np.ones(self.games, bool), self.reset(0).obs
        return anna.Step(obs, lead.ravel().astype(np.float32), over, ~over, obs, lead.ravel() > 0)


def matched(scene, rivals=None, learns=False):
    rivals = rivals or FixedRivals(Rival(ConstantPolicy([np.int64(3)])))
    wrapped = MatchScene(scene, lambda _: rivals, learns=learns)
    wrapped.start()
    return wrapped


def rows_of(step, scene):
    return (step.obs[:, 0] * scene.unwrapped.games).round().tolist()


def test_like_teams_change_sides_after_each_match():
    scene = matched(HighCard("abab", "xxxx", matches=2))
    assert rows_of(scene.reset(0), scene) == [0, 2, 5, 7]
    step = scene.step(np.array([4, 3, 0, 3]))
    assert (step.reward.tolist(), step.success.tolist()) == ([1, 1, -1, -1], [True, True, False, False])
    assert (step.final_obs[:, 0] * 8).tolist() == [0, 2, 5, 7]
    assert rows_of(step, scene) == [1, 3, 4, 6]


def test_unlike_teams_keep_their_sides_and_with_one_copy_all_learn():
    scene = matched(HighCard("abb", "xyy", matches=2), learns=True)
    assert rows_of(scene.reset(1), scene) == rows_of(scene.step(np.zeros(3, int)), scene) == [0, 4, 5]
    assert matched(HighCard("abb", "xyy", matches=1), learns=True).games == 3
    assert matched(HighCard("abb", "xyy", matches=1)).games == 1


def test_a_rating_moves_by_the_surprise_of_each_result():
    class Pool:
        rating, steps, past = 1400, 0, ()

        def policy(self, **_):
            return None

    league = League(anna.SceneContext(name="", run=anna.RunSettings(), log_dir=Path()), Pool())
    league.draw = lambda _: Rival(ConstantPolicy([np.int64(3)]), 1000)
    scene = matched(HighCard(matches=1), league)
    scene.reset(0)
    assert scene.step(np.array([3])).metrics["elo"][0] == pytest.approx(1400 + 4 * (0.5 - 10 / 11))
    before = league.rating
    assert scene.step(np.array([0])).metrics["elo"][0] < before - 3.6
    assert before - 3.6 < scene.step(np.array([7])).metrics["elo"][0] < before - 3

    before, alone = league.rating, matched(HighCard("abb", "xyy", matches=1), league, learns=True)
    alone.reset(0)
    assert "elo" not in alone.step(np.array([7, 0, 0])).metrics and league.rating == before


def test_the_model_outgrows_its_past_and_exports_weaker_selves(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            recommends = {
                "ppo.rollout": 256,
                "ppo.n_epochs": 2,
                "ppo.learning_rate": 3e-3,
                "sample_actions": True,
            }
            return [anna.SceneSpec(name="cards", factory=f"{__name__}:HighCard", recommends=recommends)]

    toy_cli("train --scene cards --timesteps 4k --set self_play.snapshots=5")
    run = toy_cli("train --resume --timesteps 12k --json").json
    state = read_model(Path(run["model"])).state
    ratings = [each["rating"] for each in state["selves"]]
    assert len(ratings) == 5 and state["selves"][0]["steps"] == 0
    assert state["rating"] > min(ratings) + 50
    assert "episode/elo" in json.loads(Path(run["run_dir"], "metrics.jsonl").read_text().splitlines()[-1])

    def wins(opponent):
        return toy_cli(f"eval --no-baselines --json --opponent {opponent} --model", run["model"]).json[
            "win_rate"
        ]

    assert wins("random") > 0.7
    assert wins("past:0") > wins("past:1") + 0.2
    assert "Did you mean 'past'" in toy_cli("eval --opponent psat --model", run["model"], code=2).err
    assert "cannot be the opponent" in toy_cli("eval --opponent script --model", run["model"], code=2).err

    pytest.importorskip("onnxruntime")
    for level in (0, 1):
        toy_cli(f"export --format onnx --difficulty {level} --out {level}.onnx --model", run["model"])
    toy_cli("export --format onnx --out final.onnx --model", run["model"])
    assert Path("0.onnx").read_bytes() != Path("1.onnx").read_bytes() == Path("final.onnx").read_bytes()


def test_a_model_without_self_play_has_no_difficulty(toy_cli):
    model = toy_cli("train --scene cues --json").json["model"]
    assert "no rated snapshots" in toy_cli("export --format onnx --difficulty 0.5 --model", model, code=2).err
