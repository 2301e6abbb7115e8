"""From the write queue to the store."""
