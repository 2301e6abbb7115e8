"""Text to search terms, for every language. `analyser` is the way in."""
