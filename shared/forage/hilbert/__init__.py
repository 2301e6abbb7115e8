"""The maths of the semantic Hilbert space: pure functions on arrays and messages."""
