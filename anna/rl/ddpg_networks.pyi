from anna.rl.networks.ddpg_networks import *  # noqa: F403
