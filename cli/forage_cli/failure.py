"""How a command gives up."""


class CommandError(Exception):
    """Ends the command with status 1. The message says what is wrong and what to do."""
