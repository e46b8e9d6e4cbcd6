"""The stock pilot, which learns to reach goals in any level: in Godot, or in the twin."""
