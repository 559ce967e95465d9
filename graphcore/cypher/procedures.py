"""A Python function as a procedure that CALL runs."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from graphcore.cypher.storage.graphs import graph_of
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.columns import Column, pack
from graphcore.cypher.values.kinds import ANY, KIND_OF_CLASS, NUMBER, Kind
from graphcore.cypher.values.natives import from_python, to_python
from graphcore.cypher.values.series import from_series
from graphcore.errors import GraphError, InputTypeError, ProgramError, QueryError
from graphcore.graph.tables import as_frame, is_table


class Procedure:
    """A Python function that ``CALL`` runs once for each row.

    Parameters
    ----------
    function : callable
        Its parameters are the arguments, and those annotated as `int`, `float`, `str`, `bool`,
        `list` or `dict` are checked. A first one named ``graph`` gets the graph. It gives rows,
        each a tuple or a dict, or a table.
    outputs : sequence of str
        The names that ``YIELD`` can take. With none, the function runs only for its effect.

    Examples
    --------
    >>> def letters(word: str):
    ...     return enumerate(word)
    >>> own = {"letters": gx.Procedure(letters, ["place", "letter"])}
    >>> gx.query(gx.Graph.from_edges([]), "CALL letters('ab')", procedures=own).rows()
    [(0, 'a'), (1, 'b')]
    """

    # Whether equal arguments give equal rows, so that one call can serve many.
    is_pure = False

    def __init__(self, function: Callable[..., Any], outputs: Sequence[str] = ()) -> None:
        if not callable(function):
            raise InputTypeError(f"a procedure needs a function, not {function!r:.60}")
        self._function = function
        self._parameters = list(inspect.signature(function).parameters.values())
        self._takes_graph = [own.name for own in self._parameters[:1]] == ["graph"]
        arguments = [
            p for p in self._parameters[self._takes_graph :] if p.kind <= p.POSITIONAL_OR_KEYWORD
        ]
        self._floats = [parameter.annotation in (float, "float") for parameter in arguments]
        self.inputs = {parameter.name: _kind(parameter.annotation) for parameter in arguments}
        self.required = sum(parameter.default is parameter.empty for parameter in arguments)
        self.outputs = dict.fromkeys([outputs] if isinstance(outputs, str) else outputs, ANY)

    def run(self, store: Store, arguments: Sequence[Any]) -> dict[str, Column]:
        """Give the outputs for one row's arguments."""
        given = [
            float(value) if as_float and value is not None else to_python(value)
            for value, as_float in zip(arguments, self._floats, strict=False)
        ]
        try:
            result = self._function(*[graph_of(store)] if self._takes_graph else [], *given)
            rows = [] if result is None or is_table(result) or not self.outputs else list(result)
        except (GraphError, MemoryError):
            raise
        except Exception as error:
            raise ProgramError(f"the procedure failed: {type(error).__name__}: {error}") from error
        if is_table(result):
            frame = as_frame(result, "a procedure's result")
            self._check_names(frame.columns)
            return {name: from_series(frame[name]) for name in self.outputs}
        rows = list(map(self._row, rows))
        return {name: pack([row[i] for row in rows]) for i, name in enumerate(self.outputs)}

    def _check_names(self, names: Any) -> None:
        for name in self.outputs.keys() - set(names):
            raise QueryError(f"the procedure's result has no {name}", kind="ProcedureError")

    def _row(self, row: Any) -> list[Any]:
        if isinstance(row, Mapping):
            self._check_names(row)
            row = tuple(row[name] for name in self.outputs)
        elif not isinstance(row, tuple) and len(self.outputs) == 1:
            row = (row,)
        if not isinstance(row, tuple | list) or len(row) != len(self.outputs):
            raise QueryError(
                f"the procedure must give rows of {len(self.outputs)} values, not {row!r:.60}",
                kind="ProcedureError",
            )
        return [from_python(value) for value in row]


def _kind(annotation: Any) -> Kind:
    for kind, flag in KIND_OF_CLASS.items():
        if annotation in (kind, kind.__name__) or typing.get_origin(annotation) is kind:
            return NUMBER if kind is float else flag
    return ANY
