"""MAgent2's battle."""
