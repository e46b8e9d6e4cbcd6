"""Recommended settings for battle, and the settings of the RL course that this task comes from."""

# A hit must pay about as much as a kill, or agents wait to steal kills. A heavier penalty for wounds or
# for dying teaches them to run away.
_REWARDS = {
    "attack_opponent_reward": 2.3,
    "miss_penalty": -0.7,
    "wound_penalty": -0.75,
    "approach_reward": 0.15,
    "patrol_reward": 0.15,
}

_Q_LEARNING = {"symmetric": True, "learning_starts": 2000, "learning_rate": 2e-3}

_TEAM = {
    **_Q_LEARNING,
    "net_arch": [32, 32],
    "gamma": 0.7,
    "batch_size": 8,
    "learning_rate_decay": 0.8,
    "tau": 0.05,
}

RECOMMENDS = {
    "algo": "dqn",
    "timesteps": 3_000_000,
    "episodes": 30,
    "battle.rewards": _REWARDS,
    "dqn": {
        **_Q_LEARNING,
        "net_arch": [128, 128],
        "dueling": False,
        "loss": "mse",
        "gamma": 0.8,
        "n_steps": 1,
        "priority_alpha": 0.0,
        "buffer_size": 50_000,
        "batch_size": 256,
        "train_freq": 192,
    },
    "qmix": _TEAM,
    "vdn": _TEAM,
    "ppo": {
        "activation": "relu",
        "gamma": 0.8,
        "gae_lambda": 0.8,
        "rollout": 8192,
        "minibatches": 16,
        "n_epochs": 2,
        "learning_rate": 2e-3,
        "ent_coef": 0.01,
    },
}

_EPISODE = 300 * 81  # agent steps in a full-length battle, the unit of the course's settings

COURSE = {
    "algo": "dqn",
    "num_envs": 1,
    "battle.patience": 0,
    "battle.scatter": 0.0,
    "battle.rewards": {
        "step_reward": -0.005,
        "dead_penalty": -0.1,
        "attack_penalty": -0.1,
        "attack_opponent_reward": 0.5,
        "miss_penalty": 0.0,
        "wound_penalty": 0.0,
        "approach_reward": 0.0,
        "patrol_reward": 0.0,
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
        "gradient_steps": 157,  # enough batches to cover the replay buffer once
        "tau": 1.0,
        "target_update_interval": 2 * _EPISODE,
        "exploration_factor": 0.97 ** (1 / _EPISODE),
        "exploration_final_eps": 0.05,
    },
}
COURSE_RUN = {"scene": "battle", "opponent": "random", "timesteps": 70 * _EPISODE}
