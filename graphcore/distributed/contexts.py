"""What users' functions read at a site, and their states and messages as columns."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.distributed.arguments import per_vertex
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.operators import with_columns_at_mirrors
from graphcore.distributed.ranking import dense_ranks
from graphcore.distributed.sites import Layout, Part, Shard
from graphcore.distributed.tasks import Each, Plan
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array
from graphcore.programs.binding import DEGREES, EDGE_NUMBER, Binding
from graphcore.programs.native.capture import Captured
from graphcore.programs.results import initial_states, wrap_states
from graphcore.programs.shapes import TEXT, Group, Shape, record_class
from graphcore.programs.words import decode, encode_columns

# Starts the name of a column that is a degree or the index, and so no user's.
_DERIVED = "\0"
# A dict with more names than this is by id, without asking the workers about each.
_MOST_FIELDS = 64


class Setting(NamedTuple):
    """What is the same at every site. `values` are those of a `Binding`."""

    model: Graph
    values: Mapping[Any, Any]
    seed: int

    @classmethod
    def of(cls, graph: PartitionedGraph, params: Mapping[str, Any] | None, seed: int) -> "Setting":
        """Check the parameters of a run."""
        for name, value in params.items() if isinstance(params, Mapping) else ():
            if isinstance(value, PartitionedValues | VertexValues):
                raise InputTypeError(
                    f"the parameter {name!r} is by vertex; attach it with with_vertex_columns"
                )
        sizes = {("run", "num_vertices"): graph.num_vertices, ("run", "num_edges"): graph.num_edges}
        return cls(graph.model, Binding(graph.model, params, seed).values | sizes, seed)

    def binding(self, graph: Graph, columns: pl.DataFrame, numbers: Array | None = None) -> Binding:
        """Let functions on a part or a shard read what they would on the whole graph."""
        own = columns.select(name for name in columns.columns if not name.startswith(_DERIVED))
        binding = Binding(with_columns_at_mirrors(graph, own), None, self.seed)
        binding.values = dict(self.values)
        # The others are not mentioned, and serve only to suggest a name.
        binding.columns = Binding(self.model, None, 0).columns | binding.columns
        for column in columns.drop(own.columns):
            binding.columns["derived", column.name[1:]] = column.clone
        if numbers is not None and len(numbers):
            binding.columns[EDGE_NUMBER] = pl.Series(numbers).clone
        return binding


def mentioned(functions: Iterable[Any], graph: PartitionedGraph, compile: bool) -> set[str]:
    """List the names that some functions may read. The interpreter can reach any."""
    if not compile:
        return {*graph.vertex_columns, *DEGREES, "index", "random", "in_edges"}
    names: set[str] = set().union(*(Captured(own).names for own in functions))
    return names | ({"index"} if "random" in names else set())


def contexts(graph: PartitionedGraph, layout: Layout, names: set[str]) -> tuple[Each, Each, Any]:
    """Give the named columns at the shards and at the mirrors, and the edge numbers if needed."""
    plan, ways = Plan(graph.sites), [name for name in DEGREES if name in names]
    degrees = [graph.degrees(DEGREES[name]).pieces for name in ways]
    columns = [name for name in graph.vertex_columns if name in names]
    owned = plan.each(_own_columns, layout.shards, columns, "index" in names, ways, *degrees)
    owned, mirrored = plan.submit(owned, layout.mirrored(plan, owned))
    if "random" not in names:
        return owned, mirrored, np.empty(0, np.int64)
    return owned, mirrored, dense_ranks(graph.sites, graph.sites.each(_numbers, layout.parts))[0]


def _own_columns(
    shard: Shard, names: list[str], wants_index: bool, ways: list[str], *degrees: Any
) -> pl.DataFrame:
    derived = dict(zip(ways, degrees, strict=True)) | (
        {"index": shard.index} if wants_index else {}
    )
    columns = [pl.Series(_DERIVED + name, np.asarray(own)) for name, own in derived.items()]
    return pl.DataFrame([*shard.graph.vertex_properties.frame(names), *columns])


def _numbers(part: Part) -> Array:
    return part.numbers.astype(np.int64)


def first_states(graph: PartitionedGraph, initial: Any) -> Each:
    """Give each shard's first states, from what `initial_states` takes."""
    leaves: list[Any] = []

    def outline(value: Any) -> Any:
        is_named = isinstance(value, Mapping) and all(isinstance(key, str) for key in value)
        if is_named and not (len(value) > _MOST_FIELDS or all(key in graph for key in value)):
            return {name: outline(own) for name, own in value.items()}
        if isinstance(value, tuple) and value:
            names = getattr(value, "_fields", None)
            return (
                outline(dict(zip(names, value, strict=True)))
                if names
                else tuple(map(outline, value))
            )
        leaves.append(per_vertex(graph, value, "initial"))
        return len(leaves) - 1

    shape = outline(initial)
    return graph.sites.each(_first_states, graph.layout.shards, shape, *leaves)


def _first_states(shard: Shard, outline: Any, *leaves: Any) -> pl.DataFrame:
    def filled(own: Any) -> Any:
        if isinstance(own, dict):
            return record_class(tuple(own))(*map(filled, own.values()))
        return tuple(map(filled, own)) if isinstance(own, tuple) else leaves[own]

    if not len(shard.index):
        return pl.DataFrame({"value": np.empty(0)})
    return pl.DataFrame({"value": _nested(initial_states(shard.graph, filled(outline)))})


def _nested(columns: Any) -> pl.Series:
    if isinstance(columns, pl.Series):
        return columns
    names = getattr(columns, "_fields", map(str, range(len(columns))))
    return pl.DataFrame(dict(zip(names, map(_nested, columns), strict=True))).to_struct()


def packed(shape: Shape, arrays: Iterable[Array]) -> pl.DataFrame:
    """Make the column ``value`` of what an engine gives. A tuple's fields are named by number."""
    remaining = iter(arrays)

    def columns(own: Shape) -> Any:
        if not isinstance(own, Group):
            return (
                pl.Series(next(remaining).tolist(), dtype=pl.String)
                if own == TEXT
                else pl.Series(next(remaining))
            )
        items = tuple(map(columns, own.items))
        return record_class(own.names)(*items) if own.names else items

    return pl.DataFrame({"value": _nested(columns(shape))})


def unpacked(column: pl.Series) -> Any:
    """Give a `packed` column as the tuples and records of columns that an engine takes."""
    if column.dtype != pl.Struct:
        return column
    names, items = tuple(column.struct.fields), map(unpacked, column.struct.unnest())
    return tuple(items) if names[0] == "0" else record_class(names)(*items)


def shape_of_column(column: pl.Series) -> Shape:
    """Give the shape of a `packed` column."""
    return encode_columns(unpacked(column.head(1))).shape


def as_states(shard: Shard, states: pl.DataFrame) -> Any:
    """Give a shard's `packed` states as a result."""
    column = encode_columns(unpacked(states["value"]))
    return wrap_states(
        shard.graph, column.shape, [own.copy() for own in decode(column.words, column.shape)], {}
    )
