"""The completer: a character LSTM that a picture adapts (Jaiswal's thesis, 5.4.1)."""
