"""Libraries and plugins tell the user things through `logging`, under the name "anna"."""

ONCE = {"once": True}
"""Pass this as `extra` in a logging call to show a warning only once per command, like info messages."""
