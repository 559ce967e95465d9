"""Hops and distances on partitions, as rounds in which only improved vertices send."""

import math
from typing import Any

import numpy as np
import polars as pl

from graphcore.algorithms.bfs import bfs
from graphcore.algorithms.shortest_paths import shortest_paths
from graphcore.arguments import real_number
from graphcore.distributed.arguments import chosen
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.sites import Part, Shard
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import NegativeCycleError
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths, resolve_weights
from graphcore.kernels.arrays import Flags
from graphcore.programs.gather_sum_apply import gather_sum_apply


@bfs.register(PartitionedGraph)  # type: ignore[attr-defined, untyped-decorator]
def _(graph: PartitionedGraph, source: Any, **options: Any) -> PartitionedValues:
    return _search(graph, source, "hops", None, **options)


@shortest_paths.register(PartitionedGraph)  # type: ignore[attr-defined, untyped-decorator]
def _(
    graph: PartitionedGraph, source: Any, *, weight: WeightLike = AUTO, **options: Any
) -> PartitionedValues:
    weighted, name = graph.weighted(weight, resolve_lengths)
    return _search(weighted, source, "distance", name, **options)


def _search(
    graph: PartitionedGraph,
    source: Any,
    name: str,
    weight: str | None,
    *,
    target: Any = None,
    cutoff: float | None = None,
    direction: str = "out",
    progress: bool = False,
) -> PartitionedValues:
    sites, shards = graph.sites, graph.layout.shards
    # No path without a cycle is shorter than all the negative edges together.
    floor = sum(sites.ask(_negative_total, graph.layout.parts, weight)) * (1 + 1e-9)
    bound = math.inf if cutoff is None else real_number("cutoff", cutoff, -math.inf if floor else 0)
    sources = chosen(graph, source, "source")
    goal = None if target is None else chosen(graph, [target], "target")
    # Waiting here raises for an id that is not in the graph, before any round is run.
    sites.ask(np.any, goal or sources)
    if weight not in (None, "weight"):
        graph = graph.with_edge_columns(weight=pl.col(weight))
    found = gather_sum_apply(
        graph,  # type: ignore[arg-type]
        PartitionedValues(graph, sites.each(_at_sources, shards, sources), {}),
        _one_hop if weight is None else _one_edge,
        "min",
        _improve,
        direction=direction,
        start=sources,
        max_iterations=graph.num_vertices + 1,
        params={"floor": float(floor), "bound": math.inf if floor else bound},
        progress=progress,
    )
    if not found.info["converged"] or (floor and -math.inf in found.top(1, largest=False)["state"]):
        raise NegativeCycleError(
            "a source reaches a cycle of negative weight, so no path is shortest"
        )
    if goal is not None:
        bound = min(bound, *sites.ask(_least_at, found.pieces, goal))
    info = {
        "weight": weight,
        "target": target,
        "cutoff": cutoff,
        "rounds": found.info["iterations"],
    }
    return PartitionedValues(graph, sites.each(_within, found.pieces, bound, name), info)


def _one_hop(t: Any) -> Any:
    return t.src.state + 1


def _one_edge(t: Any) -> Any:
    return t.src.state + t.edge.weight if t.edge.weight < np.inf else np.inf


def _improve(state: float, offer: float, v: Any) -> float:
    if offer < v.params.floor:
        return -np.inf
    return offer if offer < state and offer <= v.params.bound else state


def _negative_total(part: Part, weight: str | None) -> float:
    return float(np.minimum(resolve_weights(part.graph, weight).values, 0).sum())


def _at_sources(shard: Shard, is_source: Flags) -> VertexValues:
    return VertexValues.on(shard.graph.index, np.where(is_source, 0, np.inf), "distance")


def _least_at(distances: VertexValues, is_goal: Flags) -> float:
    return float(np.asarray(distances)[is_goal].min(initial=np.inf))


def _within(distances: VertexValues, bound: float, name: str) -> VertexValues:
    plain = np.asarray(distances, float)
    return VertexValues.on(distances.vertex_index, np.where(plain > bound, np.inf, plain), name)
