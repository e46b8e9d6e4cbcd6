"""Pictures of levels and paths."""
