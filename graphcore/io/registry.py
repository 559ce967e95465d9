"""The formats, and which one a file has."""

import importlib
import re
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.io.adjusting import with_direction
from graphcore.io.files import format_suffix
from graphcore.io.holding import EVERYTHING, Holds
from graphcore.io.inputs import Input
from graphcore.io.options import refuse_other_options, takes
from graphcore.io.outputs import Output


class Format(NamedTuple):
    """``read(inputs, **options)`` gives a graph, and ``write(graph, output, **options)`` saves one.

    A format with `parts` may be spread over several files.
    """

    read: Callable[..., Graph] | None
    write: Callable[..., None] | None
    holds: Holds = EVERYTHING
    parts: bool = False


# By name: the module that defines it, and its suffixes.
_BUILT_IN = {
    "edges": ("tables", ".txt .edges .edgelist .el .wel .ncol"),
    "csv": ("tables", ".csv"),
    "tsv": ("tables", ".tsv .tab"),
    "parquet": ("tables", ".parquet .pq"),
    "arrow": ("tables", ".arrow .ipc .feather"),
    "orc": ("tables", ".orc"),
    "jsonl": ("tables", ".jsonl .ndjson"),
    "xlsx": ("tables", ".xlsx .xlsm"),
    "gxg": ("native", ".gxg"),
    "mtx": ("matrices", ".mtx .mm"),
    "npz": ("matrices", ".npz"),
    "graphml": ("graphml", ".graphml"),
    "gexf": ("gexf", ".gexf"),
    "gml": ("gml", ".gml"),
    "pajek": ("pajek", ".net .paj .pajek"),
    "metis": ("metis", ".graph .metis"),
    "dimacs": ("dimacs", ".gr .dimacs .col .clq"),
    "konect": ("konect", ".konect"),
    "adjlist": ("adjacency", ".adj .adjlist"),
    "graphalytics": ("graphalytics", ".e .v .properties"),
    "json": ("node_link", ".json"),
    "giraph": ("giraph", ""),
    "giraph-values": ("giraph", ""),
    "neo4j": ("neo4j", ""),
    "dot": ("dot", ".dot .gv"),
}
_by_suffix = {suffix: name for name, (_, own) in _BUILT_IN.items() for suffix in own.split()}
_registered: dict[str, Format] = {}

# Names of these formats are also used for others, which the first bytes then tell.
_VAGUE = (None, "edges", "csv", "tsv", "json", "jsonl")
_SIGNS = {
    "gxg": rb"\x89GXS",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\0",
    "mtx": rb"%+ *matrixmarket",
    "konect": rb"% *(sym|asym|bip)\s+\w",
    "graphml": rb"\s*(?=<).*<graphml[\s>]",
    "gexf": rb"\s*(?=<).*<gexf[\s>]",
    "pajek": rb"(\s*+%[^\r\n]*+)*+\s*+\*(network|vertices)\s",
    "dimacs": rb"(c(\s[^\r\n]*+)?\s++)*+p +(sp|edge|col|max|min) +\d+ +\d+\s",
    "gml": rb"((creator|version) [^\r\n]*+\s++)*+\s*graph\s*\[",
    "giraph": rb"\s*\[ *-?\d+ *,[^,\[\]]+, *\[",
    "neo4j": rb"(.*:START[_ ]ID|[^\r\n]*:(?-i:ID)) *([,;|\t({\r\n\"]|$)",
    "json": rb'\s*\{(?=.*"(nodes|links|edges)"\s*:\s*\[)',
    "jsonl": rb'\s*(\[\s*)?\{\s*"',
}
# Read as edge lists, these would give a wrong graph without complaint.
_UNREADABLE = (
    ".sif",
    ".tgf",
    ".xml",
    ".xls",
    ".ods",
    ".tar",
    ".tgz",
    ".lgl",
    ".dl",
    ".pkl",
    ".pickle",
)


def format_named(name: str) -> Format:
    """Give a format, importing its module if need be."""
    if one_of("format", name, [*_BUILT_IN, *_registered]) in _registered:
        return _registered[name]
    module = importlib.import_module(f"graphcore.io.formats.{_BUILT_IN[name][0]}")
    found: Format = module.FORMATS[name]
    return found


def format_by_name(file_name: str) -> str | None:
    """Give the format that a file's name tells, if it tells one."""
    return _by_suffix.get(format_suffix(file_name))


def format_of(source: Input) -> str:
    """Give the format that a file's name tells or, where that is vague, its first bytes."""
    named = format_by_name(source.name)
    if named not in _VAGUE:
        return str(named)
    for name, sign in _SIGNS.items():
        # A large graph's "nodes" may come after the first bytes.
        is_object = (
            name == "jsonl"
            and named == "json"
            and not re.match(rb"\s*(\[|\{.*\}\s*[\r\n]\s*\{)", source.start)
        )
        if not is_object and re.match(sign, source.start, re.IGNORECASE | re.DOTALL):
            return name
    if source.start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError(
            f"{source.name} is packed, but its name does not end in .gz, .zip or .xlsx"
        )
    if source.suffix in _UNREADABLE:
        raise InputError(
            f"{source.name} has none of the formats that can be read; pass format='edges' if it "
            "is an edge list"
        )
    return named or "edges"


def register_format(
    name: str,
    suffixes: Sequence[str] = (),
    *,
    read: Callable[..., Graph] | None = None,
    write: Callable[..., None] | None = None,
) -> None:
    r"""Teach `read` and `write` a format of your own. Packing and atomic writing come with it.

    Parameters
    ----------
    name : str
        For ``format=``. It may replace an earlier format.
    suffixes : list of str
        The endings of its files' names.
    read : function, optional
        Takes a binary file and any options, and gives a `Graph`.
    write : function, optional
        Takes a graph, a binary file and any options.

    Examples
    --------
    >>> def read_chain(file):
    ...     ids = file.read().decode().split(">")
    ...     return gx.Graph.from_edges(ids[:-1], ids[1:])
    >>> gx.register_format("chain", [".chain"], read=read_chain)
    >>> _ = Path("trip.chain").write_text("a>b>c")
    >>> gx.read("trip.chain").num_edges
    2
    """
    if not any(map(callable, (read, write))):
        raise InputTypeError("a format needs a function for read= or for write=")

    def reading(inputs: list[Input], **options: Any) -> Graph:
        assert read is not None
        directed = None if takes(read, "directed") else options.pop("directed", None)
        refuse_other_options(read, options, name)
        with inputs[0].open() as file:
            graph = read(file, **options)
        if not isinstance(graph, Graph):
            raise InputTypeError(f"the reader of {name!r} gave {type(graph).__name__}, not a Graph")
        return with_direction(graph, directed)

    def writing(graph: Graph, output: Output, **options: Any) -> None:
        assert write is not None
        file: IO[bytes]
        with output.open() as file:
            write(graph, file, **options)

    _registered[name] = Format(read and reading, write and writing)
    for suffix in [suffixes] if isinstance(suffixes, str) else suffixes:
        _by_suffix["." + suffix.lower().lstrip(".")] = name


def is_registered(name: str) -> bool:
    """Tell a user's own format."""
    return name in _registered
