"""Starting games, and talking to them."""
