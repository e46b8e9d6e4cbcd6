"""`anna init`: adding the addon, a first agent and an anna.toml to a project."""
