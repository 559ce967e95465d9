"""The command that runs Cypher: one statement, those on stdin, or a shell."""

import json
import os
import re
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.converting import Lossy, VertexOutput, write_graph
from graphcore.cli.inputs import (
    describe_whole_input,
    load_graph,
    reading_command,
    refuse_overwriting,
)
from graphcore.cli.messages import announce_compiling, say
from graphcore.cli.outputs import Output, emit
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.catalog.session import Session
    from graphcore.cypher.results import Result

ROWS_SHOWN = 50
_STARTS_AS_A_QUERY = re.compile(r"\s*[a-z]+[\s(]", re.IGNORECASE)


@reading_command
def query(
    reading: dict[str, Any],
    source: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="A graph in any format. Default: an empty one."),
    ] = None,
    text: Annotated[
        str | None,
        typer.Argument(metavar="[QUERY]", help="Default: a shell, or the statements on stdin."),
    ] = None,
    output: Output = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter", "-p", metavar="NAME=VALUE", help="JSON or plain text; may be repeated."
        ),
    ] = None,
    catalog: Annotated[Path | None, typer.Option(help="A TOML file of data sources.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="Write the returned graph, or else the working one.")
    ] = None,
    vertex_output: VertexOutput = None,
    lossy: Lossy = False,
    time_limit: Annotated[float | None, typer.Option(help="Seconds for each statement.")] = None,
    memory_limit: Annotated[
        str | None, typer.Option(help="Such as 4GB. Default: half of what is free.")
    ] = None,
) -> None:
    """Run a Cypher query, or open a shell."""
    from graphcore.cypher.language.tokens import split_statements
    from graphcore.cypher.statements import compiled

    if text is None and source and _STARTS_AS_A_QUERY.match(source) and not os.path.lexists(source):
        source, text = None, source
    file = None if source is None else Path(source)
    refuse_overwriting([file, reading["vertices"]], [output, save, vertex_output])
    values = dict(map(parse_parameter, parameters or ()))
    is_shell = text is None and sys.stdin.isatty()
    statements = [] if is_shell else split_statements(sys.stdin.read() if text is None else text)
    # A mistake in the text shows before a large file is read.
    checked = [compiled(own, {}) for own in statements]
    if any(own.changes_graph for own in checked) and save is None:
        raise InputError("this changes the graph, and the changes would be lost; pass --save FILE")
    if output is not None and sum(own.returns_rows for own in checked) != 1:
        raise InputError("--output needs exactly one statement that returns rows")
    announce_compiling()
    graph = None if file is None else load_graph(file, **reading)
    if graph is not None:
        describe_whole_input(graph)
    session = gx.Session(graph, catalog=catalog, time_limit=time_limit, memory_limit=memory_limit)
    if is_shell:
        from graphcore.cli.shell import Shell

        Shell(session, values, will_save=save is not None).run()
    returned = None
    for statement in statements:
        returned = run_statement(session, statement, values, output).graph or returned
    if save is not None:
        write_graph(returned or session.graph(), save, vertices=vertex_output, lossy=lossy)


def parse_parameter(given: str) -> tuple[str, Any]:
    """Read ``NAME=VALUE``. A value that is no JSON is text, so ``007`` keeps its zeros."""
    name, sign, value = (own.strip() for own in given.partition("="))
    if not (name and sign):
        raise InputError(f"a parameter is NAME=VALUE, not {given!r}")
    try:
        return name.removeprefix("$"), json.loads(value, parse_constant=str)
    except ValueError:
        is_quoted = len(value) > 1 and value[0] == value[-1] == "'"
        return name.removeprefix("$"), value[1:-1] if is_quoted else value


def run_statement(
    session: "Session", text: str, parameters: dict[str, Any], output: Path | None = None
) -> "Result":
    """Run a statement, and deliver its rows or describe its graph."""
    with warnings.catch_warnings(record=True) as caught:
        result = session.run(text, parameters)
    for message in dict.fromkeys(str(own.message) for own in caught):
        say(f"warning: {message}")
    if result.columns:
        frame = result.to_frame(as_text=output is None or output.suffix != ".parquet")
        # Parquet has no place for Python's objects, or for a struct without fields.
        if any(dtype.is_object() or "Struct({})" in str(dtype) for dtype in frame.dtypes):
            frame = result.to_frame(as_text=True)
        emit(frame, output, lambda: frame.head(ROWS_SHOWN))
    if result.changes:
        counts = (f"{what.replace('_', ' ')}: {count:,}" for what, count in result.changes.items())
        say(", ".join(counts))
    if graph := result.graph:
        say(f"The graph is {graph.parts.describe()}")
    return result
