"""What an agent senses and does in an episode, and what is measured of it."""
