"""Builds a model's graphs. It runs in a process of its own, so that its memory is given back."""
