"""`anna replay`: plays a playtest's tape again, unseen, in a window or to a video."""
