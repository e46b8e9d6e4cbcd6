"""Surveying where the pilot can go, and the routes to its goals."""
