"""The replays against a plain record of what each agent did."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from anna.core.errors import InputError
from anna.core.step import Step
from anna.rl.replay.episodes import EpisodeReplay
from anna.rl.replay.steps import Replay
from anna.rl.replay.sum_tree import SumTree
from tests.rl.toys import reloaded

GAMMA = 0.5
ACTIONS = spaces.Discrete(10**6)
SERIALS = spaces.Box(0, 10**6, (3, 1), np.int64)


@dataclass
class Life:
    seen: list
    rewards: list = field(default_factory=list)
    terminated: bool = False
    over: bool = False


class Crowd:
    """Rows that die, are cut short and return at random. Each frame is a new serial number, in stacks of 3.

    An action is the number of the frame that it answers, which is how a drawn transition is recognised.
    """

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.serial = 0
        self.lives = []
        self.steps = {}  # by action: the life, and the time within it

    def play(self, replay, rows, rounds):
        for life in self.lives:
            life.over = True
        self.lives = [self._born() for _ in range(rows)]
        replay.begin(Step.first(self._obs(self.lives), rows))
        for _ in range(rounds):
            for group in (slice(0, rows // 2), slice(rows // 2, rows)):
                replay.add(*self._step(range(rows)[group]), group)

    def _frame(self):
        self.serial += 1
        return self.serial

    def _born(self):
        return Life([[self._frame() for _ in range(3)]])

    def _obs(self, lives):
        return np.array([life.seen[-1] for life in lives]).reshape(-1, 3, 1)

    def _step(self, rows):
        lives = [self.lives[row] for row in rows]
        actions = np.array([0 if life.over else life.seen[-1][-1] for life in lives])
        rewards = self.rng.integers(1, 9, len(lives)).astype(np.float32)
        terminated, truncated = np.zeros((2, len(lives)), bool)
        for index, life in enumerate(lives):
            if not life.over:
                self.steps[actions[index]] = life, len(life.rewards)
                life.rewards.append(rewards[index])
                life.seen.append([*life.seen[-1][1:], self._frame()])
                terminated[index], truncated[index] = self.rng.random(2) < 0.12
                life.terminated, life.over = terminated[index], terminated[index] or truncated[index]
        final_obs = self._obs(lives)
        for row in rows:
            if self.lives[row].over and self.rng.random() < 0.6:
                self.lives[row] = self._born()
        lives = [self.lives[row] for row in rows]
        alive = np.array([not life.over for life in lives])
        return actions, Step(self._obs(lives), rewards, terminated, truncated, final_obs, alive=alive)

    def check(self, batch, obs, next_obs, n_steps, piece=10**6):
        for row, action in enumerate(batch.actions):
            life, time = self.steps[action]
            end = min(time + n_steps, len(life.rewards), (time // piece + 1) * piece)
            assert life.over or end in (time + n_steps, (time // piece + 1) * piece)
            assert obs[row].ravel().tolist() == life.seen[time]
            assert batch.returns[row] == sum(GAMMA**k * r for k, r in enumerate(life.rewards[time:end]))
            if life.terminated and end == len(life.rewards):
                assert batch.discounts[row] == 0
            else:
                assert batch.discounts[row] == GAMMA ** (end - time)
                assert next_obs[row].ravel().tolist() == life.seen[end]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 999),
    capacities=st.tuples(st.integers(66, 200), st.integers(66, 200)),
    n_steps=st.integers(1, 4),
    alpha=st.sampled_from([0, 0.6]),
    frame_stack=st.booleans(),
)
def test_every_transition_is_one_that_happened(seed, capacities, n_steps, alpha, frame_stack):
    """Through overwriting, deaths, time limits, other row counts and a resume into another capacity."""
    crowd, state = Crowd(seed), None
    for capacity, rows in zip(capacities, (6, 3), strict=True):
        replay = Replay(
            SERIALS, ACTIONS, capacity, gamma=GAMMA, n_steps=n_steps, alpha=alpha, frame_stack=frame_stack
        )
        if state:
            replay.load_state_dict(state)
        for rounds in (5, 25):
            crowd.play(replay, rows, rounds)
            batch = replay.sample(200, crowd.rng)
            crowd.check(batch, batch.obs, batch.next_obs, n_steps)
            assert len(replay) == np.count_nonzero(replay.ring["priority"])
            replay.reprioritize(batch, crowd.rng.random(200))
        state = reloaded(replay.state_dict())


@pytest.mark.parametrize("frame_stack", [False, True])
def test_each_step_of_a_living_row_is_stored_and_nothing_else(frame_stack):
    crowd, replay = Crowd(0), Replay(SERIALS, ACTIONS, 999, gamma=GAMMA, n_steps=3, frame_stack=frame_stack)
    crowd.play(replay, 4, 30)
    crowd.play(replay, 4, 0)
    assert len(replay) == len(crowd.steps)
    assert set(replay.sample(3000, crowd.rng).actions) == set(crowd.steps)


def _chain(length, **options):
    replay = Replay(spaces.Box(0, 99, (1,)), ACTIONS, 50, gamma=GAMMA, **options)
    replay.begin(Step.first(np.zeros((1, 1)), 1))
    for time in range(length):
        replay.add(np.array([time]), Step.first(np.full((1, 1), time + 1), 1))
    return replay


def test_priorities_decide_the_draws_and_the_weights():
    replay, rng = _chain(4, alpha=0.5), np.random.default_rng(0)
    replay.reprioritize(replay.transitions(np.arange(4)), np.array([1, -4, 9, 16], np.float32))
    batch = replay.sample(1000, rng, beta=0.5)
    np.testing.assert_allclose(np.bincount(batch.actions), [100, 200, 300, 400], atol=1)
    np.testing.assert_allclose(batch.weights, (batch.actions + 1) ** -0.5, rtol=1e-5)
    assert replay.sample(2, rng, beta=0.5).weights[1] < 0.6  # by the buffer's largest, not the batch's

    replay.add(np.array([4]), Step.first(np.zeros((1, 1)), 1))
    assert replay.ring["priority"][4] == pytest.approx(16)


@given(st.lists(st.tuples(st.integers(0, 1999), st.sampled_from([0, 1e-9, 0.3, 1, 1e6])), min_size=1))
def test_the_sum_tree_agrees_with_a_running_sum(changes):
    tree, weights = SumTree(2000), np.zeros(2000)
    for index, weight in [*changes, (77, 0.5)]:
        tree.set(np.array([index]), weight)
        weights[index] = weight
    assert tree.total == pytest.approx(weights.sum())
    assert tree.least == weights[weights > 0].min()
    shares = np.linspace(0, 1, 101)
    found, ends = tree.find(shares), weights.cumsum() / weights.sum()
    assert weights[found].all()
    assert np.all(ends[found] >= shares - 1e-9)
    assert np.all(ends[found] - weights[found] / weights.sum() <= shares + 1e-9)


def test_an_atari_transition_takes_one_frame_of_bytes():
    replay = Replay(spaces.Box(0, 255, (4, 84, 84), np.uint8), ACTIONS, 100, gamma=1, frame_stack=True)
    assert replay.ring["obs"].dtype == np.uint8
    assert replay.ring.entry_bytes < 7200


def test_floats_can_be_kept_at_half_the_size():
    assert _chain(3, storage="float16").sample(1, np.random.default_rng(0)).obs.dtype == np.float16


def test_frames_that_do_not_slide_are_refused():
    replay = Replay(SERIALS, ACTIONS, 50, gamma=1, frame_stack=True)
    replay.begin(Step.first(np.arange(3).reshape(1, 3, 1), 1))
    with pytest.raises(InputError, match="Turn frame_stack off"):
        replay.add(np.zeros(1), Step.first(np.arange(3).reshape(1, 3, 1), 1))


def test_a_buffer_too_small_for_the_rows_is_refused():
    with pytest.raises(InputError, match="Raise buffer_size to 400"):
        _chain(0).begin(Step.first(np.zeros((100, 1)), 100))


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    capacity=st.integers(100, 300),
    n_steps=st.integers(1, 3),
    longest=st.sampled_from([3, 99]),
)
def test_episodes_come_whole_in_order_and_without_padding(seed, capacity, n_steps, longest):
    crowd, state = Crowd(seed), None
    for rows in (5, 2):
        replay = EpisodeReplay(SERIALS, ACTIONS, capacity, gamma=GAMMA, n_steps=n_steps, longest=longest)
        if state:
            replay.load_state_dict(state)
        crowd.play(replay, rows, 30)
        batch = replay.sample(8, crowd.rng)
        obs, later = (each.obs[each.moments] for each in (batch.obs, batch.next_obs))
        crowd.check(batch, obs, later, n_steps, longest)
        times, episodes = np.divmod(batch.obs.moments, 8)
        np.testing.assert_array_equal(batch.obs.actions[times, episodes], batch.actions)
        for episode in range(8):
            lives, own_times = zip(
                *(crowd.steps[each] for each in batch.actions[episodes == episode]), strict=True
            )
            assert len(set(map(id, lives))) == 1
            assert own_times[0] % longest == 0
            assert own_times == tuple(range(own_times[0], min(own_times[0] + longest, len(lives[0].rewards))))
        state = reloaded(replay.state_dict())


def test_every_episode_is_drawn_the_first_included():
    crowd, replay = Crowd(1), EpisodeReplay(SERIALS, ACTIONS, 999, gamma=GAMMA)
    crowd.play(replay, 2, 20)
    crowd.play(replay, 2, 0)
    assert set(replay.sample(200, crowd.rng).actions) == set(crowd.steps)
