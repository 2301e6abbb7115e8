"""`forage analyze`: reads a log of visits, and shows its entanglement."""
