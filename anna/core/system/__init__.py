"""Files, locks, child processes and the machine."""
