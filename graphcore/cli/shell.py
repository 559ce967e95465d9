"""The Cypher shell. Prompt Toolkit edits the lines and keeps their history."""

import contextlib
from typing import Any

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

import graphcore as gx
from graphcore.catalog.session import Session
from graphcore.cli.messages import say, say_error
from graphcore.cli.querying import parse_parameter, run_statement
from graphcore.cypher.language.tokens import ends_statement, split_statements
from graphcore.errors import GraphError, InputError

_HELP = """\
End a statement with a semicolon. Tab completes names, Up recalls, and Ctrl-C stops a query.
:graph              describe the working graph
:graphs             list the graphs and views of the catalog
:schema [NAME]      show a graph's type
:param NAME=VALUE   set $NAME
:save FILE          write the graph
:quit               leave, as Ctrl-D does"""


def _history() -> History:
    with contextlib.suppress(OSError):
        path = platformdirs.user_state_path("graphcore", ensure_exists=True) / "query-history"
        # Queries hold users' data.
        path.touch(0o600)
        return FileHistory(path)
    return InMemoryHistory()


def _enter(event: KeyPressEvent) -> None:
    text = event.current_buffer.text
    if not text.strip() or text.lstrip().startswith(":") or ends_statement(text):
        event.current_buffer.validate_and_handle()
    else:
        event.current_buffer.insert_text("\n")


class Shell:
    """Reads statements and runs them until the user leaves. An error ends only its statement."""

    def __init__(self, session: Session, parameters: dict[str, Any], *, will_save: bool) -> None:
        self._session, self._parameters, self._will_save = session, parameters, will_save
        self._has_unsaved_changes = False

    def run(self) -> None:
        """Run the shell."""
        keys, graph = KeyBindings(), self._session.graph()
        keys.add("enter")(_enter)
        names = {
            *sum(graph.index.labels, ()),
            *filter(None, graph.edge_types),
            *graph.vertex_columns,
            *graph.edge_columns,
        }
        prompt = PromptSession[str](
            "cypher> ",
            history=_history(),
            key_bindings=keys,
            multiline=True,
            completer=WordCompleter(sorted(names), ignore_case=True),
            complete_while_typing=False,
        )
        say("End a statement with a semicolon. Type :help for more.")
        while True:
            try:
                self._take(prompt.prompt().strip())
            except KeyboardInterrupt:
                say("Stopped.")
            except GraphError as error:
                say_error(error)
            except EOFError:
                if self._will_save or not self._has_unsaved_changes:
                    return
                say(
                    "The graph has changes. Keep them with :save FILE, or leave again to drop them."
                )
                self._has_unsaved_changes = False

    def _take(self, line: str) -> None:
        command, _, rest = line.removesuffix(";").partition(" ")
        match command, rest.strip():
            case ":quit" | ":exit", "":
                raise EOFError
            case ":help", "":
                print(_HELP)
            case ":graph", "":
                say(self._session.graph().parts.describe())
            case ":graphs", "":
                for name in (
                    *self._session.names(),
                    *(f"{own}()" for own in self._session.views()),
                ):
                    say(name)
            case ":schema", name:
                for row in str(
                    self._session.schema(name) if name else self._session.graph().schema
                ).split("\n"):
                    say(row)
            case ":param", given:
                self._parameters.update([parse_parameter(given)])
            case ":save", file if file:
                gx.write(self._session.graph(), file)
                self._has_unsaved_changes = False
            case _ if command.startswith(":"):
                raise InputError(f"there is no command {line}; type :help")
            case _:
                for statement in split_statements(line):
                    result = run_statement(self._session, statement, self._parameters)
                    self._has_unsaved_changes |= bool(result.changes)
