"""Results that stay on the workers."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of, whole_number
from graphcore.distributed.sites import Shard, edgeless, ids_of, together
from graphcore.distributed.tasks import Each
from graphcore.errors import FileError, InputError, InputTypeError, NotFoundError, needs_collecting
from graphcore.graph.index import VertexIndex
from graphcore.graph.received import Received
from graphcore.graph.values import VertexValues
from graphcore.io.tables import write_table
from graphcore.kernels.arrays import Array, Offsets
from graphcore.programs.results import Fields

if TYPE_CHECKING:
    from graphcore.distributed.graph import PartitionedGraph


class PartitionedValues:
    """A value for each vertex of a `PartitionedGraph`. Pass it wherever `VertexValues` would go.

    Attributes
    ----------
    info : dict
        As for the same call on a local graph.

    Examples
    --------
    >>> big = gx.distributed.read(gx.Graph.from_edges([1, 1], [2, 3]), client=client)
    >>> degrees = big.degrees("out")
    >>> degrees.top(1).rows(), degrees.collect().to_dict()
    ([(1, 2)], {1: 2, 2: 0, 3: 0})
    """

    def __init__(self, graph: "PartitionedGraph", pieces: Each, info: dict[str, Any]) -> None:
        self.sites, self.shards, self.pieces = graph.sites, graph.layout.shards, pieces
        self._graph, self.info = graph, info
        outlines = self.sites.ask(_outline, pieces)
        self.name, self.names = next((own for own in outlines if own[0]), outlines[0])[1:]

    def __getitem__(self, field: str | int) -> "PartitionedValues":
        """Give one field of a result whose values are tuples or records."""
        if not self.names:
            raise needs_collecting("looking up a value")
        if field not in (*self.names, *range(len(self.names))):
            error = NotFoundError if isinstance(field, str) else IndexError
            raise error(f"no field {field!r}; the fields are {', '.join(self.names)}")
        return PartitionedValues(
            self._graph, self.sites.each(_field, self.pieces, field), self.info
        )

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("names", ()):
            return self[name]
        if not name.startswith("_") and (
            hasattr(VertexValues, name) or name in ("path_to", "received")
        ):
            raise needs_collecting(name)
        raise AttributeError(name)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise needs_collecting("an array of the values")

    def _refuse(self, _: Any) -> Any:
        raise InputTypeError(
            "partitioned values have no arithmetic; attach them with with_vertex_columns and use "
            "a Polars expression, or collect() them"
        )

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __radd__ = __rsub__ = __rmul__ = _refuse

    def top(self, k: int = 10, *, largest: bool = True) -> pl.DataFrame:
        """Give the `k` largest or smallest values as a frame, as `VertexValues.top` does."""
        if self.names:
            raise InputError(f"choose a field first, as in result[{self.names[0]!r}].top()")
        best = self.sites.ask(_best, self.pieces, self.shards, whole_number("k", k), largest)
        joined: VertexValues = self._joined(best)
        return joined.top(k, largest=largest)

    def collect(self) -> Any:
        """Bring the values to the client, as the `VertexValues` or `Fields` of a local run."""
        return self._joined(self.sites.ask(_with_index, self.pieces, self.shards))

    def _joined(self, pieces: list[tuple[Any, Offsets]]) -> Any:
        results, places = zip(*([own for own in pieces if len(own[1])] or pieces[:1]), strict=True)
        order, like = np.argsort(np.concatenate(places)), self._graph.model
        ids = together(_leaf(own).vertex_index.frame().cast(ids_of(like).dtype) for own in results)
        index = edgeless(ids.gather(order), pl.DataFrame(), like.directed).index
        return _merged(list(results), order, index, self.info)

    def write(self, folder: str | os.PathLike[str], *, format: str = "parquet") -> None:
        """Have each worker write its rows to a folder that they share, and that has no other files.

        Parameters
        ----------
        folder : str or path
            It gets ``part-00000.parquet`` and so on, and then the empty file ``_SUCCESS``.
        format : {"parquet", "csv", "tsv"}
        """
        one_of("format", format, ("parquet", "csv", "tsv"))
        path = Path(folder).expanduser().absolute()
        names = Each(path / f"part-{site:05}.{format}" for site in range(self.sites.count))
        self.sites.once(_prepare_folder, path)
        self.sites.ask(_write, self.pieces, names)
        self.sites.once(Path.touch, path / "_SUCCESS")

    def __repr__(self) -> str:
        fields = f"; fields: {', '.join(self.names)}" if self.names else f" {self.name!r}"
        return f"<PartitionedValues{fields}: {self._graph.num_vertices:,} vertices>"


def _leaf(result: Any) -> VertexValues:
    return _leaf(result[0]) if isinstance(result, Fields) else result


def _outline(result: Any) -> tuple[int, str, tuple[str, ...]]:
    return (
        len(_leaf(result)),
        _leaf(result).name,
        result.names if isinstance(result, Fields) else (),
    )


def _field(result: Any, field: str | int) -> Any:
    return result[field] if isinstance(result, Fields) else result


def _with_index(result: Any, shard: Shard) -> tuple[Any, Offsets]:
    return result, shard.index


def _best(values: VertexValues, shard: Shard, k: int, largest: bool) -> tuple[Any, Offsets]:
    index = values.vertex_index
    rows = np.sort(index.locate_all(values.top(k, largest=largest)["id"].to_list()))
    kept = VertexIndex([index.ids[0].take(rows)])
    return _merged([values], rows, kept, {}), shard.index[rows]


def _merged(results: list[Any], order: Array, index: VertexIndex, info: dict[str, Any]) -> Any:
    """Put the results of some shards one after another, and take some of their rows."""
    first = results[0]
    if isinstance(first, Fields):
        merged: Any = Fields(
            _merged(list(own), order, index, info) for own in zip(*results, strict=True)
        )
        merged.names = first.names
    else:
        values = np.concatenate(list(map(np.asarray, results)))[order]
        merged = type(first).on(index, values, first.name)
        if isinstance(first, Received):
            merged._received = np.concatenate([own._received for own in results])[order]
            merged._has_default = first._has_default
    merged.info = dict(info)
    return merged


def _prepare_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
        held = sorted(own.name for own in path.iterdir())
    except OSError as error:
        raise FileError(f"cannot use the folder {path}: {error.strerror}") from error
    if held:
        raise InputError(f"{path} already holds {held[0]}; choose an empty folder")


def _write(result: Any, path: Path) -> None:
    if len(_leaf(result)):
        write_table(result.to_frame(), path, durable=True)
