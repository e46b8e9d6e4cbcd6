import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from anna.core.errors import InputError
from anna.core.settings import Settings
from tests.training.adapters.envs import QUIT, WAIT, scene_of, started


@pytest.mark.parametrize(
    ("factory", "options"), [("Clock", {}), *(("clocks", {"mode": mode}) for mode in AutoresetMode)]
)
def test_an_ended_game_restarts_in_the_same_step_and_keeps_its_last_observation(factory, options):
    scene = started(factory, options=options, num_envs=2)
    opening = scene.reset(10)
    first, second, third = (
        scene.step(np.array(actions)) for actions in ([WAIT, WAIT], [QUIT, WAIT], [WAIT, WAIT])
    )

    assert opening.obs.tolist() == [[10, 0], [11, 0]]
    assert first.obs.tolist() == [[10, 1], [11, 1]]
    assert first.final_obs is None
    assert second.obs.tolist() == [[10, 0], [11, 2]]
    assert second.final_obs.tolist() == [[10, 2], [11, 2]]
    assert (second.terminated.tolist(), second.success[0]) == ([True, False], True)
    assert third.obs.tolist() == [[10, 1], [11, 0]]
    assert third.final_obs.tolist() == [[10, 1], [11, 3]]
    assert (third.truncated.tolist(), third.success[1]) == ([False, True], False)
    assert third.reward.tolist() == [1, 1]


def test_a_vector_env_that_resets_only_in_the_next_step_is_not_alive_for_it():
    scene = started("gymnasium:make_vec", options={"id": "CartPole-v1"}, num_envs=4)
    step, waited = scene.reset(0), 0
    for _ in range(40):
        acting = np.ones(4, bool) if step.alive is None else step.alive
        step = scene.step(np.ones(4, int))
        assert (step.reward == acting).all()  # every real step of CartPole pays 1
        waited += (~acting).sum()
    assert waited > 4


def test_a_repeated_action_sums_its_rewards_and_stops_with_the_episode():
    scene = started("Clock", num_envs=1, action_repeat=2)
    scene.reset(0)
    assert [scene.step(np.array([WAIT])).reward[0] for _ in range(3)] == [2, 1, 2]
    assert scene_of("gymnasium:make", options={"id": "CartPole-v1"}, action_repeat=3).episode_limit == 167


@pytest.mark.parametrize(
    ("arguments", "games"),
    [
        ({}, 8),
        ({"timesteps": 8000}, 1),
        ({"timesteps": 8000, "num_envs": 5}, 5),
        ({"num_envs": 5, "render": True}, 1),
        ({"purpose": "eval", "episodes": 3, "timesteps": 10}, 3),
    ],
)
def test_the_number_of_copies(arguments, games):
    assert len(started("Clock", **arguments).reset(0).obs) == games


@pytest.mark.parametrize(
    ("observations", "size"),
    [
        (spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (2,))]), 5),
        (spaces.Discrete(4, start=-2), 4),
        (spaces.Box(0, 1, ()), 1),
    ],
)
def test_tangled_observations_are_flattened(observations, size):
    nested = spaces.Dict(plain=spaces.Discrete(2), tangled=observations)
    scene = started("Shaped", options={"observations": nested, "actions": spaces.Discrete(2)}, num_envs=1)
    obs, shown = scene.reset(0).obs, scene.envs[0].shown
    assert scene.observation_space["tangled"].shape == (size,)
    assert obs["plain"] == [shown["plain"]]
    assert obs["tangled"].tolist() == [spaces.flatten(observations, shown["tangled"]).tolist()]


@pytest.mark.parametrize(
    ("actions", "chosen", "taken"),
    [
        (spaces.Discrete(3, start=-1), 0, -1),
        (spaces.MultiDiscrete([[2], [3]], start=[[5], [0]]), [1, 2], [[6], [2]]),
    ],
)
def test_choices_count_from_zero(actions, chosen, taken):
    scene = started("Shaped", options={"observations": spaces.Discrete(2), "actions": actions}, num_envs=1)
    scene.reset(0)
    scene.step(np.array([chosen]))
    assert scene.action_space.contains(np.array(chosen))
    assert scene.envs[0].taken.tolist() == taken


class ClockSettings(Settings):
    limit: int = 1
    colour: str = "red"


@pytest.mark.parametrize(("settings", "more"), [(ClockSettings(), {"toy.colour": "red"}), ({"limit": 1}, {})])
def test_settings_reach_the_factory_and_are_pinned(settings, more):
    scene = started("Clock", settings=settings, num_envs=1)
    scene.reset(0)
    assert scene.step(np.array([WAIT])).truncated.all()
    assert scene.pinned == {"toy.limit": 1, "action_repeat": 1} | more


def shaped(observations, actions):
    return {"options": {"observations": observations, "actions": actions}}


@pytest.mark.parametrize(
    ("factory", "arguments", "words"),
    [
        ("Clock", {"settings": {"limt": 1}}, "Did you mean 'limit'"),
        ("Shaped", {}, "missing a required argument: 'observations'"),
        ("pathlib:Path", {}, "which anna cannot play"),
        ("math:pi", {}, "cannot be called"),
        ("clocks", {"settings": {"mode": "sometimes"}}, "refused {'mode': 'sometimes'}"),
        ("clocks", {"options": {"mode": AutoresetMode.DISABLED}, "action_repeat": 2}, "cannot repeat"),
        ("Shaped", shaped(spaces.Sequence(spaces.Discrete(2)), spaces.Discrete(2)), "size varies"),
        ("Shaped", shaped(spaces.Discrete(2), spaces.Text(3)), "cannot play the actions"),
        ("Clock", {"num_envs": 3, "workers": 2}, "multiple of workers"),
    ],
)
def test_bad_input_is_named(factory, arguments, words):
    with pytest.raises(InputError, match=words):
        scene_of(factory, **arguments)
