"""GraphML, with yEd's labels and positions. Nested graphs are read as one."""

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import elements
from graphcore.io.assembling import by_owner, graph_by_ids, spread
from graphcore.io.elements import Elements, escaped, joined, merged, of_type, type_name
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.lines import write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_TOP = f'{elements.DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'


def _columns(items: Elements, keys: Elements, kind: str) -> dict[str, pl.Series]:
    own = keys.where(keys.get("for").fill_null("all").is_in([kind, "all"]).to_numpy())
    described = zip(own.items, own.text_of("default"), strict=True)
    data = items.find("data")
    names = data.get("key").fill_null("")
    drawn = names.is_in([key.get("id") for key in own.items if key.get("yfiles.type")]).to_numpy()
    values = data.where(~drawn)
    found = spread(values.owners, names.filter(~drawn), values.text(), len(items))
    if any(column.dtype != pl.String for column in found.values()):
        raise InputError(f"a {kind} has two values for one key")
    groups = []
    for key, default in described:
        name = key.get("attr.name") or key.get("id", "")
        if not key.get("yfiles.type") and (
            key.get("id") in found or default or key.get("for") == kind
        ):
            column = found.pop(
                key.get("id", ""), pl.Series(dtype=pl.String).clear(len(items))
            ).alias(name)
            column = column.fill_null(default) if default else column
            groups.append({name: of_type(column, key.get("attr.type", "string"))})
    return merged(*groups, found, _drawing(data.where(drawn), len(items)))


def _drawing(data: Elements, count: int) -> dict[str, pl.Series]:
    """Give what yEd keeps in its own elements."""
    columns, shapes = {}, data.children
    # A group has its shape two levels further down.
    groups = shapes.find("Realizers", "GroupNode")
    first = np.diff(groups.owners, prepend=-1) != 0
    owners = np.append(data.owners[shapes.owners], data.owners[shapes.owners[groups.owners[first]]])
    both = joined([shapes, groups.where(first)])
    for name, tag in (
        ("label", "NodeLabel"),
        ("label", "EdgeLabel"),
        ("x", "Geometry"),
        ("y", "Geometry"),
    ):
        if len(found := both.find(tag)):
            values = found.text() if name == "label" else of_type(found.get(name), "double")
            columns[name] = by_owner(owners[found.owners], values, count)
    return columns


@elements.without_collecting()
def read(
    inputs: list[Input],
    *,
    directed: bool | None = None,
    member: str | None = None,
    encoding: str | None = None,
) -> Graph:
    """Read the graph, or the one whose id is `member`."""
    root = elements.parse(inputs[0], "graphml", encoding)
    keys, graphs = root.find("key"), root.find("graph")
    level = top = (
        graphs
        if member is None
        else graphs.where((graphs.get("id") == member).fill_null(False).to_numpy())
    )
    if len(top) != 1:
        names = ", ".join(graphs.get("id").fill_null("one without an id")) or "none"
        raise InputError(f"it has the graphs {names:.200}; choose with member=")
    node_groups, edge_groups, arcs = [], [], []
    while len(level):
        if len(level.find("hyperedge")):
            raise InputError("it has hyperedges, which a graph cannot hold")
        node_groups.append(level.find("node"))
        edge_groups.append(edges := level.find("edge"))
        default = level.get("edgedefault").ne_missing("undirected").gather(edges.owners)
        arcs.append(of_type(edges.get("directed"), "boolean").fill_null(default).to_numpy())
        level = node_groups[-1].find("graph")
    nodes, edges = (
        groups[0] if len(groups) == 1 else joined(groups) for groups in (node_groups, edge_groups)
    )
    vertex_columns = merged(
        _columns(nodes, keys, "node"), nodes.attributes("id", "yfiles.foldertype")
    )
    edge_columns = merged(
        _columns(edges, keys, "edge"), edges.attributes("source", "target", "directed")
    )
    graph = graph_by_ids(
        nodes.get("id"),
        frame_of(list(vertex_columns.values()), len(nodes)),
        edges.get("source"),
        edges.get("target"),
        frame_of(list(edge_columns.values()), len(edges)),
        np.concatenate(arcs) if len(edges) else top.get("edgedefault")[0] != "undirected",
        directed,
    )
    own = _columns(top, keys, "graph")
    facts = {name: column[0] for name, column in own.items() if column[0] not in (None, "")}
    graph.info |= {"attributes": facts} if facts else {}
    return graph


def write(graph: Graph, output: Output) -> None:
    """Write a key for each column, and a line for each vertex and edge."""
    tables = {"node": (graph.vertices, ["id"]), "edge": (graph.edges, ["source", "target"])}
    with output.open() as file:
        file.write(_TOP.encode())
        for kind, (table, ends) in tables.items():
            for i, name in list(enumerate(escaped(pl.Series(table.columns))))[len(ends) :]:
                described = f'attr.name="{name}" attr.type="{type_name(table.to_series(i))}"'
                file.write(f'  <key id="{kind[0]}{i}" for="{kind}" {described}/>\n'.encode())
        file.write(f'  <graph edgedefault="{"un" * (not graph.directed)}directed">\n'.encode())
        for kind, (table, ends) in tables.items():
            head = [f' {name}="' + pl.nth(i) + '"' for i, name in enumerate(ends)]
            data = [
                f'<data key="{kind[0]}{i}">' + pl.nth(i) + "</data>"
                for i in range(len(ends), table.width)
            ]
            body = [">", *data, f"</{kind}>"] if data else ["/>"]
            write_lines(file, pl.DataFrame(list(map(escaped, table))), f"    <{kind}", *head, *body)
        file.write(b"  </graph>\n</graphml>\n")


FORMATS = {"graphml": Format(read, write, Holds(elements.fits, elements.fits, elements.fits))}
