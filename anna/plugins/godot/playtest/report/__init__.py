"""A playtest as one web page: the level as a map, and what was found on it."""
