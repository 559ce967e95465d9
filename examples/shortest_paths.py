"""Shortest paths as a vertex program, as scatter-gather, and as gather-sum-apply.

The first also runs from the command line::

    graphcore run examples/shortest_paths.py:nearest FILE --param source=1
"""

import numpy as np

import graphcore as gx

# `graphcore run` takes these two from here.
initial = np.inf
merge = "min"


def nearest(v, messages):
    """Take the best offer and, if it is an improvement, make offers along the out-edges."""
    best = 0.0 if v.id == v.params.source else np.inf
    for m in messages:
        best = min(best, m)
    if best < v.state:
        v.state = best
        for e in v.out_edges():
            v.send(e.dst, best + e.weight)
    v.vote_to_halt()


def as_vertex_program(g, source):
    """One function does it all, as in Giraph."""
    return gx.pregel(g, nearest, initial=initial, merge=merge, params={"source": source})


def update(v, messages):
    """The gather half: tell whether any offer improved the state."""
    before = v.state
    for m in messages:
        v.state = min(v.state, m)
    return v.state < before


def scatter(v):
    """The scatter half: make an offer along each out-edge."""
    for e in v.out_edges():
        v.send(e.dst, v.state + e.weight)


def as_scatter_gather(g, source):
    """Two functions, as in Gelly: a vertex scatters whenever its update changed it."""

    def compute(v, messages):
        if update(v, messages) or (v.superstep == 0 and v.state == 0):
            scatter(v)
        v.vote_to_halt()

    return gx.pregel(g, compute, initial=np.where(g.ids == source, 0, np.inf), merge="min")


def as_gather_sum_apply(g, source):
    """Three small functions, and the edges of a hub are shared among threads."""
    return gx.gather_sum_apply(
        g,
        initial=np.where(g.ids == source, 0, np.inf),
        gather=lambda t: t.src.state + t.edge.weight,
        merge="min",
        apply=lambda state, message: min(state, message),
        start=source,
    )


if __name__ == "__main__":
    graph = gx.generators.grid(3, 3, weighted=True)
    for style in (as_vertex_program, as_scatter_gather, as_gather_sum_apply):
        print(style.__name__, style(graph, 0).tolist())
