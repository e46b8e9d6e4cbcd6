"""What battle recommends to each algorithm, and the settings of the course that set the task."""

RECOMMENDS = {
    "algo": "dqn",
    "timesteps": 2_000_000,
    "episodes": 30,
}

_EPISODE = 300 * 81  # the steps of a full-length battle, by which the course counts

COURSE = {
    "algo": "dqn",
    "num_envs": 1,
    "battle.patience": 0,
    "battle.rewards": {
        "step_reward": -0.005,
        "dead_penalty": -0.1,
        "attack_penalty": -0.1,
        "attack_opponent_reward": 0.5,
    },
    "dqn": {
        "convolutions": [[5, 3, 1], [5, 3, 1]],
        "net_arch": [120, 84],
        "dueling": False,
        "symmetric": False,
        "loss": "mse",
        "gamma": 0.6,
        "n_steps": 1,
        "learning_rate": 1e-3,
        "learning_rate_decay": 0.0,
        "max_grad_norm": None,
        "buffer_size": 10_000,
        "priority_alpha": 0.0,
        "learning_starts": 0,
        "batch_size": 64,
        "train_freq": _EPISODE,
        "gradient_steps": 157,  # a buffer's worth
        "tau": 1.0,
        "target_update_interval": 2 * _EPISODE,
        "exploration_decay": 0.97 ** (1 / _EPISODE),
        "exploration_final_eps": 0.05,
    },
}
COURSE_RUN = {"scene": "battle", "opponent": "random", "timesteps": 70 * _EPISODE}
