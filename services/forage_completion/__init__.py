"""Completions and spelling."""
