"""gRPC as every Forage service speaks it."""
