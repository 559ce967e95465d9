"""The errors that graphcore raises.

Each derives from `GraphError` and from the built-in class that fits, so either catches it.
"""


class GraphError(Exception):
    """The base of every error that graphcore raises."""


class InputError(GraphError, ValueError):
    """An argument, table or file holds a value that cannot be used."""


class InputTypeError(GraphError, TypeError):
    """An argument or column has the wrong type."""


class NotFoundError(GraphError, KeyError):
    """An id, label or column does not exist."""

    def __str__(self) -> str:
        # KeyError would print the message as a quoted repr.
        return Exception.__str__(self)


class UnknownColumnError(NotFoundError, ValueError):
    """A column was named that the table does not have."""


class FileError(GraphError, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class DamagedFileError(FileError):
    """A file that graphcore stored is cut short, changed, or of another kind or version."""


class TooLargeError(GraphError, MemoryError):
    """A result would be too large, and was refused before it was built."""


class ProgramError(GraphError, RuntimeError):
    """A user's function cannot be compiled, or failed while it ran."""


class ConvergenceError(GraphError, RuntimeError):
    """An algorithm could not reach the accuracy that it promises."""


class LateDataError(InputError):
    """A row of a stream came after its window had closed, and there is nowhere to put it."""


class MalformedRecordError(InputError):
    """A record of a stream cannot be read, and there is nowhere to put it."""


class ServiceError(GraphError, ConnectionError):
    """A server cannot be reached, or refuses what a stream asks of it."""


class NegativeCycleError(InputError):
    """Shortest paths are undefined, because a cycle of negative weight can be reached.

    Attributes
    ----------
    cycle : list
        The ids along the cycle, with the first repeated at the end.
    """

    def __init__(self, message: str, cycle: list[object] | None = None) -> None:
        super().__init__(message)
        self.cycle = cycle or []


class MissingLibraryError(GraphError, ImportError):
    """A call needs a library that is not installed."""
