"""Trains games made for the Godot RL Agents plugin, unchanged, through that plugin's Sync node."""

from typing import Any

from anna.godot.scene_kind import SceneQuery

BRIDGE = "godot-rl"
RUNNING_GAME = "running-game"  # the scene's name when anna has no project and waits for a game to connect
USUAL_REPEAT = 8

RECOMMENDED = {
    "timesteps": 500_000,
    "ppo.rollout": 2048,
    "ppo.minibatches": 8,
    "ppo.n_epochs": 6,  # these games give few steps a second, so each is worth more passes
    "ppo.activation": "relu",
    "ppo.learning_rate": 1e-3,
    "ppo.target_kl": 0.03,
    "ppo.gamma": 0.99,  # episodes are long, and their return depends on staying alive
    "ppo.gae_lambda": 0.9,
    "ppo.ent_coef": 0.003,
    "bc.activation": "relu",  # so that ppo can go on from a clone
}


def recommended_for(query: SceneQuery) -> dict[str, Any]:
    sync = query.options.get("sync")
    repeat = sync and sync.action_repeat
    keeps_own = not repeat and "action_repeat" not in query.settings.model_fields_set
    timing = {"action_repeat": repeat or USUAL_REPEAT, "godot.godot_rl.own_action_repeat": keeps_own}
    return {**RECOMMENDED, **timing}
