"""Neural re-ranking, and the reader's preferences."""
