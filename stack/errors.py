class StackError(Exception):
    """A problem that the user can fix. The message names the cause and, where there is one, the remedy."""
