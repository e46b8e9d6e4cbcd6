"""Speed and success, each measured beside its baseline in the same run."""
