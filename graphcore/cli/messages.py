"""What the command says on stderr."""

import functools
import re
import sys
from typing import Any

from graphcore.errors import GraphError, ProgramError, QueryError

_FLAG_SPELLINGS = {
    "header=True": "--header",
    "header=False": "--no-header",
    "drop_empty=True": "--drop-empty",
    "weight=None": "--unweighted",
    " (compile=False runs any Python)": "",
    "pass late=": "pass --dead-letters",
    "accept_changes=True": "--accept-changes",
    ", or a Context with an interval": "",
    "length=": "--window ",
    "day_first=True": "--day-first",
    "day_first=False": "--month-first",
    "sources=": "--source",
    "targets=": "--target",
    "leiden is not": "any method but synchronous-label-propagation is not",
    "collect() brings the whole to this machine": "leave out --scheduler and --workers",
    "label_propagation without synchronous=True": "--method label-propagation",
    "partitions=": "--partitions",
    "lossy=True": "--lossy",
    "file with vertices=": "file with --vertex-output",
    ".gxg, or pass format=": ".gxg, or pass --to",
    "quote=None": "--quote ''",
    "pass directed=": "pass --directed or --undirected",
}
_OPTIONS = (
    "src|dst|id|id_type|columns|vertex_columns|separator|skip_rows|comments|decimal|encoding|format|"
    "missing|weight|iterations|damping|tolerance|seeds|time|time_unit|lateness|max_skew|slide|key|sign"
    "|dead_letters|schema|member|vertices|time_limit|memory_limit"
)


def printable(text: str) -> str:
    """Escape control characters, so that users' data cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(message: str) -> None:
    """Write one line to stderr."""
    print(printable(message), file=sys.stderr)


def say_error(error: GraphError) -> None:
    """Write an error. One in a program or a query goes on to show its line."""
    shows_line = isinstance(error, ProgramError | QueryError)
    first, *rest = str(error).split("\n") if shows_line else [str(error)]
    for line in (f"error: {first if isinstance(error, QueryError) else with_flags(first)}", *rest):
        say(line)


def with_flags(message: str) -> str:
    """Respell the Python arguments that an error advises as command-line options."""
    for argument, flag in _FLAG_SPELLINGS.items():
        message = message.replace(argument, flag)
    return re.sub(rf"(?<![^ ])({_OPTIONS})=(\S?)", _as_flag, message)


def _as_flag(match: re.Match[str]) -> str:
    name, following = match.groups()
    gap = " " if following not in ("", ",", ";") else ""
    return f"--{name.replace('_', '-')}{gap}{following}"


@functools.cache
def announce_compiling() -> None:
    """Say once that kernels are compiling, if any has to."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, compiling: Any) -> None:
            # Users' programs compile in every run, so the promise would not hold for them.
            cache = type(compiling.data["dispatcher"]._cache).__name__
            if cache == "KernelCache" and not self.said:
                self.said = True
                say("Compiling kernels for this machine; later runs skip this.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
