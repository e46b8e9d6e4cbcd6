"""The bridge of the game Odisea: its own task, played through its own protocol."""

RECOMMENDED = {
    "timesteps": 200_000,
    "action_repeat": 1,
    "sample_actions": False,  # as the game's own policy runner plays
    "ppo.rollout": 2048,
    "ppo.minibatches": 4,
    "ppo.n_epochs": 4,
    "ppo.learning_rate": 2e-3,
    "ppo.ent_coef": 0.01,
}
