"""Storage on Qdrant Edge. No type of the engine leaves this package."""
