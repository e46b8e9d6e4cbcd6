"""Building blocks that the RL algorithms share."""
