"""Ordinary graphs from what Cypher holds: a changed store, parts of several, or plain tables."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from graphcore.cypher.storage.store import Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.blends import fits_floats
from graphcore.cypher.values.columns import NULL
from graphcore.errors import GraphError, InputTypeError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column, check_vertex_count, is_blank
from graphcore.graph.index import Labels, VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.schema import GIVEN_ID, MIXED
from graphcore.graph.tables import append_rows, frame_of, rename_reserved
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Flags, Vertices


def graph_of(store: Store) -> Graph:
    """Give the graph, which shares its arrays with the store's."""
    graph = built(store)[0]
    return graph.derived(graph.parts)


def built(store: Store) -> tuple[Graph, Vertices | None]:
    """Give the graph, and the node that each of its vertices is unless that is the same number."""
    if store.built is None:
        store.built = _build(store)
    return store.built


class Stack(NamedTuple):
    """Nodes with the same labels, or relationships of one type. A node's id is a column."""

    names: Labels
    frame: pl.DataFrame


def stacks_of(table: ElementTable, kept: Flags | None = None) -> Iterator[tuple[Stack, Vertices]]:
    """Give all elements, or the marked ones, a kind at a time and with their positions."""
    for kind, names in enumerate(table.kinds):
        positions = table.positions((kind,))
        if len(positions := positions if kept is None else positions[kept[positions]]):
            yield Stack(names, _frame(table, kind, positions)), positions


class Assembly:
    """Makes a graph of stacks. Nodes are numbered as they are added, whatever their ids."""

    def __init__(self) -> None:
        self._nodes: list[Stack] = []
        self._relationships: list[tuple[Stack, Vertices, Vertices]] = []
        self.count = 0

    def add_nodes(self, stack: Stack) -> int:
        """Add nodes, and give the number of the first."""
        self._nodes.append(stack)
        check_vertex_count(self.count + stack.frame.height)
        self.count += stack.frame.height
        return self.count - stack.frame.height

    def add_relationships(self, stack: Stack, src: Vertices, dst: Vertices) -> None:
        """Add relationships between nodes of these numbers."""
        self._relationships.append((stack, src, dst))

    def add_part(
        self, relationships: ElementTable, kept: tuple[Flags, Flags] | None = None
    ) -> tuple[Vertices, Vertices]:
        """Add a graph, or the marked nodes and relationships of it. Give the number of each."""
        tables = relationships.nodes, relationships
        numbers = np.full(tables[0].count, NULL, np.int32), np.full(tables[1].count, NULL, np.int32)
        for table, own, marks in zip(tables, numbers, kept or (None, None), strict=True):
            for stack, positions in stacks_of(table, marks):
                if table.holds_nodes:
                    first = self.add_nodes(stack)
                else:
                    first = sum(len(src) for _, src, _ in self._relationships)
                    ends = (
                        gather(numbers[0], gather(side, positions))
                        for side in (table.src, table.dst)
                    )
                    self.add_relationships(stack, *ends)
                own[positions] = np.arange(first, first + len(positions), dtype=np.int32)
        return numbers

    def finish(self, directed: bool, index: VertexIndex | None = None) -> tuple[Graph, Vertices]:
        """Give the graph and the vertex that each node became. An `index` must fit the nodes."""
        stacks = self._nodes or [Stack((), pl.DataFrame())]
        by_labels: dict[frozenset[str], list[int]] = {}
        for number, stack in enumerate(stacks):
            by_labels.setdefault(frozenset(stack.names), []).append(number)
        firsts, frames, count = [0] * len(stacks), [], 0
        for numbers in by_labels.values():
            frames.append((count, _merged([stacks[number] for number in numbers])))
            for number in numbers:
                firsts[number], count = count, count + stacks[number].frame.height
        spans = zip(firsts, stacks, strict=True)
        vertex_of = np.concatenate(
            [np.arange(first, first + own.frame.height, dtype=np.int32) for first, own in spans]
        )
        if index is None:
            keyed = [_with_ids(frame, first) for first, frame in frames]
            index = VertexIndex(
                [ids for ids, _ in keyed], [stacks[own[0]].names for own in by_labels.values()]
            )
            tables = tuple(frame for _, frame in keyed)
        else:
            tables = tuple(frame.drop("id", strict=False) for _, frame in frames)
        none = np.empty(0, np.int32)
        edges, *sides = zip(
            *self._relationships or [(Stack((), pl.DataFrame()), none, none)], strict=True
        )
        src, dst = (np.concatenate(own, dtype=np.int32) for own in sides)
        if firsts != sorted(firsts):
            src, dst = gather(vertex_of, src), gather(vertex_of, dst)
        properties = Properties(tuple(rename_reserved(own.frame, ("src", "dst")) for own in edges))
        types = tuple(next(iter(stack.names), None) for stack in edges)
        topology = Topology(src, dst, count, directed)
        return Graph(Parts(index, topology, Properties(tables), properties, types)), vertex_of


def _merged(stacks: list[Stack]) -> pl.DataFrame:
    if len(stacks) == 1:
        return stacks[0].frame
    try:
        whole = append_rows(*(stack.frame for stack in stacks))
        for column in (column for stack in stacks for column in stack.frame):
            if (
                column.dtype.is_integer()
                and whole[column.name].dtype.is_float()
                and not fits_floats(column)
            ):
                raise InputTypeError(f"{column.name!r} has floats, and integers too large for one")
        return whole
    except InputTypeError as error:
        raise InputTypeError(
            f"the nodes ({':'.join(('', *stacks[0].names))}) cannot be in one graph: {error}"
        ) from None


def _build(store: Store) -> tuple[Graph, Vertices | None]:
    nodes, relationships, assembly = store.nodes, store.relationships, Assembly()
    numbers, _ = assembly.add_part(relationships)
    keeps_index = store.has_id_index and all(map(len, store.base.index.ids))
    graph, _ = assembly.finish(store.topology.directed, store.base.index if keeps_index else None)
    if nodes.is_as_loaded:
        shared = store.base.topology if relationships.is_as_loaded else graph.topology
        return Graph(graph.parts._replace(topology=shared)), None
    alive, order = np.flatnonzero(numbers != NULL), np.empty(assembly.count, np.int32)
    order[numbers[alive]] = alive
    return graph, order


def _frame(table: ElementTable, kind: int, positions: Vertices) -> pl.DataFrame:
    columns = [(own, own.series(positions).alias(key)) for key, own in table.properties.items()]
    kept = [c for own, c in columns if own.has_column(kind) or c.null_count() < len(c)]
    return frame_of(kept, len(positions))


def _with_ids(frame: pl.DataFrame, first: int) -> tuple[Ids, pl.DataFrame]:
    """Split off the ids. Nodes that have none, or repeat one, get new ones."""
    given = frame["id"] if "id" in frame else pl.Series("id", dtype=pl.Int64).clear(frame.height)
    frame = frame_of(
        [own for own in rename_reserved(frame, [GIVEN_ID]) if own.name != "id"], len(given)
    )
    given = given.cast(pl.String) if isinstance(given.dtype, pl.Categorical | pl.Enum) else given
    ids = given if given.dtype.is_integer() or given.dtype == pl.String else _integers_among(given)
    with contextlib.suppress(GraphError):
        if ids is given or given.is_empty():
            return Ids.from_column(as_id_column(ids, "id"), "the table"), frame
    if (usable := ids.is_first_distinct() & ~is_blank(ids)).any():
        fresh = _unused(ids, max(1, int((~usable).sum())))
        ids = ids.zip_with(usable, fresh.gather((~usable).cum_sum().cast(pl.Int64) - 1))
    else:
        ids = pl.Series(np.arange(first, first + len(given)))
    frame = frame.with_columns(given.alias(GIVEN_ID))
    return Ids.from_column(as_id_column(ids, "id"), "the table"), frame


def _integers_among(given: pl.Series) -> pl.Series:
    """Keep those ids of another type that are whole numbers, and make the rest null."""
    if given.dtype == MIXED:
        return given.struct.field("mixed").cast(pl.Int64, strict=False)
    if not given.dtype.is_float():
        return pl.Series(dtype=pl.Int64).clear(len(given))
    ids = given.cast(pl.Int64, strict=False)
    return ids.zip_with((ids == given).fill_null(False), ids.clear(1))


def _unused(ids: pl.Series, count: int) -> pl.Series:
    """Give the least ids that are not taken: 0, 1, ... or as text _0, _1, ..."""
    numbers = pl.int_range(len(ids) + count, eager=True)
    candidates = (
        "_" + numbers.cast(pl.String) if ids.dtype == pl.String else numbers.cast(ids.dtype)
    )
    return candidates.filter(~candidates.is_in(ids.implode())).head(count)
