"""The interfaces that scenes, algorithms and plugins implement, and the settings that they share."""
