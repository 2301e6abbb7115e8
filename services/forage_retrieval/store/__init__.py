"""Storage on Qdrant: Edge in this process, or a cluster. No type of either client leaves this package."""
