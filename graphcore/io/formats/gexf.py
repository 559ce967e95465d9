"""GEXF, Gephi's format. Values that change over time become lists."""

from typing import IO, NamedTuple

import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import elements, holding
from graphcore.io.assembling import by_owner, graph_by_ids, lists_by_owner, spread, within_lists
from graphcore.io.cells import typed
from graphcore.io.elements import Elements, escaped, joined, merged, of_type, type_name
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.lines import write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_NAMESPACE = "http://www.gexf.net/1.2draft"
_TOP = f'{elements.DECLARATION}<gexf xmlns="{_NAMESPACE}" version="1.2">\n'
_TIMES = ("start", "end", "startopen", "endopen", "timestamp")
_MAX_CHANGING = 100
_LOOKS = {
    "position": ("x", "y", "z"),
    "color": ("r", "g", "b", "a", "hex"),
    "size": ("value",),
    "thickness": ("value",),
    "shape": ("value",),
}
_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,|\s\[\]](?:[^,|\[\]]*[^,|\s\[\]])?"""


class _Attribute(NamedTuple):
    title: str
    type: str
    default: str | None


def _inferred(column: pl.Series) -> pl.Series:
    return typed(column, ".", "", day_first=True)


def _of_type(column: pl.Series, kind: str) -> pl.Series:
    def convert(items: pl.Series) -> pl.Series:
        bare = items.str.slice(1).str.head(-1).str.replace_all(r"\\(.)", "${1}")
        return of_type(
            bare.zip_with(items.str.contains("^[\"']"), items), kind.removeprefix("list")
        )

    is_list = kind.startswith("list")
    return (
        within_lists(column.str.extract_all(_ITEM), convert) if is_list else of_type(column, kind)
    )


def _times(items: Elements) -> dict[str, pl.Series]:
    return {name: _inferred(own) for name, own in items.attributes().items() if name in _TIMES}


def _declared(graph: Elements, kind: str) -> dict[str, _Attribute]:
    groups = graph.find("attributes")
    own = groups.where(groups.get("class").eq_missing(kind).to_numpy()).find("attribute")
    ids, types = own.get("id").fill_null(""), own.get("type").fill_null("string")
    facts = map(_Attribute, own.get("title").fill_null(ids), types, own.text_of("default"))
    return dict(zip(ids, facts, strict=True))


def _columns(items: Elements, graph: Elements, kind: str) -> dict[str, pl.Series]:
    values = items.find("attvalues", "attvalue")
    declared = _declared(graph, kind)
    count = len(items)
    fields, blank = values.attributes(), pl.Series(dtype=pl.String).clear(len(values))
    # The first version said "id" where the others say "for".
    keys = fields.get("for", blank).fill_null(fields.get("id", blank)).fill_null("")
    timed = [keys.filter(fields[name].is_not_null()) for name in _TIMES if name in fields]
    changing = pl.concat([keys[:0], *timed]).unique(maintain_order=True)
    still = ~keys.is_in(changing.implode()).to_numpy()
    texts = fields.get("value", blank).filter(still)
    found = spread(values.owners[still], keys.filter(still), texts, count)
    if any(column.dtype != pl.String for column in found.values()) or len(changing) > _MAX_CHANGING:
        raise InputError(f"a {kind} has two values for one attribute, or too many that change")
    columns = []
    for key, (title, own_type, default) in declared.items():
        if key not in changing:
            column = found.pop(key, blank.clear(count)).alias(title)
            columns.append(
                {title: _of_type(column.fill_null(default) if default else column, own_type)}
            )
    for key in changing:
        title, own_type, _ = declared.get(
            key, (key, "double" if key == "weight" else "string", None)
        )
        changes = values.where((keys == key).to_numpy())
        steps = pl.DataFrame({"value": _of_type(changes.get("value"), own_type)} | _times(changes))
        columns.append(
            {f"{title}_over_time": lists_by_owner(changes.owners, steps.to_struct(), count)}
        )
    if len(spells := items.find("spells", "spell")) and (times := _times(spells)):
        columns.append(
            {"spells": lists_by_owner(spells.owners, pl.DataFrame(times).to_struct(), count)}
        )
    return merged(_own_attributes(items, kind), *columns, found, _looks(items))


def _own_attributes(items: Elements, kind: str) -> dict[str, pl.Series]:
    columns = items.attributes(*(["id"] if kind == "node" else ["source", "target", "type"]))
    if "weight" in columns:
        columns["weight"] = of_type(columns["weight"], "double").fill_null(1)
    if "id" in columns:
        # The format needs an id for each edge, and a mere count says nothing.
        ids = _inferred(columns.pop("id"))
        columns |= {} if not ids.null_count() and holding.from_zero(ids) else {"id": ids}
    return columns | {name: _inferred(columns[name]) for name in _TIMES if name in columns}


def _looks(items: Elements) -> dict[str, pl.Series]:
    columns = {}
    for tag, names in _LOOKS.items():
        found = items.find(tag)
        for name, values in found.attributes().items():
            if name in names:
                columns[tag if name == "value" else name] = by_owner(
                    found.owners, _inferred(values), len(items)
                )
    return columns


@elements.without_collecting()
def read(
    inputs: list[Input], *, directed: bool | None = None, encoding: str | None = None
) -> Graph:
    """Read a graph, which by default is undirected. A mutual edge is an undirected one."""
    graph = elements.parse(inputs[0], "gexf", encoding).find("graph")
    if len(graph) != 1:
        raise InputError("it must hold one graph")
    level, node_groups, edge_groups = graph, [], []
    while len(level):
        edge_groups.append(level.find("edges", "edge"))
        node_groups.append(level := level.find("nodes", "node"))
    nodes, edges = joined(node_groups), joined(edge_groups)
    default = graph.get("defaultedgetype").fill_null("undirected").str.to_lowercase()[0]
    arcs = (edges.get("type").str.to_lowercase().fill_null(default) == "directed").to_numpy()
    return graph_by_ids(
        nodes.get("id"),
        frame_of(list(_columns(nodes, graph, "node").values()), len(nodes)),
        edges.get("source"),
        edges.get("target"),
        frame_of(list(_columns(edges, graph, "edge").values()), len(edges)),
        arcs if len(edges) else default == "directed",
        directed,
    )


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype != pl.List:
        return escaped(column)
    quoted = '"' + pl.element().str.replace_many({"\\": "\\\\", '"': '\\"'}) + '"'
    return escaped(("[" + column.list.eval(quoted).list.join(", ") + "]").alias(column.name))


def _has_own_place(column: pl.Series, kind: str) -> bool:
    is_label = column.name == "label" and column.dtype == pl.String
    return is_label or (kind == "edge" and holding.weights(column))


def _write_declarations(file: IO[bytes], kind: str, columns: list[pl.Series]) -> None:
    file.write(f'    <attributes class="{kind}">\n'.encode())
    for i, column in enumerate(columns):
        title = escaped(pl.Series([column.name])).item()
        own = "liststring" if column.dtype == pl.List else type_name(column)
        file.write(f'      <attribute id="{i}" title="{title}" type="{own}"/>\n'.encode())
    file.write(b"    </attributes>\n")


def _write_items(file: IO[bytes], kind: str, own: list[pl.Series], others: list[pl.Series]) -> None:
    head = [f' {column.name}="' + escaped(column) + '"' for column in own]
    values = [f'<attvalue for="{i}" value="' + _cells(c) + '"/>' for i, c in enumerate(others)]
    cells = pl.DataFrame({str(i): column for i, column in enumerate([*head, *values])})
    inner = pl.nth(range(len(head), cells.width))
    body: list[str | pl.Expr] = (
        ["><attvalues>", inner, f"</attvalues></{kind}>"] if values else ["/>"]
    )
    file.write(f"    <{kind}s>\n".encode())
    write_lines(file, cells, f"      <{kind}", pl.nth(range(len(head))), *body)
    file.write(f"    </{kind}s>\n".encode())


def write(graph: Graph, output: Output) -> None:
    """Write labels and weights in their own places, and other columns as attributes."""
    ends = graph.parts.edge_keys().rename({"src": "source", "dst": "target"}).with_row_index("id")
    heads = {"node": graph.index.frame(), "edge": ends}
    tables = {"node": graph.vertex_properties.frame(), "edge": graph.edge_properties.frame()}
    others = {k: [c for c in table if not _has_own_place(c, k)] for k, table in tables.items()}
    direction = "directed" if graph.directed else "undirected"
    with output.open() as file:
        file.write(f'{_TOP}  <graph defaultedgetype="{direction}">\n'.encode())
        for kind, columns in others.items():
            _write_declarations(file, kind, columns)
        for kind, table in tables.items():
            placed = [column for column in table if _has_own_place(column, kind)]
            _write_items(file, kind, [*heads[kind], *placed], others[kind])
        file.write(b"  </graph>\n</gexf>\n")


def _fits(column: pl.Series) -> bool:
    if column.dtype != pl.List(pl.String):
        return elements.fits(column)
    items = column.drop_nulls().explode(empty_as_null=False)
    return elements.fits(items) and not items.null_count()


FORMATS = {"gexf": Format(read, write, Holds(elements.fits, _fits, _fits))}
