"""Games made for Godot RL Agents, played as they are through their own sync node."""

BRIDGE = "godot-rl"
RUNNING_GAME = "running-game"  # the scene's name where there is no project, only a game to wait for
USUAL_REPEAT = 8

RECOMMENDED = {
    "timesteps": 500_000,
    "ppo.rollout": 2048,
    "ppo.minibatches": 4,
    "ppo.n_epochs": 8,  # these games give few steps a second, so each is worth more passes
    "ppo.learning_rate": 2e-3,
    "ppo.target_kl": 0.03,
    "ppo.gamma": 0.98,
    "ppo.ent_coef": 0.003,
}
