"""Node-link JSON, as NetworkX and D3 have it."""

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import require_column
from graphcore.io import holding
from graphcore.io.adjusting import with_id_type
from graphcore.io.assembling import graph_by_ids
from graphcore.io.frames import json_bytes, parsed_json, with_dates
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.lines import with_iso_times
from graphcore.io.outputs import Output
from graphcore.io.registry import Format


def _table(whole: pl.DataFrame, name: str) -> pl.DataFrame:
    if not isinstance(whole[name].dtype, pl.List):
        raise InputError(f"its {name} are no list")
    items = whole[name].explode(empty_as_null=False)
    if not isinstance(items.dtype, pl.Struct):
        return items.to_frame("id") if len(items) else pl.DataFrame()
    return items.struct.unnest() if items.dtype.fields else pl.DataFrame(height=len(items))


def _end_names(names: list[str]) -> tuple[str, str]:
    usual = ("source", "target"), ("src", "dst"), ("from", "to")
    return next((ends for ends in usual if ends[0] in names), usual[0])


def read(
    inputs: list[Input],
    *,
    directed: bool | None = None,
    id: str | None = None,
    day_first: bool | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Read ``nodes``, and ``edges`` or ``links``. Nodes without ids go by position."""
    data, where = json_bytes(inputs[0], encoding), inputs[0].name
    whole = pl.DataFrame() if data[:1] in (b"", b"[") else parsed_json(data, by_line=False)
    links = next((name for name in ("edges", "links") if name in whole.columns), None)
    if links is None:
        raise InputError("it has no 'edges' or 'links', so it is not node-link JSON")
    vertices = _table(whole, "nodes") if "nodes" in whole.columns else pl.DataFrame()
    edges = _table(whole, links)
    ends = _end_names(edges.columns)
    src, dst = (
        edges[require_column(edges.columns, end, f"the {links}")]
        if edges.height
        else pl.Series(dtype=pl.Int64)
        for end in ends
    )
    if (
        id is None
        and "id" not in vertices.columns
        and vertices.height
        and not src.dtype.is_integer()
    ):
        id = "name"
    name = id or "id"
    ids = (
        vertices[require_column(vertices.columns, name, "the nodes", "; name the ids with id=")]
        if id or name in vertices.columns
        else pl.int_range(vertices.height, eager=True)
    )
    if any(column.dtype.is_nested() for column in (ids, src, dst)):
        raise InputError("its ids are lists or objects, but an id is an integer or text")
    are_places = all(
        c.dtype.is_integer() and c.is_between(0, len(ids) - 1).all() for c in (src, dst)
    )
    if are_places and not any(
        end.is_in(ids.cast(end.dtype, strict=False).implode()).any() for end in (src, dst)
    ):
        # D3's links may give positions.
        src, dst = ids.gather(src), ids.gather(dst)
    rest = whole.drop("nodes", links, strict=False)
    facts = rest.row(0, named=True) if rest.width and rest.height else {}
    declared = facts.get("directed") is not False
    own = (
        with_dates(vertices.drop(name, strict=False), where, day_first),
        with_dates(edges.drop(ends, strict=False), where, day_first),
    )
    graph = graph_by_ids(ids, own[0], src, dst, own[1], declared, directed)
    # Polars gives integers from 2**63 as text.
    graph = with_id_type(graph, (ids.dtype == pl.String and graph.ids.dtype != np.uint64) or None)
    attributes = facts.get("graph")
    graph.info |= {"attributes": attributes} if attributes else {}
    return graph


def write(graph: Graph, output: Output) -> None:
    """Write what ``networkx.node_link_graph`` reads."""
    edges = graph.edges.rename({"src": "source", "dst": "target"})
    facts = {"directed": graph.directed, "multigraph": holding.has_parallel_edges(graph)}
    top = "".join(f'"{name}":{str(value).lower()},' for name, value in facts.items())
    with output.open() as file:
        for start, table in (
            (f'{{{top}"graph":{{}},\n"nodes":', graph.vertices),
            (',\n"edges":', edges),
        ):
            file.write(start.encode())
            file.write(with_iso_times(table).write_json().encode())
        file.write(b"}\n")


def _edge_column(column: pl.Series) -> bool:
    return column.name not in ("source", "target") and holding.json_values(column)


FORMATS = {"json": Format(read, write, Holds(holding.anything, holding.json_values, _edge_column))}
