"""Learning how a level's own player moves, and what its triggers do, by playing it in its level."""
