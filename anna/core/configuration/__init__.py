"""Reading settings from files, flags and environment variables, and merging them."""
