"""Moves an index out of its store and into another, for backups."""
