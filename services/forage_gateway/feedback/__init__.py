"""The bodies and answers of the feedback calls."""
