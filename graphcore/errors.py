"""The errors that graphcore raises.

Each derives from `GraphError` and from the built-in class that fits, so either catches it.
"""

_EXCERPT = 60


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
    """A server cannot be reached, or refuses what a stream or a data source asks of it."""


class CycleError(InputError):
    """The question has no answer, because of a cycle.

    Attributes
    ----------
    cycle : list
        The ids along the cycle, with the first repeated at the end.
    """

    def __init__(self, message: str, cycle: list[object] | None = None) -> None:
        super().__init__(message)
        self.cycle = cycle or []

    @classmethod
    def along(cls, cycle: list[object], problem: str) -> "CycleError":
        """Make the error, with a message that shows how the cycle begins."""
        shown = [repr(key) for key in cycle[:12]]
        if len(cycle) > len(shown):
            shown.append(f"... ({len(cycle) - 1:,} edges)")
        return cls(f"the cycle {' -> '.join(shown)} {problem}", cycle)


class NegativeCycleError(CycleError):
    """Shortest paths are undefined, because a cycle of negative weight can be reached."""


class MissingLibraryError(GraphError, ImportError):
    """A call needs a library that is not installed."""


class QueryError(GraphError, ValueError):
    """A query is wrong, or met a value that it cannot use.

    Attributes
    ----------
    kind, detail : str
        The class of the fault and its cause, in openCypher's words, such as ``SyntaxError``
        and ``UndefinedVariable``.
    phase : {"compile time", "runtime"}
    line, column : int or None
        Where the fault is, counting from 1.
    """

    kind = "SyntaxError"

    def __init__(
        self, message: str, detail: str = "", at: int | None = None, kind: str | None = None
    ) -> None:
        super().__init__(message)
        self.detail, self.at, self.kind = detail, at, kind or self.kind
        self.phase, self._excerpt = "compile time", ""
        self.line: int | None = None
        self.column: int | None = None

    def locate(self, text: str) -> None:
        """Turn the offset `at` into a line, a column and an excerpt with a caret."""
        if self.at is None or self.line is not None:
            return
        before = text[: self.at].rpartition("\n")[2]
        self.line, self.column = text.count("\n", 0, self.at) + 1, len(before) + 1
        before, after = before[-_EXCERPT:], text[self.at : self.at + _EXCERPT].partition("\n")[0]
        shown = (before + after).replace("\t", " ").rstrip()
        self._excerpt = f"\n  {shown}\n  {' ' * len(before)}^"

    def __str__(self) -> str:
        place = "" if self.line is None else f"line {self.line}, column {self.column}: "
        return f"{place}{self.args[0]}{self._excerpt}"


class QueryTypeError(QueryError, TypeError):
    """A query applies an operation to a value of the wrong type."""

    kind = "TypeError"


class QueryArithmeticError(QueryError, ArithmeticError):
    """A query divides an integer by zero, or an integer outgrows 64 bits."""

    kind = "ArithmeticError"


class TimeLimitError(GraphError, TimeoutError):
    """A query ran past its time limit."""


class QueryWarning(UserWarning):
    """A query names a label, type or property that the graph lacks, or compares unlike types."""


def needs_collecting(what: str) -> InputTypeError:
    """Make the error for something that does not work on partitions."""
    return InputTypeError(
        f"{what} is not available on partitions; collect() brings the whole to this machine"
    )


def refuse_partitioned(graph: object, what: str) -> None:
    """Raise that error if a graph is partitioned."""
    if type(graph).__name__ == "PartitionedGraph":
        raise needs_collecting(what)
