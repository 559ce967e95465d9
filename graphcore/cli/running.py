"""The command that runs a user's own program on a file."""

import ast
import runpy
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.clusters import gathered, model_of
from graphcore.cli.inputs import cluster_command, describe_input, is_long
from graphcore.cli.messages import say
from graphcore.cli.outputs import Output, emit_rows
from graphcore.errors import GraphError, InputError, MissingFileError, ProgramError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

# A vertex program takes these arguments of `pregel` from its file, where the file defines them.
_SETTINGS = ("initial", "merge", "params", "aggregators", "master", "max_supersteps")


@cluster_command
def run(
    program: Annotated[str, typer.Argument(help="A Python file and a function, as FILE.py:NAME.")],
    graph: "Graph",
    output: Output = None,
    param: Annotated[
        list[str] | None, typer.Option(help="A parameter; may be repeated.", metavar="NAME=VALUE")
    ] = None,
    initial: Annotated[str | None, typer.Option(help="The first state of every vertex.")] = None,
    merge: Annotated[
        str | None, typer.Option(help="A combiner: sum, min, max, any or all.")
    ] = None,
    max_supersteps: Annotated[int | None, typer.Option(help="Stop after so many.")] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(help="A folder to save in and resume from.")
    ] = None,
    checkpoint_every: Annotated[int, typer.Option(help="Supersteps between checkpoints.")] = 10,
) -> None:
    """Run your own vertex program, compute(v, messages), or your own job, job(graph, **params)."""
    from graphcore.graph.weights import default_weight
    from graphcore.programs.native.capture import Captured

    describe_input(graph, default_weight(model_of(graph).edge_columns))
    file, _, name = program.rpartition(":")
    if not file:
        raise InputError(f"name the program as FILE.py:FUNCTION, not {program!r}")
    params = dict(map(_parse_param, param or []))
    flags: dict[str, Any] = {
        "initial": initial and _parse_value(initial),
        "merge": merge,
        "max_supersteps": max_supersteps,
        "checkpoint": checkpoint,
    }
    flags = {key: value for key, value in flags.items() if value is not None}
    try:
        names = _load(Path(file))
        if not callable(function := names.get(name)):
            raise InputError(f"{file} has no function {name!r}")
        if _is_vertex_program(function, params):
            settings = {key: names[key] for key in _SETTINGS if key in names} | flags
            readable = Captured(function).names | settings.get("params", {}).keys()
            if unread := params.keys() - readable:
                raise InputError(f"{name} reads no parameter {min(unread)!r}")
            settings["params"] = settings.get("params", {}) | params
            result = _run_vertex_program(
                graph, function, file, checkpoint_every=checkpoint_every, **settings
            )
        elif flags:
            raise InputError(
                f"--{next(iter(flags)).replace('_', '-')} is only for a vertex program"
            )
        else:
            result = function(graph, **params)
    except GraphError:
        raise
    except Exception as error:
        raise _in_users_file(error, file) from error
    _deliver(result, name, output)


def _load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise MissingFileError(f"{path}: no such file")
    # As when Python runs a script, it can import the modules beside it.
    sys.path.insert(0, str(path.resolve().parent))
    return runpy.run_path(str(path), run_name="program")


def _is_vertex_program(function: Any, params: dict[str, Any]) -> bool:
    """Tell it from a job, whose arguments are the graph and then its parameters."""
    from graphcore.programs.engines import required_arguments

    required = required_arguments(function)
    return len(required) == 2 and required[1] not in params and required[0] not in ("g", "graph")


def _run_vertex_program(graph: "Graph", function: Any, file: str, **settings: Any) -> Any:
    if "initial" not in settings:
        raise InputError(f"give the first state with --initial, or as 'initial = ...' in {file}")
    result = gx.pregel(graph, function, progress=is_long(graph), **settings)
    ending = "Supersteps: {supersteps:,}, stopped by {stopped_by}".format(**result.info)
    facts = [f"{key} = {value}" for key, value in result.info["aggregated"].items()]
    say("; ".join([ending, *facts]))
    return result


def _deliver(result: Any, name: str, output: Path | None) -> None:
    from graphcore.graph.tables import as_frame

    # A lazy frame has a `collect` too, so look for what only partitions have.
    if hasattr(result, "sites") and (result := gathered(result, output)) is None:
        return
    is_values = isinstance(result, gx.VertexValues | gx.Fields)
    frame = result.to_frame() if is_values else as_frame(result, f"what {name} gives")
    emit_rows(frame, output)


def _parse_param(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"write a parameter as NAME=VALUE, not {text!r}")
    return name, _parse_value(value)


def _parse_value(text: str) -> Any:
    """Read a Python literal or an infinity. Anything else is text."""
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return float(text)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _in_users_file(error: Exception, file: str) -> ProgramError:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
    ]
    place = f" ({file}, line {frames[-1].lineno}: {frames[-1].line})" if frames else ""
    return ProgramError(f"{type(error).__name__}: {error}{place}")
