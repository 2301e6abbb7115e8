"""A search, from the request to the saved session."""
