"""PageRank and connected components written as programs. `gx` has faster forms of both."""

import numpy as np

import graphcore as gx

DAMPING = 0.85


def pagerank_by_gathering(g, iterations=20):
    """Let the rank of sinks leak, and scale up at the end, which has the same limit."""
    base = (1 - DAMPING) / g.num_vertices
    rank = gx.gather_sum_apply(
        g,
        initial=1 / g.num_vertices,
        gather=lambda t: t.src.state / t.src.out_degree,
        merge="sum",
        apply=lambda state, message, v: v.params.base + DAMPING * message,
        params={"base": base},
        max_iterations=iterations,
    )
    return rank / rank.sum()


def share_rank(v, messages):
    """Sinks put their rank in an aggregator, which every vertex draws on in the next superstep."""
    if v.superstep > 0:
        total = v.aggregated.sinks / v.num_vertices
        for m in messages:
            total += m
        v.state = (1 - DAMPING) / v.num_vertices + DAMPING * total
    if v.superstep == v.params.iterations:
        v.vote_to_halt()
    elif v.out_degree == 0:
        v.aggregate("sinks", v.state)
    else:
        share = v.state / v.out_degree
        for e in v.out_edges():
            v.send(e.dst, share)


def pagerank_by_supersteps(g, iterations=20):
    """Give exactly the iterates of `gx.pagerank`."""
    options = {
        "merge": "sum",
        "aggregators": {"sinks": "sum"},
        "params": {"iterations": iterations},
    }
    return gx.pregel(g, share_rank, initial=1 / g.num_vertices, **options)


def components(g):
    """Label each vertex with the smallest id in its component. Text ids work too."""
    return gx.gather_sum_apply(
        g,
        initial=g.ids,
        gather=lambda t: t.src.state,
        merge="min",
        apply=lambda state, message: min(state, message),
        direction="both",
    )


if __name__ == "__main__":
    graph = gx.generators.kronecker(10, directed=True)
    exact = gx.pagerank(graph, tolerance=1e-12)
    for method in (pagerank_by_gathering, pagerank_by_supersteps):
        print(method.__name__, "is off by", np.abs(method(graph, 100) - exact).sum())
    print("components:", len(np.unique(components(graph))))
