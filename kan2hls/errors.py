"""The two ways a command ends badly. Each message names the thing, the cause and the remedy."""


class InputError(ValueError):
    """The user's file, name or option is wrong. Commands exit with status 2."""


class RunError(RuntimeError):
    """The input was sound but the work failed: a tool, a proof or a solve. Status 1."""
