"""Reading settings from files, flags and variables, and merging them."""
