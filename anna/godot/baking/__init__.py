"""Baking: copying a running level's collision triangles and their motion out of Godot into a `Level`."""
