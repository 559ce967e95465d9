import os
import pickle
import signal
import threading

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.streaming import id_table
from graphcore.streaming.trackers.degrees import Degrees
from tests.streaming.checks import assert_connected, assert_same, exact_rank
from tests.support import medium


def payments():
    edges = {"src": ["a", "a", "b"], "dst": ["b", "b", "c"], "id": [1, 2, 3], "weight": [5, 7, 1]}
    return gx.DynamicGraph(gx.Graph.from_tables(edges), key="id")


def churn(live, random, size):
    """Remove some edges, and add as many between the ends of others."""
    edges = live.snapshot().edges
    gone = edges[random.choice(edges.height, size, replace=False)]
    new = edges[random.choice(edges.height, size)].with_columns(
        pl.col("dst").shuffle(int(random.integers(99)))
    )
    live.apply(new, gone)


def test_a_removal_takes_the_keyed_edge_or_else_the_oldest_that_matches():
    for rows, left in [
        ({"id": [2]}, [1, 3]),
        ([("a", "b")], [2, 3]),
        ({"src": ["a"], "dst": ["b"], "weight": [7.0]}, [1, 3]),
        ([("a", "b"), ("a", "b")], [3]),
    ]:
        live = payments()
        live.apply(remove=rows)
        assert live.snapshot().edges["id"].to_list() == left


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"remove": [("b", "a")]}, r"row 0 \('b', 'a'\) matches no edge"),
        ({"remove": {"id": [1, 1]}}, "row 1"),
        ({"remove": {"id": [1]}, "update": {"id": [1], "weight": [2]}}, "matches no edge"),
        ({"remove_vertices": ["z"]}, "'z' is not in the graph"),
        ({"add": {"src": ["x"], "dst": ["y"], "id": [3]}}, "two edges would have the key 3"),
        ({"add": {"src": ["x", "x"], "dst": ["y", "y"], "id": [9, 9]}}, "key 9"),
        ({"add": {"src": ["x"], "dst": [None], "id": [9]}}, "dst"),
        ({"add": {"src": [1], "dst": [2], "id": [9]}}, "ids so far are text"),
        ({"add": {"src": ["x"], "dst": ["y"]}}, "id"),
        ({"add": {"src": ["x"], "dst": ["y"], "id": [9], "weight": ["heavy"]}}, "both"),
        ({"events": {"src": ["x"], "dst": ["y"], "id": [9], "sign": [0]}}, "positive or negative"),
        (
            {"events": {"src": ["x", "x"], "dst": ["y", "y"], "id": [9, 9], "sign": [-1, 1]}},
            "row 0",
        ),
    ],
)
def test_a_batch_is_all_or_nothing(batch, message):
    live = payments()
    degrees, before = live.track(gx.Graph.degrees), live.snapshot()
    with pytest.raises(gx.GraphError, match=message):
        live.apply(vertices=["new"], **batch)
    live.apply()
    assert live.snapshot().edges.equals(before.edges)
    assert_same(degrees.result(), before.degrees())


def test_columns_can_be_added_widened_and_updated():
    live = payments()
    before = live.snapshot()
    live.apply(
        update={"id": [2], "weight": [0.5], "note": ["refund"]},
        vertices={"id": ["a", "d"], "age": [3, 4]},
    )
    live.apply(vertices={"id": ["a"], "town": ["Oslo"]}, remove_vertices="c")
    assert live.snapshot().edges.rows() == [("a", "b", 1, 5.0, None), ("a", "b", 2, 0.5, "refund")]
    assert live.snapshot().vertices.rows() == [("a", 3, "Oslo"), ("b", None, None), ("d", 4, None)]
    assert before.edges["weight"].to_list() == [5, 7, 1]


def test_a_starting_order_is_kept():
    live = gx.DynamicGraph(gx.Graph.from_tables({"src": [5], "dst": [1]}, {"id": [5, 1]}))
    live.apply(add=[(4, 0)])
    assert live.snapshot().ids.tolist() == [5, 1, 0, 4]


def test_texts_with_one_hash_stay_apart(monkeypatch):
    real = id_table.text_hashes
    monkeypatch.setattr(id_table, "text_hashes", lambda text, seed: real(text, seed) * (seed > 1))
    live = gx.DynamicGraph()
    live.apply(add=[("a", "b"), ("c", "a")])
    live.apply(remove=[("a", "b")])
    assert live.snapshot().edges.rows() == [("c", "a")]


def test_an_unusable_weight_is_an_error_until_it_is_gone():
    live = payments()
    rank, paths = live.track(gx.pagerank), live.track(gx.shortest_paths, "a")
    live.apply(add={"src": ["c"], "dst": ["a"], "id": [4], "weight": [-100]})
    with pytest.raises(gx.InputError, match="negative"):
        rank.result()
    with pytest.raises(gx.NegativeCycleError):
        paths.changes()
    live.apply(update={"id": [4], "weight": [-1]})
    assert paths.result().path_to("c") == ["a", "b", "c"]
    live.apply(remove={"id": [4]})
    assert_same(rank.result(), exact_rank(live.snapshot()), 1e-6)


def test_any_function_is_run_when_it_is_read():
    live, calls = payments(), []
    tracked = live.track(lambda g, way: calls.append(g.num_edges) or g.degrees(way), "in")
    tracked.result()
    live.apply(remove={"id": [1]})
    live.apply(remove={"id": [3]})
    assert tracked.changes().rows() == [("b", 1, 2), ("c", 0, 1)]
    assert (tracked.result().loc["b"], calls) == (1, [3, 1])
    live.untrack(tracked)
    with pytest.raises(gx.InputError, match="no longer tracked"):
        tracked.result()


def test_a_kept_result_tells_the_paths_of_its_own_time():
    live = payments()
    paths = live.track(gx.shortest_paths, "a")
    live.apply(add={"src": ["a"], "dst": ["c"], "id": [4], "weight": [2]})
    kept = paths.result()
    live.apply(update={"id": [4], "weight": [50]}, remove={"id": [1]})
    assert pickle.loads(pickle.dumps(kept)).path_to("c") == ["a", "c"]
    assert paths.result().path_to("c") == ["a", "b", "c"]


def test_pagerank_reports_a_slow_drift_once_it_adds_up():
    live, random = gx.DynamicGraph(gx.generators.uniform(300, 3000)), np.random.default_rng(0)
    rank = live.track(gx.pagerank, threshold=0.05)
    reported = rank.result().to_dict()
    for _ in range(50):
        churn(live, random, 3)
        changes = rank.changes()
        assert changes.height < 30
        reported |= dict(changes.select("id", "pagerank").rows())
        np.testing.assert_allclose(np.asarray(rank.result()), list(reported.values()), rtol=0.0501)


@pytest.mark.parametrize("name", ["kronecker", "directed", "communities", "road", "star", "chain"])
def test_larger_graphs_stay_right(name):
    graph, random = medium(name), np.random.default_rng(1)
    live, source = gx.DynamicGraph(graph), graph.edges["src"][0]
    jobs = [
        (gx.connected_components,),
        (gx.bfs, source),
        (gx.shortest_paths, source),
        (gx.triangle_count,),
    ]
    tracked, rank = [live.track(*job) for job in jobs], live.track(gx.pagerank)
    for size in (1, 10, 100, 1000, 5, graph.num_edges // 10, 50):
        churn(live, random, size)
        for own, (algorithm, *arguments) in zip(tracked, jobs, strict=True):
            assert_same(own.result(), algorithm(live.snapshot(), *arguments))
        assert_same(rank.result(), exact_rank(live.snapshot()), 1e-6)
    if name in ("kronecker", "communities"):
        # The start, the tenth of all edges, and perhaps the thousand.
        assert all(own.recomputations in (2, 3) for own in (*tracked, rank))


@pytest.mark.parametrize("algorithm", [gx.leiden, gx.label_propagation])
def test_communities_keep_their_quality_and_their_labels(algorithm):
    live, random = (
        gx.DynamicGraph(gx.generators.planted_partition(30, 100)),
        np.random.default_rng(2),
    )
    tracked = live.track(algorithm)
    for _ in range(40):
        churn(live, random, 20)
        # From nothing, label propagation joins other pairs of the planted groups.
        is_cold = algorithm is gx.label_propagation and tracked._since_cold == 0
        assert tracked.changes().height < (1000 if is_cold else 30)
        graph = live.snapshot()
        assert_connected(graph, tracked.result())
        assert gx.modularity(graph, tracked.result()) >= 0.98 * gx.modularity(
            graph, algorithm(graph)
        )


def test_pagerank_does_not_drift():
    live, random = (
        gx.DynamicGraph(gx.generators.kronecker(9, directed=True, weighted=True)),
        np.random.default_rng(3),
    )
    rank = live.track(gx.pagerank, tolerance=1e-4)
    for _ in range(1200):
        churn(live, random, 2)
    assert_same(rank.result(), exact_rank(live.snapshot()), 1e-4)


def test_space_is_reclaimed():
    live = gx.DynamicGraph()
    live.track(gx.connected_components)
    for step in range(400):
        ids = np.arange(50) + 50 * step
        old = ids - 50 * 30 if step >= 30 else None
        live.apply({"src": ids, "dst": np.roll(ids, 1), "step": ids}, remove_vertices=old)
    assert live.num_edges == 1500
    assert max(live._state.size, len(live._state.src), live._state.edge_log.length) < 6000


def test_another_thread_sees_only_whole_batches():
    live, done, sizes = gx.DynamicGraph(), threading.Event(), []
    live.apply(add={"src": [f"a{i}" for i in range(100)], "dst": ["b"] * 100})
    degrees = live.track(gx.Graph.degrees)

    def read():
        while not done.is_set():
            graph = live.snapshot()
            sizes.append((graph.num_edges, graph.degrees().sum(), degrees.result().sum()))

    reader = threading.Thread(target=read)
    reader.start()
    for i in range(300):
        live.apply([(f"a{i + 100}", "b")], [(f"a{i}", "b")])
    done.set()
    reader.join()
    assert set(sizes) == {(100, 200, 200)}


def test_ctrl_c_waits_for_the_end_of_a_batch(monkeypatch):
    # A shell starts a job in the background with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    live = payments()
    degrees = live.track(gx.Graph.degrees)
    monkeypatch.setattr(Degrees, "after_removal", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        live.apply({"src": ["c"], "dst": ["d"], "id": [4]}, {"id": [1]})
    assert live.snapshot().edges["id"].to_list() == [2, 3, 4]
    assert_same(degrees.result(), live.snapshot().degrees())


@pytest.mark.parametrize("kind", ["remove", "update"])
def test_ends_beside_a_key_must_be_its_edges(kind):
    live = gx.DynamicGraph(gx.Graph.from_edges([1], [2], k=[7], directed=False), key="k")
    with pytest.raises(gx.InputError, match="other ends"):
        live.apply(**{kind: {"src": [5], "dst": [2], "k": [7]}})
    assert sum(live.apply(**{kind: {"src": [2], "dst": [1], "k": [7]}})) == 1


def test_a_tracker_chooses_among_spellings_of_weight_as_the_algorithm_does():
    ids, ones = np.arange(100), np.ones(100)
    live = gx.DynamicGraph(gx.Graph.from_edges(ids, ids + 1, WEIGHT=ones, Weight=5 * ones))
    distances = live.track(gx.shortest_paths, 0)
    live.apply(add={"src": [100], "dst": [101], "WEIGHT": [1.0], "Weight": [5.0]})
    assert_same(distances.result(), gx.shortest_paths(live.snapshot(), 0))
