"""Where in a picture a phrase points, with no training. A trained model starts from this."""
