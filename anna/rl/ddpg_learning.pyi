from anna.rl.updates.ddpg_learning import *  # noqa: F403
