"""Random levels, each made to measure for a random body, on which a pilot learns to go anywhere."""
