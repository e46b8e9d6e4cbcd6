from anna.rl.replay.ring import *  # noqa: F403
