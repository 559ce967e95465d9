"""Every call gives on partitions what it gives on one machine."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphcore as gx
from tests.distributed.clusters import assert_same, sample_graph
from tests.support import multigraphs

CUTS = list(itertools.product((1, 2, 4, 7), ("grid", "source", "random")))


def nearest(v, messages):
    best = 0.0 if v.id == v.params.source else np.inf
    for m in messages:
        best = min(best, m)
    if best < v.state:
        v.state = best
        v.aggregate("updates", 1)
        for e in v.out_edges():
            v.send(e.dst, best + e.weight)
    v.vote_to_halt()


def pregel_paths(g, source, **options):
    counter = {"updates": gx.Aggregator("sum", persistent=True)}
    return gx.pregel(g, nearest, np.inf, params={"source": source}, aggregators=counter, **options)


def diffuse(g, **options):
    return gx.gather_sum_apply(
        g,
        initial=pl.col("age"),
        gather=lambda t: t.src.state * t.edge.weight / (8 * t.src.degree),
        merge="sum",
        apply=lambda state, message, v: 0.1 * v.age + message + v.superstep,
        **{"max_iterations": 3, **options},
    )


@pytest.mark.parametrize(("count", "strategy"), CUTS)
def test_each_partitioning(client, count, strategy):
    number = CUTS.index((count, strategy))
    g = sample_graph(directed=number % 2 == 0, text_ids=number % 4 > 1, seed=number)
    big, source = (
        gx.distributed.read(g, client=client, partitions=count, strategy=strategy),
        g.ids[3],
    )
    for call in (
        lambda own: own.reverse(),
        lambda own: own.degrees("in"),
        lambda own: gx.pagerank(own, tolerance=1e-2),
        lambda own: gx.bfs(own, source),
        lambda own: gx.shortest_paths(own, source),
        gx.connected_components,
        lambda own: gx.label_propagation(own, synchronous=True, max_iterations=3),
        lambda own: gx.aggregate_messages(
            own, lambda t: t.src.age * t.edge.weight, lambda t: t.dst.age
        ),
        diffuse,
        lambda own: pregel_paths(own, source, merge="min"),
        lambda own: gx.pagerank(own.filter_vertices(pl.col("age") > 30), iterations=2),
    ):
        assert_same(call(big), call(g))
    facts = big.report()
    assert facts["hubs"] == [source] * (count > 1)
    assert facts["partitions"].sum().select("edges", "vertices").row(0) == (700, 300)
    assert facts["balance"] < 1.5


@pytest.fixture(scope="module", params=["directed", "undirected"])
def both(request, client):
    g = sample_graph(directed=request.param == "directed", text_ids=request.param != "directed")
    return g, gx.distributed.read(g, client=client, partitions=3)


def vector_walk(v, messages):
    for m in messages:
        v.state = v.state + m[:2] * m[2]
    if v.superstep < 2:
        v.send_to_neighbors(np.array([v.index, 1.0, 0.5]))
    v.vote_to_halt()


def tell_the_boss(v, messages):
    if v.superstep == 0:
        v.send(v.params.boss, (1, v.id))
        for e in v.in_edges():
            v.send(e.src, (int(10 * e.random), v.id))
    for number, sender in messages:
        v.state = (v.state.total + number, max(v.state.last, sender))
    v.vote_to_halt()


def grow(v, messages):
    v.state += v.params.step * v.random + v.aggregated.mean
    v.aggregate("mean", v.state / v.num_vertices)


def steer(m):
    m.params["step"] = m.params["step"] / 2 + m.states.top(1)["state"].item() / m.num_active
    if m.superstep == 3:
        m.halt()


def first_id(g):
    return sample_graph(g.directed, not g.directed).ids[3]


def some_ids(g):
    return sample_graph(g.directed, not g.directed).ids[5:200:2]


def boss_run(g, **options):
    initial = {"total": 0, "last": pl.col("id")}
    return gx.pregel(g, tell_the_boss, initial, params={"boss": some_ids(g)[0]}, **options)


OLD = pl.col("age") > 40
CALLS = {
    "seeds": lambda g: gx.pagerank(g, seeds=some_ids(g), iterations=3, weight=None),
    "personalization": lambda g: gx.pagerank(
        g,
        personalization="age",
        initial={first_id(g): 2},
        iterations=2,
        weight=1 / pl.col("weight"),
    ),
    "an earlier result": lambda g: gx.pagerank(g, initial=g.degrees(), iterations=2),
    "strides": lambda g: gx.pagerank(
        g.filter_edges(pl.col("weight") > 3), seeds=some_ids(g), tolerance=1e-5
    ),
    "strengths": lambda g: g.degrees("out", weight="weight"),
    "a cutoff": lambda g: gx.shortest_paths(g, some_ids(g), cutoff=4, direction="in"),
    "a target": lambda g: gx.bfs(g, first_id(g), target=some_ids(g)[1], direction="both"),
    "given labels": lambda g: gx.label_propagation(
        g, synchronous=True, initial="team", fixed=some_ids(g)
    ),
    "tuples": lambda g: gx.aggregate_messages(
        g, lambda t: (t.src.team, t.random) if t.src.age > 60 else None, merge="min"
    ),
    "a merge of one's own": lambda g: gx.aggregate_messages(
        g, to_src=lambda t: t.dst.index + 1, merge=lambda a, b: a ^ b, default=-1
    ),
    "interpreted messages": lambda g: gx.aggregate_messages(
        g, lambda t: (1, t.random), compile=False
    ),
    "interpreted rounds": lambda g: diffuse(g, compile=False),
    "a tolerance": lambda g: diffuse(
        g, active="changed", tolerance=2.0, trigger="either", start=OLD
    ),
    "received": lambda g: gx.gather_sum_apply(
        g,
        {"team": pl.col("team"), "hops": np.arange(300)},
        lambda t: (t.src.state.team, t.src.state.hops + 1),
        "max",
        lambda state, message: message,
        active="received",
        direction="in",
        start=some_ids(g)[:2],
        initial_message=("b", 0),
        max_iterations=3,
    ),
    "no combiner": lambda g: pregel_paths(g, first_id(g)),
    "vectors": lambda g: gx.pregel(g, vector_walk, np.ones((300, 2)), merge="sum"),
    "ids and in-edges": boss_run,
    "interpreted supersteps": lambda g: boss_run(g, compile=False, merge="max"),
    "a master": lambda g: gx.pregel(
        g, grow, 0, params={"step": 1.0}, aggregators={"mean": "sum"}, master=steer
    ),
    "vertex columns": lambda g: g.with_vertex_columns(
        out=g.degrees("out"), old=OLD, one=1, place=np.arange(300), note={first_id(g): "hub"}
    ).drop_columns(vertices=["team"]),
    "edge columns": lambda g: g.with_edge_columns(
        gap=pl.col("src.age") - pl.col("dst.age"), weight=2
    ),
    "filters": lambda g: (
        g.filter_edges(pl.col("src.team") == "a").filter_vertices(OLD).to_undirected()
    ),
    "a subgraph": lambda g: g.subgraph(some_ids(g), pl.col("weight") > 1),
    "nothing left": lambda g: gx.connected_components(g.filter_vertices(pl.lit(False))),
    "places after a filter": lambda g: gx.aggregate_messages(
        g.subgraph(OLD, pl.col("weight") > 2), lambda t: t.src.index + t.random
    ),
    "vertex joins": lambda g: g.join_vertices(
        {"id": [*some_ids(g), first_id(g), first_id(g)], "age": range(100), "x": range(100)},
        combine="last",
    ).join_vertices(g.degrees(), default=0),
    "edge joins": lambda g: (
        g.reverse()
        .join_edges({"src": some_ids(g), "dst": [first_id(g)] * 98, "toll": range(98)}, default=-1)
        .join_edges({"to": some_ids(g), "fee": range(98)}, on="dst", dst="to")
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_options(both, name):
    g, big = both
    found, expected = CALLS[name](big), CALLS[name](g)
    assert_same(found, expected)
    assert found.info.get("aggregated", {}) == pytest.approx(expected.info.get("aggregated", {}))


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
@settings(max_examples=settings.default.max_examples // 15)
@given(multigraphs(most_vertices=7), st.sampled_from(CUTS[3:]))
def test_tiny_graphs_leave_sites_empty(client, graph, cut):
    big = gx.distributed.read(graph, client=client, partitions=cut[0], strategy=cut[1])
    for call in (
        lambda own: gx.pagerank(own, iterations=2),
        lambda own: gx.shortest_paths(own, 0),
        gx.connected_components,
        lambda own: gx.label_propagation(own, synchronous=True, max_iterations=2),
        lambda own: gx.aggregate_messages(own, lambda t: (1, t.src.id / 2)),
        lambda own: pregel_paths(own.with_edge_columns(weight=1.0), 0, merge="min"),
    ):
        assert_same(call(big), call(graph))


@pytest.mark.parametrize(
    "call",
    [
        lambda g: gx.gather_sum_apply(g, 0, lambda t: 1, "sum", lambda s, m, v: v.degree),
        lambda g: gx.aggregate_messages(g, lambda t: t.random),
    ],
    ids=["degrees", "random numbers"],
)
def test_a_filter_reaches_the_sites_that_it_leaves_whole(client, call):
    g = sample_graph(directed=True).with_edge_columns(row=np.arange(700))
    big, all_but_one = gx.distributed.read(g, client=client, partitions=3), pl.col("row") > 0
    assert_same(call(big), call(g))
    assert_same(call(big.filter_edges(all_but_one)), call(g.filter_edges(all_but_one)))


def test_a_long_chain_takes_few_rounds(client):
    order = np.random.default_rng(0).permutation(50_000)
    for ids in (order, np.sort(order)):
        big = gx.distributed.read(
            gx.Graph.from_edges(ids[:-1], ids[1:]), client=client, partitions=3
        )
        found = gx.connected_components(big)
        assert found.info["count"] == 1
        assert found.info["rounds"] < 20


def test_negative_weights(client):
    g = gx.Graph.from_edges([0, 0, 2, 1], [1, 2, 1, 3], weight=[2, 3, -2, np.inf])
    assert_same(
        gx.shortest_paths(gx.distributed.read(g, client=client), 0), gx.shortest_paths(g, 0)
    )
    with pytest.raises(gx.NegativeCycleError):
        gx.shortest_paths(gx.distributed.read(g.to_undirected(), client=client), 0)


def test_results_stay_on_the_workers(both, tmp_path):
    g, big = both
    for largest in (True, False):
        assert big.degrees().top(25, largest=largest).equals(g.degrees().top(25, largest=largest))
    found, expected = (CALLS["tuples"](own) for own in (big, g))
    assert found[1].top(3).equals(expected[1].top(3))
    assert_same(found.collect().received, expected.received)
    found.write(tmp_path / "out")
    written = pl.read_parquet(tmp_path / "out" / "*.parquet")
    assert written.sort("id").equals(expected.to_frame().sort("id"))
    with pytest.raises(gx.InputError, match="already holds"):
        found.write(tmp_path / "out")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (gx.leiden, r"collect\(\)"),
        (gx.label_propagation, r"collect\(\)"),
        (lambda g: g.edges, r"collect\(\)"),
        (lambda g: g.simplify(), r"collect\(\)"),
        (lambda g: gx.query(g, "RETURN 1"), r"collect\(\)"),
        (lambda g: gx.write(g, "g.csv"), r"collect\(\)"),
        (lambda g: np.asarray(g.degrees()), r"collect\(\)"),
        (lambda g: g.degrees() == 2, r"collect\(\)"),
        (lambda g: gx.pregel(g, lambda v, _: v.remove_vertex(v.id), 0), r"collect\(\)"),
        (lambda g: g.with_vertex_columns(x=pl.col("age") / pl.sum("age")), "other rows"),
        (lambda g: g.filter_edges(pl.col("weight").rank() < 5), "other rows"),
        (lambda g: g.with_vertex_columns(x=pl.col("age").map_batches(abs)), "other rows"),
        (lambda g: g.filter_vertices(OLD).with_vertex_columns(x=g.degrees()), "join_vertices"),
        (lambda g: g.with_edge_columns(**{"^w.*$": 1}), "as a pattern"),
        (lambda g: gx.bfs(g, 5), "source 5 is not in the graph"),
        (lambda g: gx.pagerank(g, weight=-pl.col("weight")), "negative"),
        (lambda g: gx.aggregate_messages(g, lambda t: t.src.agee), "did you mean 'age'"),
        (lambda g: gx.aggregate_messages(g, lambda t: 1 // (t.src.age - 50)), "ZeroDivision"),
    ],
)
def test_refusals(both, call, message):
    with pytest.raises(gx.GraphError, match=message):
        call(both[1])
