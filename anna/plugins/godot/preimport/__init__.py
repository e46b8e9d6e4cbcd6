"""Building, importing and loading a project before it plays."""
