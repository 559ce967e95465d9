"""A graph as the entries of an archive, and back."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.graph.columns import Properties
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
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
    labels = [tuple(key) for key in facts["labels"]]

    def tables(prefix: str, count: int) -> tuple[pl.DataFrame, ...]:
        return tuple(archive.table(f"{prefix}/{i}") for i in range(count))

    columns = (as_id_column(table.to_series(), "id") for table in tables("ids", len(labels)))
    index = VertexIndex([Ids.from_column(column, "the stored ids") for column in columns], labels)
    vertices, edges = tables("vertices", len(labels)), tables("edges", len(facts["types"]))
    src, dst = archive.array("src"), archive.array("dst")
    shape = (sum(table.height for table in edges),)
    fits = src.dtype == dst.dtype == np.int32 and src.shape == dst.shape == shape
    low, high = value_range([src, dst]) if fits else (-1, -1)
    if (
        low < 0
        or high >= len(index)
        or [t.height for t in vertices] != [len(ids) for ids in index.ids]
    ):
        raise archive.damaged("the parts of its graph do not fit together")
    topology = Topology(src, dst, len(index), bool(facts["directed"]))
    return Parts(index, topology, Properties(vertices), Properties(edges), tuple(facts["types"]))
