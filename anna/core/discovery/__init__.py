"""Finding plugins, and importing the code that they name."""
