"""Libraries and plugins tell the user things through `logging`, under the name "anna"."""

ONCE = {"once": True}
"""Pass this as `extra` to have a command show a warning only once, as it does with info messages."""
