"""FROM, CONSTRUCT and the union of graphs. An element is known by its graph and its position."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.faults import unplaced
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import Chunk, Chunks, Context, gathered
from graphcore.cypher.running.creating import Creator, by_table
from graphcore.cypher.running.evaluation import evaluate
from graphcore.cypher.running.pipeline import blaming, flow, runs, runs_by_chunk
from graphcore.cypher.running.updating import assign
from graphcore.cypher.storage.graphs import Assembly
from graphcore.cypher.storage.store import Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import NULL, Column, Elements
from graphcore.cypher.values.joining import scattered
from graphcore.cypher.values.kinds import ELEMENT
from graphcore.errors import InputError
from graphcore.kernels.arrays import Array, Flags, Vertices

# For each clone, the tables of its originals and each row's position in them.
Originals = dict[s.Item, list[tuple[ElementTable, Vertices]]]


def graph_named(name: s.Expression, context: Context) -> Store:
    """Give the graph that a name, a view or a parameter stands for."""
    with blaming(name):
        graph = context.find_graph(name)
    context.graphs[graph.nodes] = graph
    return graph


@runs_by_chunk(p.From)
def _from(step: p.From, chunk: Chunk) -> Iterable[Chunk]:
    moved = chunk.take(None)
    moved.context = replace(chunk.context, graph=graph_named(step.graph, chunk.context))
    return (moved,)


def _direction(sources: list[Store]) -> bool:
    """Give the direction that the relationships of some graphs share."""
    directions = {source.topology.directed for source in sources if source.relationships.count}
    if len(directions) > 1:
        raise InputError(
            "a graph cannot have both directed and undirected edges; use to_directed()"
        )
    return directions.pop() if directions else all(source.topology.directed for source in sources)


def graph_answer(plan: p.Plan, start: Chunk) -> Store:
    """Give the working graph at the end of a plan, or the union of those of its branches."""
    # Whatever changes or builds a graph is done before the first chunk.
    graphs = [next(flow(branch.steps, start)).graph for branch in plan.branches]
    if len(graphs) == 1:
        return graphs[0]
    assembly = Assembly()
    for own in graphs:
        budget.check()
        assembly.add_part(own.relationships)
    return Store(assembly.finish(_direction(graphs))[0])


def _marked(originals: Originals, source: Store) -> tuple[Flags, Flags]:
    marks = {table: np.zeros(table.count, bool) for table in (source.nodes, source.relationships)}
    for table, positions in (
        own for found in originals.values() for own in found if own[0] in marks
    ):
        table.refuse_deleted(positions)
        marks[table][positions[positions != NULL]] = True
    nodes, edges = marks.values()
    for item, found in originals.items():
        for table, positions in found:
            if table is source.relationships:
                cloned = positions[positions != NULL]
                if not (nodes[table.src[cloned]] & nodes[table.dst[cloned]]).all():
                    raise unplaced(item.at)
    return nodes, edges


@runs(p.Construct)
def _construct(step: p.Construct, chunks: Chunks) -> Chunks:
    clause, rows = step.clause, gathered(chunks, s.variables(step.clause))
    context = rows.context
    whole = list(dict.fromkeys(graph_named(own, context) for own in clause.on))
    originals = {
        item: by_table(evaluate(item.value, rows), ELEMENT, "CLONE") for item in clause.clones
    }
    tables = dict.fromkeys(table for found in originals.values() for table, _ in found)
    others = dict.fromkeys(context.graphs[own if own.holds_nodes else own.nodes] for own in tables)
    sources = [*whole, *(own for own in others if own not in whole)]
    assembly = Assembly()
    numbers: dict[ElementTable, Vertices] = {}
    for own in sources:
        budget.check()
        kept = None if own in whole else _marked(originals, own)
        numbers[own.nodes], numbers[own.relationships] = assembly.add_part(own.relationships, kept)
    base, vertex_of = assembly.finish(
        _direction([own for own in sources if own in whole or own.relationships in tables])
    )
    graph = Store(base).fork()

    def clones(table: ElementTable, positions: Vertices) -> tuple[Array, Column]:
        table.refuse_deleted(positions)
        found = np.flatnonzero(positions != NULL)
        own = gather(numbers[table], positions[found])
        if table.holds_nodes:
            return found, Elements(graph.nodes, gather(vertex_of, own))
        return found, Elements(graph.relationships, own)

    columns = {
        s.name_of(item): scattered([clones(*own) for own in found], rows.size)
        for item, found in originals.items()
    }
    assign(clause.items, Creator(rows.with_columns(columns), graph).create(clause.patterns), graph)
    context.graphs[graph.nodes] = graph
    yield Chunk(replace(context, graph=graph))
