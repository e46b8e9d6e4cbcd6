"""The navigation task: baked levels, path distance, the stock pilot and its twin."""
