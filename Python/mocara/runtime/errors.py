"""Errors for users to read. A message fits on a line, and says what went wrong and what to do about it."""


class MocaraError(Exception):
    """A failure that the message explains, so no traceback is shown. Exit status 1."""


class InputError(MocaraError):
    """The user's request, file or option is at fault. Exit status 2, or HTTP 422."""
