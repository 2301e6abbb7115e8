"""The suggester: an actor and a critic that learn which query to offer next (Jaiswal's thesis, 3.2)."""
