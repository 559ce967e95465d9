"""A graph as the entries of an archive, and back."""

import itertools
from typing import Any

import numpy as np
import polars as pl

from graphcore.graph.columns import Properties
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Array
from graphcore.kernels.numbering import value_range
from graphcore.store.archive import Archive, Entry
from graphcore.store.trees import Loaded


def graph_entries(parts: Parts) -> tuple[dict[str, Any], dict[str, Entry]]:
    """Give the facts and the entries that hold a graph."""
    facts = {
        "directed": parts.topology.directed,
        "labels": parts.index.labels,
        "types": parts.edge_types,
    }
    entries: dict[str, Entry] = {"src": parts.topology.src, "dst": parts.topology.dst}
    entries |= {f"ids/{i}": ids.series.to_frame() for i, ids in enumerate(parts.index.ids)}
    entries |= {f"vertices/{i}": table for i, table in enumerate(parts.vertices.tables)}
    entries |= {f"edges/{i}": table for i, table in enumerate(parts.edges.tables)}
    return facts, entries


def graph_from(archive: Archive | Loaded, facts: dict[str, Any]) -> Parts:
    """Rebuild a graph, checking all that kernels will trust."""
    index, count = stored_index(archive, facts), len(archive.array("src"))
    heights, types = [len(ids) for ids in index.ids], tuple(facts["types"])
    src, dst = (stored_positions(archive, name, count, len(index)) for name in ("src", "dst"))
    vertices = stored_tables(archive, "vertices", len(heights), heights)
    topology = Topology(src, dst, len(index), bool(facts["directed"]))
    return Parts(
        index, topology, vertices, stored_tables(archive, "edges", len(types), count), types
    )


def stored_index(archive: Archive | Loaded, facts: dict[str, Any]) -> VertexIndex:
    """Give the ids and the labels."""
    keys, tables = facts["labels"], []
    if not keys or not all(
        isinstance(key, list | tuple) and all(isinstance(name, str) for name in key) for key in keys
    ):
        raise archive.damaged("its labels cannot be read")
    for i, ascends in zip(
        range(len(keys)),
        itertools.chain(facts.get("ascending", ()), itertools.repeat(False)),
        strict=False,
    ):
        if (table := archive.table(f"ids/{i}")).width != 1:
            raise archive.damaged("its ids are no column")
        column = as_id_column(table.to_series(), "id")
        is_sorted = ascends and isinstance(column, pl.Series) and (column[1:] > column[:-1]).all()
        tables.append(
            Ids(column, ascending=True) if is_sorted else Ids.from_column(column, "the stored ids")
        )
    return VertexIndex(tables, [tuple(key) for key in keys])


def stored_tables(
    archive: Archive | Loaded, kind: str, count: int, heights: list[int] | int
) -> Properties:
    """Give so many tables of columns, which must have these heights, or that height in all."""
    tables = tuple(archive.table(f"{kind}/{i}") for i in range(count))
    found = [table.height for table in tables]
    if heights not in (found, sum(found)):
        raise archive.damaged(f"the columns of its {kind} do not fit them")
    return Properties(tables)


def stored_positions(
    archive: Archive | Loaded, name: str, length: int, count: int, dtype: Any = np.int32
) -> Array:
    """Give an array of some length, whose numbers must be from 0 and below `count`."""
    positions: Array = archive.array(name)
    fits = positions.dtype == dtype and positions.shape == (length,)
    low, high = value_range([positions]) if fits and length else (0, -1)
    if not fits or low < 0 or high >= count:
        raise archive.damaged(f"the numbers in {name} do not fit the rest of its graph")
    return positions
