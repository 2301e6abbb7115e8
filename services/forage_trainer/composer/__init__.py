"""The Semantic Hilbert Space of the thesis, 6.1: a picture, changed as a phrase says."""
