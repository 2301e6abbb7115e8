"""The REST API: keys, validation and the order of calls."""
