"""`anna accept`: adding chosen findings of a playtest to the baseline."""
