"""A replay row is one cycle of one team, whoever dies when."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from anna.core.errors import InputError
from anna.core.step import Step
from anna.plugins.qmix.replay import TeamReplay
from tests.rl.toys import reloaded

SEEN, STATE = spaces.Box(0, 99, (3,)), spaces.Box(0, 99, (2,))
TEAMS = np.array([0, 1, 0, 1, 1])
GAMES = 2


def replay_of(capacity, teams=TEAMS):
    replay = TeamReplay(SEEN, capacity)
    replay.fit(teams, STATE)
    return replay


def shown(time):
    """Observations hold the time, the game and the agent; states, the time and the game."""
    obs = np.float32([(time, game, agent) for game in range(GAMES) for agent in range(len(TEAMS))])
    return obs, obs[:: len(TEAMS), :2]


def play(replay, rng, cycles):
    """What each row should hold, by time, game and team. A last observation has the time negated."""
    alive, wanted = np.ones((GAMES, len(TEAMS)), bool), {}
    obs, state = shown(0)
    replay.begin(Step.first(obs, alive.size, alive=alive.ravel(), state=state))
    for time in range(cycles):
        actions, rewards = rng.integers(9, size=alive.shape), rng.random(alive.shape, np.float32) * alive
        left, cut = alive & (rng.random(alive.shape) > 0.25), rng.random(GAMES) < 0.2
        over = cut | ~left.any(1)
        for game, team in np.ndindex(GAMES, 2):
            own = team == TEAMS
            if alive[game, own].any():
                then = -(time + 1) if over[game] else time + 1
                following = [(then, game, agent) for agent in np.flatnonzero(own & left[game])]
                taken = actions[game, own & alive[game]].tolist()
                wanted[time, game, team] = alive[game, own], taken, rewards[game, own].mean(), following
        ends = (alive & ~left).ravel(), (left & over[:, None]).ravel()
        alive = left | over[:, None]
        (obs, state), (last_obs, last_state) = shown(time + 1), shown(-(time + 1))
        extra = {"game_over": over, "alive": alive.ravel(), "state": state, "final_state": last_state}
        replay.add(actions.ravel(), Step(obs, rewards.ravel(), *ends, last_obs, **extra))
    return wanted


@given(seed=st.integers(0, 999), capacity=st.sampled_from([48, 70, 1000]), saved=st.booleans())
def test_rows_hold_what_happened(seed, capacity, saved):
    replay = replay_of(capacity)
    wanted = play(replay, np.random.default_rng(seed), 12)
    if saved:
        state, replay = reloaded(replay.state_dict()), TeamReplay(SEEN, 60 if capacity == 70 else capacity)
        replay.load_state_dict(state)
    assert len(replay) == len(wanted) if capacity == 1000 else 4 <= len(replay) <= capacity // 3
    for number in replay.numbers():
        row = replay.transitions(np.array([number]))
        (time, game), team = row.now.state[0], row.now.teams[0]
        alive, actions, reward, following = wanted.pop((time, game, team))
        assert row.now.alive[0].tolist() == [*alive, False][:3]
        assert row.now.obs.tolist() == [[time, game, agent] for agent in np.flatnonzero(team == TEAMS)[alive]]
        assert (row.actions.tolist(), row.rewards[0]) == (actions, pytest.approx(reward))
        assert row.goes_on[0] == bool(following)
        assert list(map(tuple, row.following.obs)) == following
        assert list(map(tuple, row.following.state)) == [each[:2] for each in following[:1]]


def test_another_team_size_starts_afresh():
    replay = replay_of(1000)
    play(replay, np.random.default_rng(0), 3)
    replay.fit(TEAMS, STATE)
    assert len(replay) > 0
    replay.fit([0] * 7, STATE)
    assert len(replay) == 0


def test_too_small_a_buffer_is_refused():
    with pytest.raises(InputError, match="Raise buffer_size to 48"):
        play(replay_of(47), np.random.default_rng(0), 1)
