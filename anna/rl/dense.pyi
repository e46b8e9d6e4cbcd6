from anna.rl.networks.dense import *  # noqa: F403
