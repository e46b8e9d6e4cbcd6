"""What an agent senses and does in an episode, and the metrics of that episode."""
