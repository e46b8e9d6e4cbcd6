"""The networks of policies and value functions."""
