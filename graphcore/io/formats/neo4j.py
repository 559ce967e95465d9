"""The CSV files of ``neo4j-admin import``, with labels, types and id spaces."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import Labels, VertexIndex, parse_labels
from graphcore.graph.parts import Parts
from graphcore.graph.tables import append_rows, frame_of, rename_reserved
from graphcore.graph.topology import Topology
from graphcore.io import holding
from graphcore.io.assembling import as_ids, within_lists
from graphcore.io.cells import JAVA_TYPES, as_type
from graphcore.io.delimited import no_cells, read_blocks
from graphcore.io.dialect import Dialect
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input, find_inputs
from graphcore.io.lines import as_text
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.io.tables import unguarded, unguarded_names, write_csv
from graphcore.io.text_table import TextOptions

_FIELD = re.compile(
    r"(?P<name>.*?)(?::(?P<kind>\w+)(?P<list>\[\])?(?:\((?P<space>.*)\))?(?:\{.*\})?)?", re.DOTALL
)
_HEADER = re.compile(r":(START_ID|ID) *([,;|\t({\"']|$)", re.IGNORECASE)
_TYPES = JAVA_TYPES | {"date": pl.Date()}
_TYPES |= {"localdatetime": pl.Datetime("us"), "datetime": pl.Datetime("us", "UTC")}
_ROLES = ("id", "label", "start_id", "end_id", "type")


class _Group(NamedTuple):
    """The rows under one header. `roles` has the columns such as ``:ID``, by lower-case name."""

    where: str
    roles: dict[str, pl.Series]
    spaces: dict[str, str]
    columns: pl.DataFrame
    given: str | None


def _by_key(files: Any) -> list[tuple[str | None, Input]]:
    named = (
        files.items() if isinstance(files, Mapping) else [] if files is None else [(None, files)]
    )
    return [(key, source) for key, own in named for source in find_inputs(own)]


def _groups(
    files: list[tuple[str | None, Input]], options: TextOptions, array: str | None
) -> Iterator[_Group]:
    """Start a group at each file with a header, and go on with it through those without."""
    started: list[tuple[str | None, str, list[str], Dialect, list[pl.DataFrame]]] = []
    for key, source in files:
        with source.open() as raw, io.TextIOWrapper(raw, options.encoding) as file:
            line = file.readline().removeprefix("\ufeff")
            if is_header := bool(_HEADER.search(line.rstrip())):
                separator = options.separator or max(
                    ",;|\t", key=re.sub(r"\{.*?\}", "", line).count
                )
                dialect = Dialect(separator, options.quote, "")
                started.append((key, source.name, dialect.split(line), dialect, []))
            elif not started:
                raise InputError(
                    f"{source.name} has no header with :ID or :START_ID; "
                    "name that file first, without a title"
                )
            *_, header, dialect, parts = started[-1]
            blocks = read_blocks(
                file, source.name, "" if is_header else line, 1 + is_header, dialect, len(header)
            )
            parts += [block.cells for block in blocks]
    for key, where, header, dialect, parts in started:
        cells = pl.concat([no_cells(len(header)), *parts])
        yield _group(
            where,
            header,
            unguarded(cells),
            key,
            array or ("|" if dialect.separator == ";" else ";"),
        )


def _group(
    where: str, header: list[str], cells: pl.DataFrame, given: str | None, array: str
) -> _Group:
    roles, spaces, columns = dict[str, pl.Series](), dict[str, str](), dict[str, pl.Series]()
    for text, column in zip(unguarded_names(header), cells, strict=True):
        field = _FIELD.fullmatch(text)
        assert field is not None
        name, kind = field["name"], (field["kind"] or "string").lower()
        if kind == "label":
            earlier = [roles[kind]] if kind in roles else []
            roles[kind] = pl.select(
                pl.concat_str(
                    [*earlier, column.str.replace_all(array, ":", literal=True)],
                    separator=":",
                    ignore_nulls=True,
                )
            ).to_series()
        elif kind in _ROLES:
            if kind in roles or (kind != "type" and column.null_count()):
                raise InputError(f"{where}: :{kind.upper()} must be one column, without gaps")
            roles[kind], spaces[kind] = column, field["space"] or ""
            # Neo4j keeps a named id as a property too.
            columns |= {name: as_ids(column)[0]} if kind == "id" and name not in ("", "id") else {}
        elif kind != "ignore" and (text or column.count()):
            columns[name or text] = _of_type(
                column.alias(name), kind, array if field["list"] else None, where
            )
    return _Group(
        where,
        roles,
        spaces,
        frame_of([c.alias(name) for name, c in columns.items()], cells.height),
        given,
    )


def _of_type(column: pl.Series, kind: str, array: str | None, where: str) -> pl.Series:
    dtype = _TYPES.get(kind, pl.String())
    if array is not None:
        return within_lists(
            column.str.split(array), lambda items: _of_type(items, kind, None, where)
        )
    values = column if dtype == pl.String else as_type(column, dtype, ".", exact=False)
    if values.null_count() > column.null_count():
        wrong = column.filter(values.is_null() & column.is_not_null())[0]
        raise InputError(f"{where}: {column.name!r} is declared {kind}, but has {wrong!r:.60}")
    return values


def read(
    inputs: list[Input],
    *,
    vertices: Any = None,
    types: Mapping[str, Any] | None = None,
    directed: bool | None = None,
    separator: str | None = None,
    quote: str | None = '"',
    array_separator: str | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Read files of nodes and of relationships. A dict of files gives their labels or types."""
    options = TextOptions(separator=separator, quote=quote, encoding=encoding)
    files = _by_key(vertices) + (_by_key(types) if types else [(None, own) for own in inputs])
    groups = list(_groups(files, options, array_separator))
    nodes = [own for own in groups if "id" in own.roles]
    links = [own for own in groups if "id" not in own.roles]
    if broken := next(
        (own for own in links if not {"start_id", "end_id"} <= own.roles.keys()), None
    ):
        raise InputError(f"{broken.where} needs :ID, or both :START_ID and :END_ID")
    nodes = nodes or _implied_nodes(links)
    index, tables, lookup = _vertices(nodes)
    kinds, frames, ends = [], [], []
    for group in links:
        own = group.roles.get("type", pl.Series(dtype=pl.String).clear(group.columns.height))
        own = own.fill_null(group.given) if group.given else own
        keys = pl.DataFrame(
            [own.alias("type"), *(_positions(group, end, lookup) for end in ("start_id", "end_id"))]
        )
        for (kind,), part in keys.with_row_index().partition_by("type", as_dict=True).items():
            kinds.append(kind)
            frames.append(
                rename_reserved(
                    _rows(group.columns, part["index"], several=part.height < keys.height),
                    ["src", "dst"],
                )
            )
            ends.append(part)
    src, dst = (
        np.concatenate([np.empty(0, np.int32), *(part[end].to_numpy() for part in ends)])
        for end in ("start_id", "end_id")
    )
    if not any(kinds):
        kinds, frames = [None], [append_rows(*frames) if frames else pl.DataFrame()]
    topology = Topology(src, dst, len(index), directed is not False)
    return Graph(
        Parts(index, topology, Properties(tables), Properties(tuple(frames)), tuple(kinds))
    )


def _rows(columns: pl.DataFrame, rows: pl.Series, *, several: bool) -> pl.DataFrame:
    """Take some rows. Where a file holds several tables, each keeps the columns that it uses."""
    taken = (column.gather(rows) for column in columns)
    return frame_of([c for c in taken if not (several and c.null_count() == len(c))], len(rows))


def _implied_nodes(links: list[_Group]) -> list[_Group]:
    spaces: dict[str, list[pl.Series]] = {}
    for group in links:
        for end in ("start_id", "end_id"):
            spaces.setdefault(group.spaces[end], []).append(group.roles[end].alias("id"))
    ids = {
        space: pl.concat(columns).unique(maintain_order=True) for space, columns in spaces.items()
    }
    return [
        _Group("the edges", {"id": own}, {"id": space}, pl.DataFrame(height=len(own)), None)
        for space, own in ids.items()
    ]


def _vertices(
    nodes: list[_Group],
) -> tuple[VertexIndex, tuple[pl.DataFrame, ...], dict[str, pl.DataFrame]]:
    """Make a table for each set of labels, and for each id space its ids with their positions."""
    by_labels: dict[frozenset[str], tuple[Labels, list[tuple[str, pl.Series, pl.DataFrame]]]] = {}
    for group in nodes:
        own = group.roles.get("label", pl.Series(dtype=pl.String).clear(group.columns.height))
        for (text,), part in (
            own.to_frame("label").with_row_index().partition_by("label", as_dict=True).items()
        ):
            names = [
                *(parse_labels(group.given) if group.given else ()),
                *str(text or "").split(":"),
            ]
            space, rows = group.spaces["id"], part["index"]
            labels = tuple(dict.fromkeys(filter(None, names))) or tuple(
                filter(None, [space.replace(":", "_")])
            )
            piece = (
                space,
                group.roles["id"].gather(rows).alias("id"),
                _rows(group.columns, rows, several=part.height < len(own)),
            )
            by_labels.setdefault(frozenset(labels), (labels, []))[1].append(piece)
    ids, tables, spaces, offset = [], [], dict[str, list[pl.DataFrame]](), 0
    for labels, pieces in by_labels.values():
        (column,) = as_ids(pl.concat([own for _, own, _ in pieces]))
        ids.append(Ids.from_column(as_id_column(column, "id"), f"the table {':'.join(labels)!r}"))
        tables.append(rename_reserved(append_rows(*(table for *_, table in pieces)), ["id"]))
        for space, own, _ in pieces:
            positions = np.arange(offset, offset := offset + len(own), dtype=np.int32)
            spaces.setdefault(space, []).append(pl.DataFrame({"id": own, "position": positions}))
    lookup = {space: pl.concat(parts) for space, parts in spaces.items()}
    for space, table in lookup.items():
        if len(repeated := table["id"].filter(table["id"].is_duplicated())):
            raise InputError(f"two nodes have the id {repeated[0]!r} in the id space {space!r}")
    index = VertexIndex(
        ids or [Ids(np.empty(0, np.int64))], [labels for labels, _ in by_labels.values()] or [()]
    )
    return index, tuple(tables) or (pl.DataFrame(),), lookup


def _positions(group: _Group, end: str, lookup: dict[str, pl.DataFrame]) -> pl.Series:
    known = lookup.get(
        group.spaces[end], pl.DataFrame(schema={"id": pl.String, "position": pl.Int32})
    )
    found = group.roles[end].to_frame("id").join(known, "id", "left", maintain_order="left")
    if len(unknown := found.filter(pl.col("position").is_null())):
        space = f" in the id space {group.spaces[end]!r}" * bool(group.spaces[end])
        raise InputError(
            f"{group.where}: no node has the id {unknown['id'][0]!r}{space}; "
            "name all the files of nodes"
        )
    return found["position"].alias(end)


def _field(column: pl.Series) -> pl.Series:
    """Give a column as text, under its name and type."""
    is_list, dtype = column.dtype == pl.List, getattr(column.dtype, "inner", column.dtype)
    kind = "long" if dtype.is_integer() else "double" if dtype.is_float() else "string"
    kind = "boolean" if dtype == pl.Boolean else "date" if dtype == pl.Date else kind
    if isinstance(dtype, pl.Datetime):
        kind = "datetime" if dtype.time_zone else "localdatetime"
    if is_list:
        text = column.cast(pl.List(pl.String)).list.join(";")
    else:
        text = as_text(column) if dtype.is_temporal() else column
    return text.alias(f"{column.name}:{kind}{'[]' * is_list}")


def write(graph: Graph, output: Output) -> None:
    """Write a file and an id space for each vertex table, and a file for each kind of edge."""
    index, files = graph.index, {}
    spaces = ["" if len(index.ids) == 1 else f"(space{i + 1})" for i in range(len(index.ids))]
    for i, (ids, labels, table) in enumerate(
        zip(index.ids, index.labels, graph.vertex_properties.tables, strict=True)
    ):
        own = pl.DataFrame([ids.series.alias(f"id:ID{spaces[i]}"), *map(_field, table)])
        files[f"nodes-{i + 1}.csv"] = (
            own.with_columns(pl.lit(";".join(labels)).alias(":LABEL")) if labels else own
        )
    for kind, (span, table) in zip(graph.edge_types, graph.edge_properties.spans(), strict=True):
        ends = graph.topology.src[span], graph.topology.dst[span]
        homes = pl.DataFrame(
            {str(i): index.offsets.searchsorted(end, "right") - 1 for i, end in enumerate(ends)}
        )
        for pair, part in homes.with_row_index().partition_by("0", "1", as_dict=True).items():
            rows = part["index"].to_numpy()
            keys = [
                index.ids[home]
                .series.gather(end[rows] - index.offsets[home])
                .alias(f":{role}{spaces[home]}")
                for home, end, role in zip(pair, ends, ("START_ID", "END_ID"), strict=True)
            ]
            own = pl.DataFrame([*keys, *(_field(column.gather(rows)) for column in table)])
            files[f"relationships-{len(files) - len(spaces) + 1}.csv"] = (
                own.with_columns(pl.lit(kind).alias(":TYPE")) if kind else own
            )
    if odd := [name for labels in index.labels for name in labels if ";" in name]:
        raise InputError(f"the label {odd[0]!r} would be read as two")
    output.make_folder(list(files))
    for name, table in files.items():
        with output.open_within(name) as file:
            write_csv(table, file)


def _fits(column: pl.Series) -> bool:
    if not re.fullmatch(r"[^\r\n{}]+", column.name):
        return False
    if column.dtype != pl.List:
        return holding.plain(column)
    items = column.drop_nulls().explode()
    return holding.plain_without(";|^$")(items) and not (
        items.null_count() or items.dtype.is_temporal()
    )


FORMATS = {
    "neo4j": Format(
        read, write, Holds(holding.anything, _fits, _fits, (True,), labels=True), parts=True
    )
}
