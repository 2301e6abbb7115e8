"""Forage against other engines."""
