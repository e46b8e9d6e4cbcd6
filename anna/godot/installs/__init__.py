"""Godot as Flatpak and Steam install it."""
