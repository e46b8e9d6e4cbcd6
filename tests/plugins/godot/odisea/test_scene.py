import socket
import time

import numpy as np
import pytest

from anna.core.errors import InputError
from anna.plugins.godot.odisea.ports import LOOPBACK, reserved_ports
from tests.conftest import engine_path
from tests.godot.test_window import display  # noqa: F401
from tests.plugins.godot.odisea.games import (
    FORWARD,
    SPRINT,
    STAND,
    by_hand,
    engines,
    play,
    play_to_the_end,
    started,
)


def speed(obs):
    return 20 * np.hypot(obs[..., 10], obs[..., 11])


@pytest.mark.parametrize(
    ("generation", "binary"), [("early", "1"), ("middle", "1"), ("late", "1"), ("late", "0")]
)
def test_every_generation_plays_in_lock_step_at_60_hz(game, monkeypatch, generation, binary):
    monkeypatch.setenv("STAND_IN_GENERATION", generation)
    monkeypatch.setenv("ANNA_RL_BINARY_PROTOCOL", binary)
    monkeypatch.setenv("ANNA_RL_MAX_STEPS", "100")
    monkeypatch.setenv("ANNA_RL_TARGET_RADIUS_MAX", "8")
    with started() as scene:
        assert scene.observation_space.shape == (12,)
        assert speed(scene.reset(0).obs) == 0
        assert speed(play(scene, FORWARD, 1)[0].obs) > 0  # the reply follows the action's own tick

        *_, before, last, arrival = play_to_the_end(scene, SPRINT)
        assert 50 * (before.obs[0, 8] - last.obs[0, 8]) == pytest.approx(speed(last.obs[0]) / 60, rel=0.1)
        assert (arrival.terminated[0], arrival.truncated[0], arrival.success[0]) == (True, False, True)
        assert 50 * arrival.final_obs[0, 8] < 2 < 4 < 50 * arrival.obs[0, 8]

        *waiting, timeout = play_to_the_end(scene, STAND)
        assert len(waiting) == 98
        assert (timeout.terminated[0], timeout.truncated[0], timeout.success[0]) == (False, True, False)


def test_the_world_waits_through_a_long_update(game, monkeypatch, caplog):
    monkeypatch.setenv("ANNA_RL_READ_TIMEOUT_MS", "1000")
    with started(num_envs=2) as scene:
        scene.reset(0)
        moving = play(scene, SPRINT, 20)[-1]
        time.sleep(1.3)
        assert (speed(play(scene, SPRINT, 1)[0].obs) > speed(moving.obs)).all()
    assert "hung up" not in caplog.text


def test_an_action_is_repeated_and_its_rewards_are_summed(game):
    with started() as scene:
        scene.reset(0)
        ticks = play_to_the_end(scene, SPRINT)
    with started(action_repeat=7) as scene:
        assert scene.episode_limit == 215
        scene.reset(0)
        steps = play_to_the_end(scene, SPRINT)
    assert len(steps) == -(-len(ticks) // 7)
    np.testing.assert_array_equal(steps[0].obs, ticks[6].obs)
    np.testing.assert_array_equal(steps[-1].final_obs, ticks[-1].final_obs)
    assert sum(step.reward[0] for step in steps) == pytest.approx(sum(tick.reward[0] for tick in ticks), 1e-4)


def test_a_game_with_a_height_and_no_limit_is_13_wide_and_cut_by_anna(game, monkeypatch):
    monkeypatch.setenv("ANNA_RL_LEGACY_FAST_MODE", "1")
    monkeypatch.setenv("ANNA_RL_MAX_STEPS", "100")
    with started(scene="TestScene_RL_BaseTerrace") as scene:
        assert scene.reset(0).obs[0, 12] == pytest.approx(0.232, abs=0.01)
        steps = play_to_the_end(scene, STAND)
        assert (len(steps), steps[-1].truncated[0], steps[-1].terminated[0]) == (100, True, False)


def test_games_play_side_by_side_and_come_back_after_a_close(game):
    with started(num_envs=4) as scene:
        assert (scene.games, scene.group_count, len(engines())) == (4, 2, 4)
        scene.close()
        assert not engines()
        scene.start()
        scene.reset(0)
        for _ in range(10):
            step = scene.step(np.array([STAND, SPRINT, SPRINT, STAND]))
        assert (speed(step.obs) > 0.1).tolist() == [False, True, True, False]

        scene.send(np.array([SPRINT, SPRINT]), 0)  # and never received
        assert not speed(scene.reset(0).obs).any()


def test_a_command_gives_each_notice_once_however_many_scenes_it_opens(game, cli):
    outcome = cli(
        "curriculum --stage TestScene_RL:64 --stage TestScene_RL_2:64 --eval-episodes 1 --set max_steps=5"
    )
    for words in ("all interfaces", "cannot be seeded", "--bridge anna"):
        assert outcome.err.count(words) == 1


def test_the_game_gets_the_users_variables_and_no_flag_that_hides_its_scene(game, monkeypatch, caplog):
    given = {"ODISEA_DISABLE_FAKE_SHADOW": "0", "ANNA_RL_TIME_PENALTY": "-1", "GODOT_THREADS": "2"}
    for name, value in (given | {"ANNA_GODOT_MAX_FPS": "0", "ANNA_RL_BLOCKING_SYNC": "0"}).items():
        monkeypatch.setenv(name, value)
    with started() as scene:
        (engine,) = engines()
        assert engine.environ().items() >= (given | {"ANNA_RL_BLOCKING_SYNC": "1"}).items()
        assert engine.cmdline()[-3:] == ["--fixed-fps", "60", "res://core_v2/tests/TestScene_RL.tscn"]
        assert not {"--max-fps", "--threads"} & set(engine.cmdline())
        scene.reset(0)
        assert play(scene, STAND, 1)[0].reward == pytest.approx(-1, abs=0.1)
    assert "ANNA_GODOT_MAX_FPS" in caplog.text


def test_another_physics_rate_is_honoured_with_a_warning(game, monkeypatch, caplog):
    monkeypatch.setenv("ANNA_RL_PHYSICS_FPS", "0")
    with started() as scene:
        assert scene.tick_rate == 6000
        first = scene.reset(0)
        assert abs(50 * (first.obs[0, 8] - play(scene, SPRINT, 100)[-1].obs[0, 8])) < 0.05
    assert "changes the task" in caplog.text


def test_a_port_that_is_taken_is_passed_over(game):
    with socket.create_server((LOOPBACK, 0)) as taken, started(port=taken.getsockname()[1]):
        assert int(engines()[0].environ()["ANNA_PORT"]) > taken.getsockname()[1]


def test_runs_that_start_together_get_different_ports():
    with reserved_ports(200, None) as ours, reserved_ports(200, None) as theirs:
        assert len({*ours, *theirs}) == 400


def test_running_games_are_attached_to_with_no_project_and_left_running(game, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with by_hand(game, 2) as port:  # JSON, and free-running
        with started(bridge="odisea", launch=False, port=port, num_envs=2) as scene:
            assert scene.reset(0).obs.shape == (2, 12)
            assert all(step.reward.all() for step in play(scene, SPRINT, 20))  # no reset's frame among them
        assert len(engines()) == 2


def test_an_attached_game_that_hangs_up_in_a_pause_is_joined_again(game, caplog):
    told = {"ANNA_RL_BLOCKING_SYNC": "1", "ANNA_RL_READ_TIMEOUT_MS": "1000", "ANNA_RL_BINARY_PROTOCOL": "1"}
    with by_hand(game, **told) as port, started(launch=False, port=port) as scene:
        first = scene.reset(0)
        time.sleep(1.5)
        (step,) = play(scene, FORWARD, 1)
        assert step.obs[0, 8] == pytest.approx(first.obs[0, 8], abs=0.005)  # the same episode
        assert speed(step.obs) > 0  # and the action's own frame, not the new greeting
    assert "ANNA_RL_READ_TIMEOUT_MS" in caplog.text


@pytest.mark.usefixtures("display")
def test_render_opens_one_window(game, monkeypatch):
    monkeypatch.setenv("GODOT_BIN", engine_path("godot3-window"))
    with started("eval", render=True, num_envs=4) as scene:
        assert (scene.games, scene.shows_window) == (1, True)
        scene.reset(0)
        assert speed(play(scene, SPRINT, 5)[-1].obs) > 0


@pytest.mark.parametrize(
    ("settings", "variables", "message"),
    [
        ({"engine": "twin"}, {}, "--bridge anna"),
        ({"scene": "arena", "bridge": "odisea"}, {}, "arena is not one"),
        ({"launch": False, "port": 65535, "num_envs": 2}, {}, "Lower --port"),
        ({}, {"ANNA_RL_PHYSICS_FPS": "fast"}, "ANNA_RL_PHYSICS_FPS is 'fast'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_game_starts(game, monkeypatch, settings, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message), started(**settings):
        pass
