"""Prepares a Godot project for a run: builds its C# scripts, imports its assets and test-loads them."""
