"""Backups: the file, and the records in Redis that go into it."""
