"""The index, and ranking in the semantic Hilbert space."""
