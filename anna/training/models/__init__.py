"""A model in memory, in its file, and as an export."""
