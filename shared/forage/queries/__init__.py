"""What people search for, as Redis keeps it: imported, just typed, and blocked."""
