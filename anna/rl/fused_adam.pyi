from anna.rl.updates.fused_adam import *  # noqa: F403
