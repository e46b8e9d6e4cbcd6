"""Turning a running level into a `Level`: its triangles, and what moves."""
