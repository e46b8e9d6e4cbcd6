"""Labels for games, from KataGo's analysis engine."""
