"""The navigation task: baked levels, path distance, the stock character (pilot) and its simulator (twin)."""
