"""Running one trial, on this machine or on a cluster."""
