"""The pilot: anna's capsule that learns to reach goals in any level, in Godot or in anna's simulation."""

RECOMMENDED = {
    "timesteps": 8_000_000,
    "action_repeat": 4,
    "sample_actions": True,  # a greedy agent can press against the same corner for ever
    "ppo.rollout": 16_384,
    "ppo.minibatches": 16,
    "ppo.n_epochs": 1,  # new steps teach more per second than a second epoch does
    "ppo.activation": "relu",
    "ppo.gamma": 0.98,  # enough, since progress is rewarded at once
    "ppo.learning_rate": 5e-3,
    "ppo.ent_coef": 0.01,
}
