"""The stock pilot, which learns to reach goals in any level: in Godot, or in the twin."""

RECOMMENDED = {
    "timesteps": 8_000_000,
    "action_repeat": 4,
    "sample_actions": True,  # a greedy agent can press against the same corner for ever
    "ppo.rollout": 16_384,
    "ppo.minibatches": 16,
    "ppo.n_epochs": 1,  # fresh steps teach more than a second pass, for their cost
    "ppo.activation": "relu",
    "ppo.gamma": 0.98,  # enough, since progress is rewarded at once
    "ppo.learning_rate": 5e-3,
    "ppo.ent_coef": 0.01,
}
