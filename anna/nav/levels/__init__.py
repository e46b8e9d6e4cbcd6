"""The parts of a baked level that move or act on the pilot."""
