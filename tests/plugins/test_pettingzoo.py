"""`pettingzoo:MODULE`. This module is itself one: a relay in which runners join and leave."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv
from PIL import Image

from anna.core.config import Request
from anna.core.registry import Registry
from anna.training.scenes.opening import open_scene

RELAY = f"pettingzoo:{__name__}"
BATTLE = "pettingzoo:magent2.environments.battle_v4"
SMALL = "--set pettingzoo.kwargs.map_size=12 --set pettingzoo.kwargs.max_cycles=5"


class Relay(ParallelEnv):
    """`early_0` runs in steps 0 and 1, and `late_0` in 1 to 3. Each earns 1 for naming the step's parity."""

    possible_agents = ("early_0", "late_0")

    def observation_space(self, agent):
        return spaces.Discrete(2)

    action_space = observation_space

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, ["early_0"]
        return {"early_0": 0}, {}

    def step(self, actions):
        assert list(actions) == self.agents
        rewards = {agent: float(action == self.time % 2) for agent, action in actions.items()}
        self.time += 1
        ends = {agent: self.time == (2 if agent == "early_0" else 4) for agent in actions}
        self.agents = ["early_0", "late_0"] if self.time == 1 else ["late_0"]  # even once it has ended
        return dict.fromkeys(self.possible_agents, self.time % 2), rewards, ends, {}, {}


def parallel_env(broken=None):
    env = Relay()
    if broken == "agents":
        env.possible_agents = ()
    return object() if broken == "kind" else env


def opened(**settings):
    return open_scene(Request(Registry(), {"num_envs": 1, **settings}).resolve(), "train", 0, Path("logs"))


def test_agents_join_and_die_in_mid_episode():
    with opened(scene=RELAY) as scene:
        scene.start()
        steps = [scene.reset(0), *(scene.step(np.full(2, time % 2)) for time in range(4))]
    assert [step.alive.tolist() for step in steps] == [[1, 0], [1, 1], [0, 1], [0, 1], [1, 0]]
    assert [step.reward.tolist() for step in steps[1:]] == [[1, 0], [1, 1], [0, 1], [0, 1]]
    assert [step.ended[0] for step in steps] == [False] * 4 + [True]


def test_teams_follow_the_names_unless_told_otherwise():
    with opened(scene=RELAY) as apart, opened(scene=RELAY, one_team=True) as together:
        assert (apart.teams, together.teams) == ((0, 1), (0, 0))


def test_a_team_learns_with_agents_that_come_and_go(cli):
    quick = "--set one_team=true --set learning_starts=50 --set learning_rate=0.01 --set gamma=0.5"
    cli(f"train --scene {RELAY} --algo vdn --timesteps 800 --model-out relay.zip {quick}")
    assert cli("eval --model relay.zip --episodes 1 --no-baselines --json").json["mean_return"] == 2.5


def test_an_opponent_plays_all_but_the_last_team():
    kwargs = {"pettingzoo.kwargs.map_size": 12}
    with opened(scene=BATTLE, **kwargs) as whole, opened(scene=BATTLE, opponent="random", **kwargs) as blue:
        whole.start(), blue.start()
        assert (blue.teams, blue.rows) == ((0, 0), 2)
        assert np.array_equal(blue.reset(1).obs, whole.reset(1).obs[2:])
        steps = [blue.step(np.full(2, 6)) for _ in range(6)]
    assert all(step.reward == pytest.approx(-0.005) for step in steps[1:])
    assert not np.array_equal(steps[1].state, steps[-1].state)  # red moved


def test_magent2_trains_plays_a_model_and_is_filmed(cli):
    cli(f"train --scene {BATTLE} --algo qmix --timesteps 200 --model-out m.zip {SMALL}")
    played = cli("eval --model m.zip --opponent m.zip --episodes 1 --no-baselines --video m.gif --json").json
    assert played["mean_length"] == 5
    assert min(Image.open("m.gif").size) > 50


@pytest.mark.filterwarnings("ignore:The old environment creation API")
@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("pettingzoo:no_such_module", "PYTHONPATH"),
        ("pettingzoo:os:system", "not the name of a module"),
        ("pettingzoo:json", "has no parallel_env"),
        ("pettingzoo:classic.tictactoe_v3", "take turns"),
        (f"{RELAY} --set pettingzoo.kwargs.size=3", "Check pettingzoo.kwargs"),
        (f"{RELAY} --set pettingzoo.kwargs.broken=kind", "must return a pettingzoo.ParallelEnv"),
        (f"{RELAY} --set pettingzoo.kwargs.broken=agents", "possible_agents"),
        (f"{RELAY} --render", "without --render"),
        (f"{RELAY} --opponent league", "Unknown opponent 'league'"),
        (f"{RELAY} --opponent random --set one_team=true", "has one team"),
        (f"{RELAY} --algo qmix", "needs a global state"),
    ],
)
def test_clear_errors(cli, flags, complaint):
    assert complaint in " ".join(cli(f"train --scene {flags}", code=2).err.split())


def test_another_version_of_an_environment_is_named(cli):
    refusal = cli("train --scene pettingzoo:magent2.environments.battlefield_v1", code=2).err
    assert "Did you mean pettingzoo:magent2.environments.battlefield_v5?" in refusal
