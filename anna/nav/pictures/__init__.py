"""Pictures of levels and paths."""

DRAWN_BY = "anna floor plan"  # near the start of each file
