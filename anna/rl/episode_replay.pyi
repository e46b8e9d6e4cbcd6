from anna.rl.replay.episodes import *  # noqa: F403
