"""From users' edge and vertex tables to the parts of a graph."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.arguments import flag, one_of, whole_number
from graphcore.errors import InputError, InputTypeError, NotFoundError
from graphcore.graph.columns import Properties, evaluate
from graphcore.graph.ids import IdColumn, Ids, as_id_column, is_blank
from graphcore.graph.index import Labels, VertexIndex, parse_labels
from graphcore.graph.parts import Parts
from graphcore.graph.tables import (
    ColumnLike,
    TableLike,
    as_frame,
    as_series,
    check_lengths,
    frame_of,
    rename_reserved,
    require_column,
    without,
)
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import MAX_VERTICES, Vertices
from graphcore.kernels.hashing import MISSING
from graphcore.kernels.numbering import as_positions, take

_SLIPS = {
    "weights": "weight",
    "is_directed": "directed",
    "undirected": "directed",
    "num_nodes": "num_vertices",
}


class Rules(NamedTuple):
    """The options that every way of building shares."""

    directed: bool
    missing: str = "add"
    defaults: Mapping[str, Any] = {}
    drop_empty: bool = False


class _VertexTable(NamedTuple):
    """`ids` is None where the vertices are whatever the edges mention."""

    labels: Labels
    ids: Ids | None = None
    properties: pl.DataFrame = pl.DataFrame()


class _End(NamedTuple):
    """One endpoint column of an edge table, and the vertex table that it refers to."""

    name: str
    ids: IdColumn
    table: int


class _EdgeTable(NamedTuple):
    type: str | None
    src: _End
    dst: _End
    properties: pl.DataFrame


def from_edges(
    src: ColumnLike,
    dst: ColumnLike,
    directed: bool,
    num_vertices: int | None,
    drop_empty: bool,
    columns: Mapping[str, Any],
) -> Parts:
    """Build from two endpoint arrays, or one array of pairs."""
    for slip in _SLIPS.keys() & columns.keys():
        raise InputError(f"{slip}= would make an edge column; did you mean {_SLIPS[slip]}=?")
    if dst is None:
        src, dst = split_pairs(src)
    if drop_empty:
        src, dst = as_series(src, "src"), as_series(dst, "dst")
    else:
        src, dst = as_id_column(src, "src"), as_id_column(dst, "dst")
    check_lengths({"src": len(src), "dst": len(dst)}, "the edges")
    properties = [
        evaluate(values, name, len(src), "edges", lambda _: pl.DataFrame({"src": src, "dst": dst}))
        for name, values in columns.items()
        if values is not None
    ]
    frame = frame_of(properties, len(src))
    if drop_empty:
        edges = _edge_table(frame.hstack([src, dst]), "src", "dst", drop_empty=True)
    else:
        edges = _EdgeTable(None, _End("src", src, 0), _End("dst", dst, 0), frame)
    if num_vertices is None:
        return _assemble([_VertexTable(())], [edges], Rules(directed))
    n = whole_number("num_vertices", num_vertices, high=MAX_VERTICES)
    ends = _as_positions(edges.src, n), _as_positions(edges.dst, n)
    return numbered_parts(*ends, {(): n}, directed, edges.properties)


def numbered_parts(
    src: Vertices, dst: Vertices, sizes: Mapping[Labels, int], directed: bool, edges: pl.DataFrame
) -> Parts:
    """Build from checked positions, with each table's ids counting from 0."""
    index = VertexIndex([Ids(np.arange(n), ascending=True) for n in sizes.values()], list(sizes))
    topology = Topology(src, dst, len(index), flag("directed", directed))
    vertices = Properties(tuple(pl.DataFrame(height=n) for n in sizes.values()))
    return Parts(index, topology, vertices, Properties((edges,)))


def split_pairs(pairs: Any) -> tuple[Any, Any]:
    """Give the sources and the destinations of a list or array of pairs."""
    pairs = list(pairs) if isinstance(pairs, Iterator | Set) else pairs
    # Object arrays keep 1 and "1" apart, where NumPy would turn both into text.
    array = pairs if isinstance(pairs, np.ndarray) else np.array(pairs, object)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.shape[1:] != (2,):
        raise InputError(
            f"the edges must be pairs, of shape (m, 2), not {array.shape}; "
            "for further columns, pass a table"
        )
    return array[:, 0], array[:, 1]


def _as_positions(end: _End, n: int) -> Vertices:
    if not len(end.ids):
        return np.empty(0, np.int32)
    if isinstance(end.ids, pl.Series):
        raise InputTypeError(f"num_vertices needs integer ids, but {end.name} holds text")
    positions = None if end.ids.dtype == np.uint64 else as_positions(end.ids, n)
    if positions is None:
        row = int(((end.ids < 0) | (end.ids >= n)).argmax())
        raise InputError(
            f"{end.name} has {end.ids[row]} in row {row}, but num_vertices={n} allows "
            f"the ids 0 to {n - 1}"
        )
    return positions


def from_tables(
    edges: TableLike,
    vertices: TableLike,
    names: tuple[str, str, str],
    bipartite: tuple[str, str] | None,
    rules: Rules,
) -> Parts:
    """Build from one edge table and, perhaps, one vertex table."""
    src, dst, id_name = names
    table = _edge_table(as_frame(edges, "edges"), src, dst, drop_empty=rules.drop_empty)
    if bipartite is None:
        declared = _VertexTable(()) if vertices is None else _vertex_table(vertices, id_name, ())
        return _assemble([declared], [table], rules)
    if vertices is not None:
        raise InputError("a bipartite graph has two vertex tables; use Graph.from_typed_tables")
    sides = [_VertexTable(labels) for labels in parse_sides(bipartite)]
    return _assemble(sides, [table._replace(dst=table.dst._replace(table=1))], rules)


def parse_sides(bipartite: object) -> tuple[Labels, Labels]:
    """Check the two labels of ``bipartite=``."""
    match bipartite:
        case (first, second) if first != second:
            return parse_labels(first), parse_labels(second)
    raise InputError(f"bipartite takes two labels, such as ('User', 'Song'), not {bipartite!r}")


def from_typed_tables(
    vertices: Mapping[str, TableLike], edges: Mapping[tuple[str, str, str], TableLike], rules: Rules
) -> Parts:
    """Build from tables by label and by type."""
    if not isinstance(vertices, Mapping) or not isinstance(edges, Mapping):
        raise InputTypeError("vertices and edges must be dicts of tables, by label and by type")
    declared = [_vertex_table(table, "id", parse_labels(key)) for key, table in vertices.items()]
    if len({frozenset(table.labels) for table in declared}) < len(declared):
        raise InputError("two vertex tables have the same labels; join them into one")
    tables = []
    for key, table in edges.items():
        match key:
            case (str(source), str(kind), str(target)) if kind:
                frame, place = as_frame(table, f"the edges {key}"), f" of {key}"
                read = _edge_table(frame, "src", "dst", drop_empty=rules.drop_empty, place=place)
                src = read.src._replace(table=_table_of(source, declared))
                dst = read.dst._replace(table=_table_of(target, declared))
                tables.append(_EdgeTable(kind, src, dst, read.properties))
            case _:
                raise InputError(f"an edge key is (source label, type, target label), not {key!r}")
    return _assemble(declared or [_VertexTable(())], tables, rules)


def _table_of(key: str, declared: list[_VertexTable]) -> int:
    wanted = set(parse_labels(key))
    exact = [i for i, table in enumerate(declared) if wanted == set(table.labels)]
    found = exact or [i for i, table in enumerate(declared) if wanted <= set(table.labels)]
    if len(found) != 1:
        listed = ", ".join(repr(":".join(table.labels)) for table in declared) or "none"
        problem = "several vertex tables have" if found else "no vertex table has"
        raise NotFoundError(f"{problem} the label {key!r}; name one of the tables: {listed}")
    return found[0]


def _vertex_table(table: TableLike, id_name: str, labels: Labels) -> _VertexTable:
    where = f"the {':'.join(labels) or 'vertex'} table"
    frame = as_frame(table, where)
    require_column(frame.columns, id_name, where, "; name the id column with id=")
    ids = Ids.from_column(as_id_column(frame[id_name], f"{id_name!r} of {where}"), where)
    return _VertexTable(labels, ids, rename_reserved(without(frame, id_name), ["id"]))


def _edge_table(
    frame: pl.DataFrame, src: str, dst: str, *, drop_empty: bool, place: str = ""
) -> _EdgeTable:
    for name in (src, dst):
        require_column(frame.columns, name, f"the edges{place}", "; name them with src= and dst=")
    if src == dst:
        raise InputError(f"src and dst are both the column {src!r}")
    if drop_empty:
        frame = frame.filter(~(is_blank(frame[src]) | is_blank(frame[dst])))
    names = {name: f"the column {name!r}{place}" for name in (src, dst)}
    first, second = (_End(text, as_id_column(frame[name], text), 0) for name, text in names.items())
    return _EdgeTable(
        None, first, second, rename_reserved(without(frame, src, dst), ["src", "dst"])
    )


def _assemble(vertices: list[_VertexTable], edges: list[_EdgeTable], rules: Rules) -> Parts:
    one_of("missing", rules.missing, ("add", "error", "drop"))
    for name in rules.defaults:
        known = [column for table in vertices for column in table.properties.columns]
        require_column(known, name, "the vertices, for defaults=")
    ends = [end for table in edges for end in (table.src, table.dst)]
    ids, properties, positions, offset = [], [], {}, 0
    for number, table in enumerate(vertices):
        own = {end.name: end.ids for end in ends if end.table == number}
        table_ids, frame, found = _resolve(table, own, rules)
        for name, column in zip(own, found, strict=True):
            positions[name] = np.where(column < 0, column, column + offset) if offset else column
        ids.append(table_ids)
        properties.append(frame)
        offset += len(table_ids)

    sources, targets, frames = [], [], []
    for edge_table in edges:
        src, dst = positions[edge_table.src.name], positions[edge_table.dst.name]
        frame = edge_table.properties
        if rules.missing == "drop":
            kept = (src != MISSING) & (dst != MISSING)
            src, dst, frame = src[kept], dst[kept], frame.filter(kept)
        sources.append(src)
        targets.append(dst)
        frames.append(frame)
    index = VertexIndex(ids, [table.labels for table in vertices])
    topology = Topology(_join(sources), _join(targets), offset, flag("directed", rules.directed))
    tables = (Properties(tuple(properties)), Properties(tuple(frames) or (pl.DataFrame(),)))
    return Parts(index, topology, *tables, tuple(table.type for table in edges) or (None,))


def _join(arrays: list[Vertices]) -> Vertices:
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0, np.int32), *arrays])


def _resolve(
    table: _VertexTable, ends: dict[str, IdColumn], rules: Rules
) -> tuple[Ids, pl.DataFrame, list[Vertices]]:
    """Give a table's final ids and properties, and the positions of the endpoints in it."""
    mentioned, codes = Ids.encode(ends) if ends else (Ids(np.empty(0, np.int64)), [])
    if table.ids is None:
        return mentioned, pl.DataFrame(height=len(mentioned)), codes
    ids, frame = table.ids, table.properties
    position = ids.find_all(mentioned.column)
    unknown = np.flatnonzero(position == MISSING)
    if len(unknown):
        where = f"the {':'.join(table.labels) or 'vertex'} table"
        # This comes first under every rule: ids of another type are a mistake, not absentees.
        extended = ids.extended(mentioned.take(unknown), (where, next(iter(ends))))
        if rules.missing == "error":
            raise NotFoundError(
                f"{len(unknown):,} ids in the edges are not in {where}, such as "
                f"{mentioned.series[int(unknown[0])]!r}; pass missing='add' or missing='drop'"
            )
        if rules.missing == "add":
            position[unknown] = np.arange(len(ids), len(extended))
            ids, frame = extended, append_defaults(frame, len(unknown), rules.defaults)
    return ids, frame, [take(position, column) for column in codes]


def append_defaults(frame: pl.DataFrame, count: int, defaults: Mapping[str, Any]) -> pl.DataFrame:
    """Append rows of default values, or of nulls."""
    columns = []
    for column in frame:
        filler = pl.Series([defaults.get(column.name)])
        fits = filler.dtype in (pl.Null, column.dtype) or column.dtype == pl.Null
        if not (fits or filler.cast(column.dtype, strict=False).to_list() == filler.to_list()):
            raise InputTypeError(
                f"the default {filler[0]!r} does not fit the {column.dtype} column {column.name!r}"
            )
        dtype = filler.dtype if column.dtype == pl.Null else column.dtype
        columns.append(pl.concat([column.cast(dtype), filler.cast(dtype).new_from_index(0, count)]))
    return frame_of(columns, frame.height + count)
