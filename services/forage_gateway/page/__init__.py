"""The web page. `static/` is a client of the public API like any other."""
