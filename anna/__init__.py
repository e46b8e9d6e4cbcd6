"""anna trains game agents. The names here are its public API; each is imported on first use."""
