"""The one error that users see as a message, without a traceback."""


class InputError(ValueError):
    """Bad usage or input. The message names the file, row and cause."""
