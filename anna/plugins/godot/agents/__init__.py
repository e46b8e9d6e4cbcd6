"""Trains agents that a game defines in its own scripts with anna's addon: any task, in 2D or 3D."""

RECOMMENDED = {
    "timesteps": 500_000,
    "action_repeat": 4,
    "ppo.rollout": 4096,
    "ppo.minibatches": 4,
    "ppo.n_epochs": 4,
    "ppo.learning_rate": 3e-3,
    "ppo.gamma": 0.98,
    "ppo.ent_coef": 0.003,
}
