"""The parts of a level that move or act on a character: platforms, conveyors and triggers."""
