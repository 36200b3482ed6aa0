"""The failures that a user can act on. The command prints their text and exits with their status."""


class EdgekitError(Exception):
    """A failure whose message says what is wrong and what to do."""

    status = 1


class InputError(EdgekitError, ValueError):
    """Bad usage, settings or files."""

    status = 2


class BoardError(EdgekitError):
    """A board, its probe or its emulator did not answer as it should."""
