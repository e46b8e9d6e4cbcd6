"""The twin: a fast simulator of the pilot on a level's baked triangles, which needs no engine."""
