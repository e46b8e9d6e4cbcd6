"""The task in Warp. The same functions judge pilots in Godot and play whole rollouts in the twin."""
