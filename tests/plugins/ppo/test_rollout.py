import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.buffers import RolloutBuffer

from anna.core.step import Step
from anna.plugins.ppo.rollout import Decision, Experience, RewardScale, Rollout


def critic(obs):
    return obs[:, 0]


def rollout_of(obs, final_obs, rewards, terminated, truncated, alive, groups):
    """From arrays by time and row. A draw is its own place in them, which shows where it went."""
    places = np.arange(rewards.size).reshape(*rewards.shape, 1)
    decisions, outcomes = [], []
    for t in range(len(rewards)):
        for rows in np.split(np.arange(rewards.shape[1]), groups):
            seen = Step.first(obs[t, rows], len(rows), alive=alive[t, rows])
            decisions.append(Decision(seen, places[t, rows], places[t, rows]))
            ends = terminated[t, rows], truncated[t, rows]
            last = final_obs[t, rows] if np.any(ends) else None
            outcomes.append(Step(obs[t + 1, rows], rewards[t, rows], *ends, last))
    return Rollout(decisions, outcomes, groups)


@given(
    seed=st.integers(0, 2**16),
    length=st.integers(1, 12),
    groups=st.integers(1, 3),
    group_size=st.integers(1, 3),
    gamma=st.floats(0, 1),
    gae_lambda=st.floats(0, 1),
    deaths=st.booleans(),
)
def test_advantages_are_those_of_sb3s_buffer(seed, length, groups, group_size, gamma, gae_lambda, deaths):
    rng, rows = np.random.default_rng(seed), groups * group_size
    obs, final_obs = rng.standard_normal((2, length + 1, rows, 1), np.float32)
    rewards = rng.standard_normal((length, rows), np.float32)
    terminated, truncated, dead = rng.random((3, length, rows)) < 0.2
    alive = ~(dead & deaths)

    buffer = RolloutBuffer(
        length, spaces.Box(-9, 9, (1,)), spaces.Discrete(2), "cpu", gae_lambda, gamma, rows
    )
    ended = np.zeros(rows, bool)
    for t in range(length):
        bootstrap = gamma * critic(final_obs[t]) * (truncated[t] & ~terminated[t])
        buffer.add(
            obs[t],
            np.zeros(rows),
            rewards[t] + bootstrap,
            ended,
            torch.tensor(critic(obs[t])),
            torch.zeros(rows),
        )
        ended = terminated[t] | truncated[t]
    buffer.compute_returns_and_advantage(torch.tensor(critic(obs[-1])), ended)

    rollout = rollout_of(obs, final_obs, rewards, terminated, truncated, alive, groups)
    experience = rollout.experience(critic, gamma, gae_lambda)
    np.testing.assert_allclose(experience.advantages, buffer.advantages[alive], atol=1e-4)
    np.testing.assert_allclose(experience.returns, buffer.returns[alive], atol=1e-4)
    np.testing.assert_array_equal(experience.obs, obs[:-1][alive])
    np.testing.assert_array_equal(experience.draws[:, 0], np.flatnonzero(alive))
    assert sum(decision.steps for decision in rollout.decisions) == alive.sum()


def test_scaled_rewards_do_not_depend_on_their_unit():
    rng = np.random.default_rng(0)
    rewards, ended = rng.standard_normal((64, 8), np.float32), rng.random((64, 8)) < 0.1
    small, large = (RewardScale(0.9)(unit * rewards, ended, np.ones_like(ended)) for unit in (0.1, 1000))
    assert small == pytest.approx(large, rel=1e-3)


def test_prioritising_keeps_whole_entries_in_proportion_to_their_advantages():
    rows, rng = np.arange(40_000), np.random.default_rng(0)
    advantages = 5 + np.float32([1, -1, 3, -3])[rows % 4]
    kept = Experience({"seen": rows}, 2 * rows, rows, advantages, -rows).prioritised(0.05, rng)
    assert len(np.unique(kept.draws)) == len(kept.draws) == 2000
    assert np.array_equal(kept.obs["seen"], kept.draws) and np.array_equal(kept.outputs, 2 * kept.draws)
    assert np.array_equal(kept.advantages, advantages[kept.draws]) and np.array_equal(
        kept.returns, -kept.draws
    )
    assert np.bincount(kept.draws % 4) / 2000 == pytest.approx(np.array([1, 1, 3, 3]) / 8, abs=0.025)
