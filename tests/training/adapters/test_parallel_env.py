"""PettingZoo's side, on the real battle with two agents an army."""

import numpy as np
import pytest

from anna.core.errors import InputError
from anna.core.learner import LearnerContext
from anna.plugins import ppo, sb3
from anna.training.adapters.learners import make_learner
from tests.rl.toys import CountingRun
from tests.training.adapters.envs import scene_of, started

BATTLE = "magent2.environments.battle_v4:parallel_env"
STAY, RIGHT, HIT_RIGHT = 6, 7, 17
ENEMY = 3  # the channel that shows one


def battle(max_cycles=200, **run):
    return started(BATTLE, options={"map_size": 12, "max_cycles": max_cycles}, **run)


def test_teams_spaces_and_limit_come_from_the_environment():
    scene = battle(max_cycles=2, num_envs=2)
    assert (scene.teams, scene.rows, scene.episode_limit) == ((0, 0, 1, 1), 8, 2)
    opening = scene.reset(1)
    assert opening.obs.shape == (8, 13, 13, 5)
    assert opening.state.shape == (2, 12, 12, 5)

    first, last = (scene.step(np.full(8, RIGHT)) for _ in range(2))
    assert not first.ended.any()
    assert last.ended.tolist() == [True, True]
    assert last.truncated.all()
    assert last.alive.all()
    assert (last.obs == opening.obs).all()
    assert (last.final_obs != opening.obs).any()
    assert last.final_state.any()


def test_the_dead_are_paid_once_and_a_wipe_out_ends_the_game():
    scene = battle(num_envs=1)
    step, steps = scene.reset(1), []
    while not step.ended[0]:
        # Each red walks up to the blue that it faces, and the second strikes only once the first has won.
        faces_enemy = step.obs[:2, 6, 7, ENEMY] > 0
        reds = np.where(faces_enemy, HIT_RIGHT, RIGHT)
        reds[1] = STAY if step.alive[2] else reds[1]
        steps.append(step := scene.step(np.array([*reds, STAY, STAY])))

    death = next(index for index, step in enumerate(steps) if step.terminated.any())
    assert steps[death].terminated.tolist() == [False, False, True, False]
    assert steps[death].reward[0] == pytest.approx(4.895)
    assert steps[death].reward[2] == pytest.approx(-0.1)
    assert steps[death].final_obs[2].any()
    for later in steps[death + 1 : -1]:
        assert later.alive.tolist() == [True, True, False, True]
        assert (later.reward[2], later.terminated[2]) == (0, False)
    assert step.terminated.tolist() == [True, True, False, True]
    assert not step.final_state.any()
    assert step.alive.all()


@pytest.mark.parametrize(
    "spec", [ppo.anna_algorithms()[0], sb3.anna_algorithms()[1]], ids=lambda spec: spec.name
)
def test_one_policy_trains_on_every_agent(spec):
    scene, run = battle(max_cycles=10, num_envs=2), CountingRun(400)
    context = LearnerContext(
        observation_space=scene.observation_space, action_space=scene.action_space, teams=scene.teams
    )
    make_learner(spec, context).learn(scene, run)
    assert 400 <= run.steps < 450
    assert run.history("train/value_loss")


def test_agents_with_different_spaces_are_refused():
    with pytest.raises(InputError, match="must share their spaces"):
        scene_of("magent2.environments.adversarial_pursuit_v4:parallel_env")
