class StackError(Exception):
    """A problem that the user can fix. The message names the cause and, where there is one, the remedy."""


class ConfigError(StackError):
    """A service refused the config or settings that it was given. The same input is always refused."""


class ServiceError(StackError):
    """A service did not start, died or gave no answer, and its config was not the cause."""
