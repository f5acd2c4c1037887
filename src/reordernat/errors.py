"""The errors that a user can cause and fix. Their messages are complete without a traceback."""

import os


class ReorderNATError(Exception):
    """The base class of every error that this package raises deliberately."""

    def __init__(self, message: str, *, parameter: str | None = None) -> None:
        """`parameter` is the Python parameter to change, if there is one. The command line adds its flag."""
        super().__init__(message)
        self.parameter = parameter


class InputError(ReorderNATError):
    """Text or a file that cannot be read, or that exceeds a stated limit."""

    def with_filename(self, filename: str) -> InputError:
        """Return the same error with `filename` before its message."""
        separator = "," if str(self).startswith("line") else ":"
        return InputError(f"{filename}{separator} {self}", parameter=self.parameter)


class UnsupportedFormatError(InputError):
    """A structured file of a type that no format translates."""


class ModelError(ReorderNATError):
    """A model directory that is missing, corrupt or of a newer format."""


class SettingsError(ReorderNATError):
    """A setting or parameter that is invalid, or that the model does not support."""


class RunError(ReorderNATError):
    """A training run that cannot start or continue."""


def describe_error(error: ReorderNATError | OSError) -> str:
    """Return the message that the command line prints, with the flag of any parameter."""
    if isinstance(error, OSError):
        return f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error)
    return f"{error} (see --{error.parameter.replace('_', '-')})" if error.parameter else str(error)
