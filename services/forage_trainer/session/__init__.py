"""The interactive model of the thesis, 6.2: several turns, matched to a picture's patches."""
