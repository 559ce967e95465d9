"""`read`: from files, a Dask dataframe or a local graph to a partitioned graph."""

import os
from collections.abc import Callable
from typing import Any

import polars as pl

from graphcore.arguments import flag, one_of, whole_number
from graphcore.distributed import components, gathering, labels, pagerank, paths, pregel  # noqa: F401
from graphcore.distributed.building import build
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.pieces import PIECE_BYTES, PIECE_ROWS, cut_files, read_piece, read_table
from graphcore.distributed.placement import STRATEGIES
from graphcore.distributed.sites import edgeless
from graphcore.distributed.tasks import Plan, Sites, distributed, is_dask_frame
from graphcore.errors import InputError, InputTypeError, ServiceError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import as_frame
from graphcore.io.options import check_encoding

_VERTEX_OPTIONS = ("id", "vertex_columns")
_SHARED_OPTIONS = ("id_type", "encoding", "comments", "quote", "decimal", "day_first")
_LOCAL_OPTIONS = ("bipartite", "missing", "defaults", "member")


def read(
    source: Any,
    *,
    client: Any = None,
    vertices: Any = None,
    directed: bool | None = None,
    partitions: int | None = None,
    strategy: str = "grid",
    **options: Any,
) -> PartitionedGraph:
    r"""Build a graph on a Dask cluster. The workers read, index and shuffle it.

    Parameters
    ----------
    source : path, pattern, list of them, Dask dataframe or Graph
        The edges. Files are CSV or Parquet, at paths that every worker sees.
    client : distributed.Client, optional
        By default the current one.
    vertices : path, pattern, Dask dataframe or table, optional
        A vertex list, which gives vertex columns, isolated vertices and the vertex order.
    directed : bool, optional
        By default what the source declares, or else true.
    partitions : int, optional
        By default one for each of the workers' threads, or more if their memory calls for it.
    strategy : {"grid", "source", "random"}
        An edge goes to a cell of a grid by the hashes of both ends, to the owner of its source,
        or anywhere. In each, the edges of a hub are spread out.
    **options
        Those of `graphcore.read`, such as ``src``, ``dst``, ``id`` and ``weight``.

    Examples
    --------
    >>> _ = Path("edges.csv").write_text("from,to\na,b\nb,c\n")
    >>> gx.distributed.read("edges.csv", client=client, partitions=2)
    <PartitionedGraph: directed, 3 vertices, 2 edges, in 2 partitions by grid>
    """
    one_of("strategy", strategy, STRATEGIES)
    partitions = None if partitions is None else whole_number("partitions", partitions, 1, 1 << 14)
    if local := [name for name in _LOCAL_OPTIONS if name in options]:
        raise InputError(f"the option {local[0]}= does not apply to a partitioned graph")
    check_encoding(options.setdefault("encoding", "utf-8"))
    loaders = Sites(_connected(client), 1)
    if isinstance(source, Graph):
        if vertices is not None or options.keys() - {"encoding"}:
            raise InputError("a Graph has its own vertices and columns, so it takes no options")
        if source.index.labelled or any(source.edge_types):
            raise InputError("a partitioned graph has no labels or types; pass its plain tables")
        if directed not in (None, source.directed):
            raise InputError("directed= differs from the graph; use to_undirected or to_directed")
        return build(loaders, *_cut_graph(loaders, source), partitions, strategy)
    if directed is not None:
        options["directed"] = flag("directed", directed)
    own = {name: options.pop(name) for name in _VERTEX_OPTIONS if name in options}
    listing = own | {name: options[name] for name in _SHARED_OPTIONS if name in options}
    edges = _load(loaders, source, options, as_vertices=False)
    listed = [] if vertices is None else _load(loaders, vertices, listing, as_vertices=True)
    return build(loaders, edges, listed, partitions, strategy)


def _connected(client: Any) -> Any:
    try:
        client = client or distributed.get_client()
    except ValueError:
        raise ServiceError(
            "there is no Dask cluster; pass client=, as from distributed.Client()"
        ) from None
    if not isinstance(client, distributed.Client):
        raise InputTypeError(f"client must be a distributed.Client, not {client!r:.60}")
    client.wait_for_workers(1)
    return client


def _load(sites: Sites, source: Any, options: dict[str, Any], *, as_vertices: bool) -> list[Any]:
    """Start making a small graph of each piece of a table."""
    load: Callable[..., Graph] = read_table
    if is_dask_frame(source):
        pieces = sites.client.compute(source.to_delayed())
    elif isinstance(source, str | os.PathLike | list):
        listed = source if isinstance(source, list) else [source]
        # The workers may have started in other folders.
        names = [os.path.abspath(os.path.expanduser(own)) for own in listed]  # noqa: PTH100, PTH111
        how = (options.pop("format", None), options["encoding"], PIECE_BYTES, PIECE_ROWS)
        pieces, load = sites.once(cut_files, names, *how), read_piece
    else:
        pieces = _slices(as_frame(source, "vertices" if as_vertices else "the source"))
    return _start(sites, load, pieces, options, as_vertices)


def _slices(frame: pl.DataFrame) -> list[pl.DataFrame]:
    return [frame[at : at + PIECE_ROWS] for at in range(0, frame.height or 1, PIECE_ROWS)]


def _start(
    sites: Sites, function: Callable[..., Graph], pieces: list[Any], *args: Any
) -> list[Any]:
    plan = Plan(sites)
    return plan.submit([plan.at(i, function, own, *args) for i, own in enumerate(pieces)])[0]


def _cut_graph(sites: Sites, graph: Graph) -> tuple[list[Any], list[Any]]:
    return (
        _start(sites, _of_edges, _slices(graph.edges), graph.directed),
        _start(sites, edgeless, _slices(graph.vertices), pl.DataFrame(), graph.directed),
    )


def _of_edges(edges: pl.DataFrame, directed: bool) -> Graph:
    return Graph.from_tables(edges, directed=directed)
