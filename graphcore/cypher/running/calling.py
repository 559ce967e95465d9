"""The step of CALL. An algorithm runs once for all the rows that have the same arguments."""

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.algorithm_procedures import find_procedure
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import Chunk, Chunks
from graphcore.cypher.running.evaluation import evaluate, require
from graphcore.cypher.running.matching import positions_in
from graphcore.cypher.running.pipeline import blaming, runs_by_chunk
from graphcore.cypher.values.columns import NULL, Column, pack
from graphcore.cypher.values.grouping import group
from graphcore.cypher.values.joining import concat
from graphcore.kernels.arrays import offsets_of
from graphcore.kernels.ranges import listed_ranges


@runs_by_chunk(p.Call)
def _call(step: p.Call, chunk: Chunk) -> Chunks:
    call = step.call
    procedure = find_procedure(call.name, chunk.context.procedures, call.at)
    arguments = [evaluate(own, chunk) for own in call.arguments or ()]
    calls = group(arguments, chunk.size) if procedure.is_pure else None
    rows = np.arange(chunk.size) if calls is None else calls.firsts
    arguments = [column.take(rows) for column in arguments]
    with blaming(call):
        for column, wanted in zip(arguments, procedure.inputs.values(), strict=False):
            require(column, wanted, f"{call.name}()")
        given, results = [column.values() for column in arguments], []
        for i in range(len(rows)):
            budget.check()
            results.append(procedure.run(chunk.graph, [own[i] for own in given]))
    if not procedure.outputs:
        yield chunk
        return
    outputs: dict[str, Column] = {
        s.name_of(item): concat([result[item.title] for result in results] or [pack([])])
        for item in call.items
    }
    offsets = offsets_of(np.array([len(next(iter(own.values()))) for own in results], np.int64))
    which = rows if calls is None else calls.codes
    starts, sizes = offsets[which], np.diff(offsets)[which]
    if step.on and calls is not None and calls.total == 1 and sizes[0]:
        # An algorithm gives each node at most once. The last place is for nulls.
        table, slot_of = chunk.graph.nodes, np.full(chunk.graph.nodes.count + 1, NULL)
        slot_of[positions_in(table, results[0]["node"])] = np.arange(sizes[0])
        starts = slot_of[positions_in(table, evaluate(step.on, chunk))]
        sizes = (starts != NULL).astype(np.int64)
    for owners, slots in listed_ranges(starts, sizes, chunk.context.chunk_sizes()):
        yield chunk.take(owners, {name: column.take(slots) for name, column in outputs.items()})
