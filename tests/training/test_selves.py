"""The hook that lends a scene the model's past and present."""

import numpy as np
import torch
from gymnasium import spaces

from anna.core.learner import LearnerContext
from anna.plugins.dqn.learner import DQNLearner
from anna.training.models.self_play import SelfPlayPool
from tests.rl.toys import CountingRun, reloaded

OBS, STARTS = np.zeros((1, 2), np.float32), np.ones(1, bool)


def blank():
    return DQNLearner(
        LearnerContext(observation_space=spaces.Box(0, 1, (2,)), action_space=spaces.Discrete(3))
    )


def prefer(learner, action):
    with torch.no_grad():
        learner.network.advantage.linears[0].bias.copy_(100 * torch.eye(3)[action])


def choices(selves):
    return [each.policy(sample=False, seed=0).act(OBS, STARTS)[0] for each in (*selves.past, selves)]


def test_the_past_stays_as_it_was_and_survives_a_checkpoint():
    learner = blank()
    selves, again = SelfPlayPool(lambda: learner, blank), SelfPlayPool(lambda: learner, blank)
    for action in (2, 0):
        prefer(learner, action)
        selves.remember(5)
    prefer(learner, 1)
    again.load_state(reloaded(selves.state()))
    assert choices(selves) == choices(again) == [2, 0, 1]


def test_thinning_keeps_the_newest_and_spreads_the_rest():
    learner = blank()
    selves = SelfPlayPool(lambda: learner, blank)
    for steps in range(1, 41):
        selves.run = CountingRun(40, steps=steps)
        selves.remember(5)
    ages = [0, *(each.steps for each in selves.past)]
    assert (len(ages), ages[-1]) == (6, 40)
    assert np.diff(ages).max() <= 16
    selves.remember(1)
    assert [each.steps for each in selves.past] == [40]
