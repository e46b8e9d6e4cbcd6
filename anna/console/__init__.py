"""What every command is made of, built in or not: shared flags, --json, progress and tables."""
