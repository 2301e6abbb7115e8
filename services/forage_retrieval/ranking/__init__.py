"""From a state to an ordered page."""
