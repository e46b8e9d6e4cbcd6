"""Importing and building a project, so that an engine can run it."""
