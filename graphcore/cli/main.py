"""The entry point: runs a command, and turns its errors into one line on stderr.

Nothing heavy is imported until a command runs, so ``--help`` is quick.
"""

import os
import sys
from typing import Annotated

import typer

import graphcore as gx
from graphcore.cli import (
    analysis,
    converting,
    drawing,
    querying,
    ranking,
    routes,
    running,
    streaming,
    structure,
)
from graphcore.cli.messages import say, say_error
from graphcore.errors import GraphError

app = typer.Typer(
    help="Fast graph analytics with your own ids.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    *analysis.COMMANDS,
    *structure.COMMANDS,
    *ranking.COMMANDS,
    *routes.COMMANDS,
    converting.convert,
    drawing.draw,
    querying.query,
    running.run,
    streaming.stream,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"graphcore {gx.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command in ``sys.argv``."""
    try:
        app(prog_name="graphcore")
    except GraphError as error:
        say_error(error)
        sys.exit(1)
    except MemoryError:
        say("error: the graph does not fit in memory")
        sys.exit(1)
    except OSError as error:
        # Whatever is still buffered for stdout cannot be written at exit either.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if "Broken pipe" not in str(error):
            say(f"error: {error}")
            sys.exit(1)
