"""Two learners unlike PPO, through the real runner: one for teams, and one that works in rounds."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import anna
from tests.toys import TableLearner

SQUAD, STEPS, PILE = 3, 4, 10


class Minefield(anna.SimpleScene):
    """A squad sees which of two paths is safe. A wrong step kills an agent; the team wins if all get through.

    The reward is the team's alone, and only the global state says who earned it.
    """

    observation_space = spaces.Discrete(2)
    action_space = spaces.Discrete(2)
    state_space = spaces.MultiBinary(SQUAD)
    games, teams, success_name = 6, (0,) * SQUAD, "win_rate"

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        self.alive, self.age = np.ones((self.games, SQUAD), bool), np.zeros(self.games, int)
        return anna.Step.first(self.look(), self.rows, alive=self.alive.flatten(), state=self.alive.copy())

    def look(self):
        self.safe = self.random.integers(2, size=self.alive.shape)
        return (self.safe * self.alive).ravel()

    def step(self, actions):
        died = self.alive & (actions.reshape(self.alive.shape) != self.safe)
        survivors = self.alive & ~died
        self.age += 1
        over = (self.age == STEPS) | ~survivors.any(axis=1)
        self.age[over] = 0
        self.alive = survivors | over[:, None]
        return anna.Step(
            obs=self.look(),
            reward=np.repeat(survivors.mean(axis=1), SQUAD).astype(np.float32),
            terminated=(died | (survivors & over[:, None])).ravel(),
            truncated=np.zeros(self.rows, bool),
            success=survivors.all(axis=1),
            game_over=over,
            alive=self.alive.flatten(),
            state=self.alive.copy(),
            final_state=survivors,
        )


class TeamLearner(TableLearner):
    def __init__(self, context):
        super().__init__(context)
        assert (context.teams, context.state_space) == (Minefield.teams, Minefield.state_space)

    def learn(self, scene, run):
        random = np.random.default_rng([run.seed, 1])  # not the numbers that the scene draws
        step = scene.reset(run.seed)
        while run.remaining:
            obs, alive, actions = step.obs, step.alive, random.integers(2, size=scene.rows)
            step = scene.step(actions)
            self.update(obs[alive], actions[alive], step.final_state.ravel()[alive])
            run.tick(alive.sum())


class Nim(anna.SimpleScene):
    """Take one or two stones; the last stone wins. It is judged by matches against perfect play."""

    observation_space = spaces.Discrete(PILE + 1)
    action_space = spaces.Discrete(2)
    success_name, has_opponent = "win_rate", True

    def reset(self, seed):
        pytest.fail("a round-based learner and its evaluation need no stepping")

    step = reset

    def after(self, stones, action):
        return max(stones - action - 1, 0)

    def evaluate(self, policy, episodes, seed, max_steps):
        wins = np.array([self.match(policy, (7, 8, 10)[(seed + index) % 3]) for index in range(episodes)])
        return anna.Episodes(np.where(wins, 1.0, -1.0), np.ones(episodes), wins)

    def match(self, policy, stones):
        while stones := self.after(stones, int(policy.act(np.array([stones]), np.ones(1, bool))[0])):
            if not (stones := self.after(stones, max(stones % 3 - 1, 0))):
                return False
        return True


class RoundLearner(TableLearner):
    """Each round searches every position one move deep, with the scene's own rules."""

    def learn(self, scene, run):
        rules = scene.unwrapped
        while run.remaining:
            with run.timed("learning"):
                values = np.r_[-1, self.table[1:].max(axis=1)]
                self.table[:] = [
                    [-values[rules.after(n, action)] for action in (0, 1)] for n in range(PILE + 1)
                ]
            run.tick(PILE, {"rounds/solved": np.count_nonzero(values)})


class Games:
    @anna.hookimpl
    def anna_scenes(self):
        return [
            anna.SceneSpec(name=scene.__name__, factory=f"{__name__}:{scene.__name__}")
            for scene in (Minefield, Nim)
        ]

    @anna.hookimpl
    def anna_algorithms(self):
        return [
            anna.AlgorithmSpec(name=name, factory=f"{__name__}:{name}", settings="tests.toys:TableSettings")
            for name in ("TeamLearner", "RoundLearner")
        ]


def test_a_team_learns_from_alive_masks_and_the_global_state(toy_cli):
    toy_cli.register(Games)
    trained = toy_cli("train --scene Minefield --algo TeamLearner --timesteps 600 --json").json
    assert 600 <= trained["timesteps"] < 618
    assert trained["training_means"]["win_rate"] < 0.1  # it explores at random
    result = toy_cli("eval --episodes 20 --json --model", trained["model"]).json
    assert (result["win_rate"], result["mean_return"], result["mean_length"]) == (1, STEPS, STEPS)
    assert result["baselines"]["random"]["win_rate"] < 0.1
    assert "success_rate" not in result


def test_a_round_based_learner_is_resumed_and_judged_by_its_scene(toy_cli):
    toy_cli.register(Games)
    early = toy_cli("train --scene Nim --algo RoundLearner --timesteps 20 --opponent perfect --json").json
    assert toy_cli("eval --json --model", early["model"]).json["win_rate"] < 0.5
    toy_cli("train --resume --timesteps 80")
    result = toy_cli("eval --json --model", early["model"]).json
    assert result["win_rate"] == 1
    assert result["baselines"]["constant"]["win_rate"] < 0.5
    assert (
        json.loads(Path(early["run_dir"], "metrics.jsonl").read_text().splitlines()[-1])["rounds/solved"]
        == 11
    )
