"""A graph as a folder with a Parquet or CSV file for each of its tables, and a description.

The tables of each store have new names, and the description is replaced last. So the folder
holds one whole graph at every moment.
"""

import base64
import io
import json
import re
import secrets
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import DamagedFileError, InputError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.tables import beside, frame_of, keyed
from graphcore.graph.topology import Topology
from graphcore.io.cells import as_type
from graphcore.io.tables import unguarded, write_csv, write_table
from graphcore.kernels.arrays import Vertices
from graphcore.kernels.hashing import MISSING
from graphcore.store.atomic import remove_drafts, replacing

DESCRIPTION, _VERSION = "graph.json", 1
_FILE = re.compile(r"(vertices|edges)-\d+-[\w-]*\.[0-9a-f]{12}\.(csv|parquet)")


def store(graph: Graph, folder: Path, format: str) -> Path:
    """Write a graph, remove the tables of the one before, and give the description's path."""
    token, index = secrets.token_hex(6), graph.index
    description: dict[str, Any] = {
        "version": _VERSION,
        "directed": graph.directed,
        "vertices": [],
        "edges": [],
    }
    folder.mkdir(exist_ok=True)

    def add(
        kind: str, title: str, keys: pl.DataFrame, properties: pl.DataFrame, **facts: Any
    ) -> None:
        plain = re.sub(r"[^A-Za-z0-9_]+", "-", title)[:60]
        name = f"{kind}-{len(description[kind])}-{plain}.{token}.{format}"
        frame, types = keyed(keys, properties), io.BytesIO()
        frame.clear().write_ipc(types)
        if format == "csv":
            _check_csv_holds(frame, title or kind)
        write_table(frame, folder / name, durable=True)
        facts |= {"file": name, "rows": frame.height, "properties": properties.columns}
        description[kind].append(
            facts | {"types": base64.b64encode(types.getvalue()).decode()}
            if format == "csv"
            else facts
        )

    for labels, ids, table in zip(
        index.labels, index.ids, graph.vertex_properties.tables, strict=True
    ):
        add("vertices", "_".join(labels), ids.series.to_frame(), table, labels=labels)
    for kind, (span, table) in zip(graph.edge_types, graph.edge_properties.spans(), strict=True):
        sides = {"src": graph.topology.src[span], "dst": graph.topology.dst[span]}
        ends = [_ends(index, name, own) for name, own in sides.items()]
        add(
            "edges",
            kind or "",
            beside(*(own for own, _ in ends)),
            table,
            type=kind,
            ends=[home for _, home in ends],
        )
    with replacing(folder / DESCRIPTION, durable=True) as file:
        file.write(json.dumps(description, indent=1).encode())
    remove_drafts(folder)
    for old in folder.iterdir():
        if _FILE.fullmatch(old.name) and token not in old.name:
            old.unlink()
    return folder / DESCRIPTION


def _ends(index: VertexIndex, side: str, positions: Vertices) -> tuple[pl.DataFrame, int | None]:
    """Give ids, and the one vertex table that has them or else a column with each one's."""
    homes = index.offsets.searchsorted(positions, "right") - 1
    if (homes == homes[:1]).all():
        home = int(homes[0]) if len(homes) else 0
        return index.ids[home].series.gather(positions - index.offsets[home]).to_frame(side), home
    return pl.DataFrame({side: index.frame(positions)["id"], f"{side}_table": homes}), None


def _from_csv(source: Path | bytes, types: pl.Schema) -> pl.DataFrame:
    cells = unguarded(
        pl.read_csv(source, infer_schema=False, new_columns=types.names(), glob=False)
    )
    return pl.DataFrame([_parsed(cells[name], dtype) for name, dtype in types.items()])


def _parsed(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Time:
        return cells.str.to_time("%T%.f")
    values = cells if dtype == pl.String else as_type(cells, dtype, ".", exact=False)
    if values.null_count() > cells.null_count():
        raise pl.exceptions.ComputeError(f"a cell of {cells.name!r} is no {dtype}")
    return values


def _check_csv_holds(frame: pl.DataFrame, title: str) -> None:
    """Try the columns whose types CSV may not keep."""
    for column in frame:
        if not (column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean, pl.Float64)):
            own, text = column.to_frame("value").with_row_index(), io.BytesIO()
            try:
                write_csv(own, text)
                is_kept = _from_csv(text.getvalue(), own.schema).equals(own)
            except (InputError, pl.exceptions.PolarsError):
                is_kept = False
            if not is_kept:
                raise InputError(
                    f"CSV cannot hold the {column.dtype} column {column.name!r} of {title}"
                )


def load(folder: Path) -> Graph:
    """Read a graph. If another process replaces it meanwhile, read that one."""
    while True:
        text = (folder / DESCRIPTION).read_bytes()
        try:
            return _load(folder, json.loads(text))
        except (
            OSError,
            ValueError,
            KeyError,
            TypeError,
            IndexError,
            pl.exceptions.PolarsError,
        ) as error:
            if (folder / DESCRIPTION).read_bytes() == text:
                raise DamagedFileError(f"the graph in {folder} cannot be read: {error}") from error


def _table(folder: Path, facts: dict[str, Any]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give a table's keys and its properties."""
    if not _FILE.fullmatch(facts["file"]):
        raise ValueError(f"{facts['file']!r} is no name of a table")
    path, names = folder / facts["file"], facts["properties"]
    if path.suffix == ".csv":
        frame = _from_csv(
            path, pl.Schema(pl.read_ipc_schema(io.BytesIO(base64.b64decode(facts["types"]))))
        )
    else:
        frame = pl.read_parquet(path, glob=False)
    if frame.height != facts["rows"]:
        raise ValueError(f"{path.name} has {frame.height:,} rows instead of {facts['rows']:,}")
    columns, first = frame.get_columns(), frame.width - len(names)
    properties = list(map(pl.Series.alias, columns[first:], names))
    return pl.DataFrame(columns[:first]), frame_of(properties, frame.height)


def _positions(index: VertexIndex, keys: pl.DataFrame, side: str, home: int | None) -> Vertices:
    homes = keys[f"{side}_table"].to_numpy() if home is None else np.broadcast_to(home, keys.height)
    positions = np.empty(keys.height, np.int32)
    for number in np.unique(homes).tolist() if home is None else [home]:
        rows, ids = homes == number, index.ids[number]
        found = ids.find_all(as_id_column(keys[side].filter(rows).cast(ids.series.dtype), side))
        if (found == MISSING).any():
            raise ValueError(f"an edge's {side} is in no vertex table")
        positions[rows] = found + index.offsets[number]
    return positions


def _load(folder: Path, description: dict[str, Any]) -> Graph:
    if description["version"] != _VERSION:
        raise ValueError("it was stored by a later version of graphcore")
    vertices = [_table(folder, own) for own in description["vertices"]]
    ids = [
        Ids.from_column(as_id_column(keys["id"], "id"), "a vertex table") for keys, _ in vertices
    ]
    index = VertexIndex(ids, [tuple(map(str, own["labels"])) for own in description["vertices"]])
    edges = [_table(folder, own) for own in description["edges"]]
    described = list(zip(edges, description["edges"], strict=True))
    src, dst = (
        np.concatenate(
            [_positions(index, keys, side, facts["ends"][i]) for (keys, _), facts in described]
        )
        for i, side in enumerate(("src", "dst"))
    )
    vertex_properties, edge_properties = (
        Properties(tuple(table for _, table in part)) for part in (vertices, edges)
    )
    topology = Topology(src, dst, len(index), bool(description["directed"]))
    types = tuple(facts["type"] for _, facts in described)
    return Graph(Parts(index, topology, vertex_properties, edge_properties, types))
