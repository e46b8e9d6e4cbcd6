"""Support for Odisea, a Godot 3 game that has its own RL task and its own TCP protocol."""

RECOMMENDED = {
    "timesteps": 200_000,
    "action_repeat": 1,
    "sample_actions": False,  # the game's own policy runner also acts greedily
    "ppo.rollout": 2048,
    "ppo.minibatches": 4,
    "ppo.n_epochs": 4,
    "ppo.learning_rate": 2e-3,
    "ppo.ent_coef": 0.01,
}
