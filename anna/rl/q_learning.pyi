from anna.rl.updates.q_learning import *  # noqa: F403
