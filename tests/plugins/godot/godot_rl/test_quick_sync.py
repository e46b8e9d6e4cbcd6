"""The edit that stops a Sync node from polling and pausing, in a real engine."""

import numpy as np
import psutil

from tests.plugins.godot.godot_rl.games import ADDON, Game

# It sees the pause in words that the edit does not look for.
SPY = """
var pauses = 0

func get_obs():
	pauses += int(get_tree().get("pau" + "sed"))
	return {"obs": [goal, ticks], "a_sign": shown, "waits": [pauses, $"../Sync".polls]}

func get_obs_space():
	return super().merged({"waits": {"space": "box", "size": [2]}})
"""
LISTENER = "\nfunc _notification(what):\n\treward += int(what == NOTIFICATION_PAUSED)\n"


def played(game, **settings):
    """Each step's observations and rewards, and then how often the game has paused and polled."""
    with game.open(num_envs=1, **settings) as scene:
        scene.reset(0)
        steps = [scene.step(each) for each in np.random.default_rng(0).uniform(-1, 1, (12, scene.rows, 4))]
    return np.array([np.c_[step.obs[:, :-2], step.reward] for step in steps]), *steps[-1].obs[0, -2:]


def test_a_game_plays_the_same_without_polling_or_pausing():
    game = Game("godot4", SPY)
    usual, pauses, _ = played(game, **{"godot.godot_rl.quick_sync": False})
    quick, *waits = played(game)
    np.testing.assert_array_equal(quick, usual)
    assert pauses > 12
    assert waits == [0, 0]


def test_a_script_that_listens_for_pauses_still_hears_them():
    steps, pauses, polls = played(Game("godot4", SPY + LISTENER))
    assert (pauses > 12, polls) == (True, 0)
    assert steps[..., -1].min() > 0.5


def test_a_sync_node_that_awaits_keeps_its_pause():
    game = Game("godot4", SPY)
    with (game.root / ADDON / "sync.gd").open("a") as script:
        script.write("\nfunc later():\n\tawait ready\n")
    assert played(game)[1] > 12


def test_the_game_quits_when_its_trainer_is_gone():
    with Game("godot4").open(num_envs=1) as scene:
        scene.reset(0)
        engines = [each for each in psutil.Process().children(recursive=True) if "-s" in each.cmdline()]
        scene._games[0]._wire.close()
        assert engines[-1].wait(60) in (0, None)
        scene._games[0].is_closed = True
