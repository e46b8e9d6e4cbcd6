"""The soak daemon, and what is done with its logs."""
