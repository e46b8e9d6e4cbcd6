from anna.rl.updates.targets import *  # noqa: F403
