"""The twin: the pilot simulated on a level's baked triangles, with no engine."""
