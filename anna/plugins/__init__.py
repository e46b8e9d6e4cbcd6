"""The built-in scenes, algorithms and listeners, registered by entry point like any other plugin."""
