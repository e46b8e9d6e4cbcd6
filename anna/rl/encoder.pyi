from anna.rl.networks.encoder import *  # noqa: F403
