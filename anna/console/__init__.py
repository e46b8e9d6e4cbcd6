"""Building blocks for built-in and plugin commands: shared flags, --json, progress and tables."""
