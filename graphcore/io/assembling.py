"""From what a reader found to a graph."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import Labels, VertexIndex, parse_labels
from graphcore.graph.parts import Parts
from graphcore.graph.tables import frame_of, keyed, rename_reserved
from graphcore.graph.topology import Topology
from graphcore.io.adjusting import with_weight_column
from graphcore.io.cells import exact_integers, to_one_type
from graphcore.io.limits import check_width
from graphcore.kernels.arrays import Array, Flags

SIDES = ("Left", "Right")
_NOTE = re.compile(r"graphcore (\{.{,1000}\})\s*$")


def one_direction(
    edges: pl.DataFrame,
    declared: bool | Flags,
    directed: bool | None,
    ends: Sequence[str] = ("src", "dst"),
) -> tuple[pl.DataFrame, bool]:
    """Settle the direction. Among arcs, an undirected edge becomes two, one after the other."""
    if isinstance(declared, bool) or declared.all() or not declared.any() or directed is False:
        return edges, bool(np.any(declared)) if directed is None else directed
    rows = np.repeat(np.arange(edges.height), 2 - declared)
    doubled, (src, dst) = edges.gather(rows), map(pl.col, ends)
    is_back = pl.when(pl.Series(np.diff(rows, prepend=-1) == 0))
    swapped = is_back.then(dst).otherwise(src), is_back.then(src).otherwise(dst)
    return doubled.with_columns(**dict(zip(ends, swapped, strict=True))), True


def as_ids(*columns: pl.Series) -> list[pl.Series]:
    """Give columns of ids one type: integers if all print back as they were written."""
    named = [column.cast(pl.String) if column.dtype == pl.Null else column for column in columns]
    exact = [exact_integers(c.to_frame("id"))[0] if c.dtype == pl.String else c for c in named]
    if any(own is None for own in exact):
        return [column.cast(pl.String) for column in named]
    return to_one_type([own for own in exact if own is not None])


def graph_by_ids(
    ids: pl.Series,
    vertices: pl.DataFrame,
    src: pl.Series,
    dst: pl.Series,
    edges: pl.DataFrame,
    declared: bool | Flags,
    directed: bool | None,
) -> Graph:
    """Build from listed vertices, and edges that name them. Others that they name are added."""
    for column, what in (
        (ids, "a vertex has no id"),
        (src, "an edge has no source"),
        (dst, "an edge has no target"),
    ):
        if column.null_count() or (column.dtype == pl.String and (column == "").any()):
            raise InputError(what)
    ids, src, dst = as_ids(ids, src, dst)
    ends = pl.DataFrame([src.alias("src"), dst.alias("dst")])
    table = keyed(ends, with_weight_column(edges))
    table, directed = one_direction(table, declared, directed)
    listed = keyed(ids.to_frame("id"), vertices)
    graph = Graph.from_tables(table, listed, directed=directed)
    graph.info["unlisted"] = graph.num_vertices - len(ids)
    ends_at = graph.topology.src, graph.topology.dst
    if len(ids) and len(src) and min(end.min() for end in ends_at) >= len(ids):
        raise InputError(f"no edge names a listed vertex, such as {ids[0]!r}; one names {src[0]!r}")
    return graph


def graph_by_positions(
    ids: Sequence[Array | pl.Series],
    edges: pl.DataFrame,
    directed: bool,
    vertices: pl.DataFrame | None = None,
    sides: Sequence[str] = SIDES,
) -> Graph:
    """Build from the ids of one side or two, and edges whose ends are checked positions."""
    labels: list[Labels] = [parse_labels(side) for side in sides] if len(ids) > 1 else [()]
    index = VertexIndex(
        [Ids.from_column(as_id_column(own, "id"), "the list of vertices") for own in ids], labels
    )
    whole = (
        pl.DataFrame(height=len(index)) if vertices is None else rename_reserved(vertices, ["id"])
    )
    tables = tuple(
        frame_of([column.slice(start, len(own)) for column in whole], len(own))
        for start, own in zip(index.offsets.tolist(), ids, strict=False)
    )
    ends = (edges[name].cast(pl.Int32).to_numpy(writable=True) for name in ("src", "dst"))
    topology = Topology(next(ends), next(ends), len(index), directed)
    own = frame_of([c for c in edges if c.name not in ("src", "dst")], edges.height)
    return Graph(Parts(index, topology, Properties(tables), Properties((with_weight_column(own),))))


def by_owner(owners: Array, values: pl.Series, count: int) -> pl.Series:
    """Give each of `count` owners its last value, or null."""
    rows = np.full(count, len(values))
    rows[owners] = np.arange(len(values))
    return pl.concat([values, values.clear(1)]).gather(rows)


def lists_by_owner(owners: Array, values: pl.Series, count: int) -> pl.Series:
    """Give each of `count` owners the list of its values, or null."""
    groups = pl.DataFrame({"owner": owners, "value": values}).group_by("owner").agg("value")
    return by_owner(groups["owner"].to_numpy(), groups["value"], count).alias(values.name)


def within_lists(lists: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert the items of all lists as one column."""
    owners = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    return lists_by_owner(
        owners, convert(lists.drop_nulls().explode(empty_as_null=False)), len(lists)
    )


def spread(owners: Array, names: pl.Series, values: pl.Series, count: int) -> dict[str, pl.Series]:
    """Make a column for each name. Where an owner has a name twice, that column holds lists."""
    check_width(names, count)
    entries = pl.DataFrame({"owner": owners, "name": names, "value": values})
    columns = {}
    for (name,), own in entries.partition_by("name", as_dict=True).items():
        own_owners, column = own["owner"].to_numpy(), own["value"]
        gather = lists_by_owner if own["owner"].n_unique() < own.height else by_owner
        columns[str(name)] = gather(own_owners, column, count).alias(str(name))
    return columns


def is_symmetric(edges: pl.DataFrame) -> bool:
    """Tell whether each row has one of its own in the other direction, by a sum of hashes."""
    mirrored = edges.with_columns(src="dst", dst="src")
    return bool(edges.hash_rows().to_numpy().sum() == mirrored.hash_rows().to_numpy().sum())


def note_of(graph: Graph, mark: str) -> str:
    """Give a comment with the first ids and the labels, for a format that counts from 1."""
    firsts = [int(ids.column[0]) if len(ids) and not ids.is_text else 1 for ids in graph.index.ids]
    note: dict[str, Any] = {"first ids": firsts} if set(firsts) != {1} else {}
    note |= {"sides": [":".join(own) for own in graph.index.labels]} if len(firsts) > 1 else {}
    return f"{mark} graphcore {json.dumps(note)}\n" if note else ""


def read_note(comments: Iterable[str]) -> tuple[list[int], Sequence[str] | None]:
    """Give the first id of each side, and the sides if a comment from `note_of` names them."""
    found = next(filter(None, map(_NOTE.search, comments)), None)
    try:
        note = json.loads(found[1]) if found else {}
        firsts, sides = [*note.get("first ids", []), 1, 1], note.get("sides")
        is_sound = all(isinstance(first, int) and abs(first) < 2**62 for first in firsts)
        if is_sound and (sides is None or len(set(sides)) == len(sides) == 2):
            return firsts, sides
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError("its comment that starts with 'graphcore' is damaged")
