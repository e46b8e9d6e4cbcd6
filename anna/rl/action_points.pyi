from anna.rl.networks.action_points import *  # noqa: F403
