"""The errors that end a command, each with its exit status."""


class BitwingError(Exception):
    """A failure whose message tells the user the cause."""

    exit_status: int


class CheckError(BitwingError):
    """The board differs from the desktop."""

    exit_status = 1


class InputError(BitwingError):
    """A file, an argument or a kernel cannot be used."""

    exit_status = 2


class BoardError(BitwingError):
    """The board, its link or the tools that build it failed."""

    exit_status = 3
