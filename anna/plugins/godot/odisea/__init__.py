"""The bridge of the game Odisea: its own task, played through its own protocol."""
