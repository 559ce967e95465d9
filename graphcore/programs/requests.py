"""What vertices ask for by id: messages to any vertex, and changes to the graph."""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.hashing import MISSING
from graphcore.programs import mail
from graphcore.programs.binding import program_ids
from graphcore.programs.call_sites import error_at
from graphcore.programs.mail import Requests


class Directory:
    """Finds the vertices of one graph by the ids that functions see."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ids = graph.index.ids[0] if len(graph.index.ids) == 1 else None

    def find(self, ids: pl.Series) -> Vertices:
        """Give each id's position, or `MISSING`."""
        self._ids = Ids(program_ids(self._graph)) if self._ids is None else self._ids
        return self._ids.find_all(ids.fill_null("") if ids.dtype == pl.String else ids.to_numpy())


class Change(NamedTuple):
    """A graph after its changes.

    `moved` gives each old vertex's new position or `MISSING`, and `fresh` marks the new vertices.
    """

    graph: Graph
    moved: Vertices
    fresh: Flags
    states: Array


def refuse(graph: Graph, requests: Requests, row: int, problem: str) -> Exception:
    """Make the error for one request, pointing at the line that made it."""
    sender = graph.index.key(requests.senders[row])
    return error_at(int(requests.sites[row]), f"vertex {sender!r} {problem}")


def change_graph(graph: Graph, states: Array, requests: Requests) -> Change | None:
    """Remove edges, then vertices, then add vertices, then edges. None if nothing was asked."""
    kinds, first, second = requests.kinds, requests.first_ids, requests.second_ids
    if (kinds == mail.SEND).all():
        return None
    if len(graph.index.ids) > 1 or len(graph.edge_types) > 1:
        row = int((kinds != mail.SEND).argmax())
        raise refuse(graph, requests, row, "cannot change a graph that has several labels or types")
    changed, pairs = graph, pl.DataFrame({"src": first, "dst": second})
    if (rows := kinds == mail.REMOVE_EDGE).any():
        changed = changed.remove_edges(pairs.filter(rows), every=True, missing="skip")
    changed = changed.remove_vertices(first.filter(kinds == mail.REMOVE_VERTEX), missing="skip")
    survivors = graph.index.find_all(changed.index)

    asked = np.flatnonzero(kinds == mail.ADD_VERTEX)
    asked = asked[first.gather(asked).is_first_distinct().to_numpy()]
    asked = asked[changed.index.ids[0].find_all(as_id_column(first.gather(asked), "id")) == MISSING]
    changed = changed.add_vertices(first.gather(asked))

    weighted = kinds == mail.ADD_WEIGHTED_EDGE
    if (rows := weighted | (kinds == mail.ADD_EDGE)).any():
        for ends in (first, second):
            unknown = rows & (Directory(changed).find(ends) == MISSING)
            if unknown.any():
                row = int(unknown.argmax())
                raise refuse(
                    graph, requests, row, f"added an edge at {ends[row]!r}, which is not a vertex"
                )
        if weighted.any():
            pairs = pairs.with_columns(
                weight=pl.Series(requests.weights).set(pl.Series(~weighted), None)
            )
        changed = changed.add_edges(pairs.filter(rows))
    fresh = np.arange(changed.num_vertices) >= len(survivors)
    states = np.concatenate([states[survivors], requests.states[asked]])
    return Change(changed, changed.index.find_all(graph.index), fresh, states)


def address_messages(
    before: Graph, directories: tuple[Directory, Directory], requests: Requests
) -> tuple[Vertices, Array]:
    """Find the targets of messages by id. One to a vertex that was just removed is dropped."""
    old, new = directories
    rows = np.flatnonzero(requests.kinds == mail.SEND)
    targets = new.find(requests.first_ids.gather(rows))
    lost = rows[targets == MISSING]
    unknown = lost[old.find(requests.first_ids.gather(lost)) == MISSING]
    if len(unknown):
        row = int(unknown[0])
        raise refuse(
            before, requests, row, f"sent to {requests.first_ids[row]!r}, which is not a vertex"
        )
    return targets[targets != MISSING], requests.messages[rows[targets != MISSING]]
