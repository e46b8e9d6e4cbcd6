"""Libraries and plugins tell the user things through `logging`, under the name "anna"."""

ONCE = {"once": True}
"""The `extra` of a warning that a command shows only once, as it does all lesser notices."""
