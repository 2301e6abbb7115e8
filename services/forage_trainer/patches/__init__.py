"""The patch model: classes from a phrase, and boxes from a patch map."""
