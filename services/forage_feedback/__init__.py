"""Events, information scent, entanglement, profiles and recommendations."""
