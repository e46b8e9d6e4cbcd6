"""The soak test, which plays games without end to find a player's faults, and the tools for its logs."""
