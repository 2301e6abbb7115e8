"""Which region of a picture, or passage of a text, answers a phrase."""
