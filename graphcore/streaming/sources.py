"""Where streams come from."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from graphcore.arguments import whole_number
from graphcore.graph.graph import Graph
from graphcore.graph.tables import TableLike, as_frame, is_table, require_column
from graphcore.io.files import PathLike
from graphcore.io.reading import read
from graphcore.streaming.stream import Stream


def from_batches(tables: Iterable[TableLike]) -> Stream:
    """Make a stream of some tables, which are read one at a time as they are needed.

    Examples
    --------
    >>> [batch.height for batch in gx.streaming.from_batches([{"src": [1], "dst": [2]}])]
    [1]
    """
    return Stream(
        lambda _: (
            as_frame(table, "a batch") for table in ([tables] if is_table(tables) else tables)
        )
    )


def replay(source: PathLike | Graph, *, batch_size: int = 100_000, **options: Any) -> Stream:
    r"""Make a stream of the edges of a file or a graph. For windows they come in time order.

    Parameters
    ----------
    source : str, path or Graph
    batch_size : int
    **options
        As in `graphcore.read`. The endpoints are then the columns ``src`` and ``dst``.

    Examples
    --------
    >>> _ = Path("calls.txt").write_text("1 2 15\n2 3 4\n")
    >>> [w.start for w in gx.streaming.replay("calls.txt").graph_windows(10, time="column_3")]
    [0, 10]
    """
    graph = source if isinstance(source, Graph) else read(source, **options)
    size = whole_number("batch_size", batch_size, 1)

    def batches(time: str | None) -> Iterator[pl.DataFrame]:
        edges = graph.edges
        if time is not None:
            edges = edges.sort(
                require_column(edges.columns, time, "the edges"), maintain_order=True
            )
        return edges.iter_slices(size)

    return Stream(batches, graph.directed)
