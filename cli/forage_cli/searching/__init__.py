"""`forage search`: one search, or a session in the terminal."""
