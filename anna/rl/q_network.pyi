from anna.rl.networks.q_network import *  # noqa: F403
