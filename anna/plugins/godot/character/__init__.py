"""The game's own character in place of the stock pilot, driven through an adapter script."""

# For the steps on the real body, which are few and dear. Most are spent after a warm-up in the twin.
RECOMMENDED = {
    "timesteps": 100_000,
    "ppo.rollout": 4096,
    "ppo.minibatches": 8,
    "ppo.n_epochs": 2,
    "ppo.learning_rate": 1e-3,
}
