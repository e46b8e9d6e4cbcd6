"""Teams that share one value."""
