"""Errors meant for the instructor."""


class ArbresError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""
