"""The twin: anna's fast simulator of its stock character on a level's triangles, which needs no engine."""
