"""The errors that Mocara shows to users. Each message is one line that names the cause and the fix."""


class MocaraError(Exception):
    """A failure that the message explains, so no traceback is shown. Exit status 1."""


class InputError(MocaraError):
    """The user's request, file or option is at fault. Exit status 2, or HTTP 422."""
