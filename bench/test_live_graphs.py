"""Batches of half insertions and half removals, against peers and against static runs."""

import networkit as nk
import numpy as np
import polars as pl
import pytest
import raphtory

import graphcore as gx
from bench.churn import Churn
from bench.ledger import Target, figure
from bench.timing import least_time, timed
from bench.workloads import generate

APPLY_BATCH, TRACK_BATCH = 10_000, 1000
# By name: the algorithm, its options, how many batches are timed, and the target.
TRACKED = {
    "components": (gx.connected_components, {}, 200, Target(10)),
    "bfs": (gx.bfs, {"source": None}, 200, Target(10)),
    "shortest_paths": (gx.shortest_paths, {"source": None}, 200, Target(10)),
    "triangles": (gx.triangle_count, {}, 100, Target(10)),
    "pagerank to 1e-6": (gx.pagerank, {}, 20, Target(1)),
    "pagerank to 1e-4": (gx.pagerank, {"tolerance": 1e-4}, 50, Target(4)),
}
APPLYING, BATCH_TIMES = "Applying 10,000 changes", "Mean / 99th percentile of a batch (ms)"
BATCH_SHARES = (1 / 1000, 1 / 100, 1 / 30, 1 / 10, 1 / 2)


def job(name, work):
    algorithm, options, *_ = TRACKED[name]
    return algorithm, options | ({"source": work.sources[0]} if "source" in options else {})


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """Take every path on a small graph first, so that no timed batch pays for compiling."""
    work = generate("road", "small", 0)
    for name in TRACKED:
        (algorithm, options), churn = job(name, work), Churn(work, 500, weighted="paths" in name)
        live = gx.DynamicGraph(churn.graph())
        tracked = live.track(algorithm, **options)
        for size in [20] * 100 + [1000]:
            graph, (new, gone) = churn.graph(), churn.batch(size)
            live.apply(new, gone)
        tracked.result()
        algorithm(graph.remove_edges(gone).add_edges(new), **options)


def batch_times(apply, churn, size, count):
    """Time some batches, after one that pays for the rows."""
    times = []
    for _ in range(count + 1):
        batch = churn.batch(size)
        timed(lambda batch=batch: apply(*batch), times)
    return np.array(times[1:])


def enter_spread(ledger, row, work, times):
    slowest = f"/ {figure(1e3 * np.percentile(times, 99))}"
    ledger.put(BATCH_TIMES, row, work.name, 1e3 * times.mean(), remark=slowest)


def networkit_graph(churn):
    src, dst, *weight = (column.to_numpy(writable=True) for column in churn.table())
    edges = (weight[0], (src, dst)) if weight else (src, dst)
    return nk.GraphFromCoo(edges, n=churn.n, weighted=bool(weight))


def change_networkit(graph, new, gone):
    for u, v in zip(gone["src"].to_list(), gone["dst"].to_list(), strict=True):
        graph.removeEdge(u, v)
    src, dst, *weight = (column.to_numpy(writable=True) for column in new)
    graph.addEdges((weight[0], (src, dst)) if weight else (src, dst))


def test_apply(ledger, work):
    churn = Churn(work)
    live = gx.DynamicGraph(churn.graph())
    ours = batch_times(live.apply, churn, APPLY_BATCH, 200)
    size = 2 * min(APPLY_BATCH // 2, len(churn.absent))
    ledger.put(APPLYING, "M edges/s", work.name, size / ours.mean() / 1e6)
    enter_spread(ledger, "10,000 changes, nothing tracked", work, ours)

    graph = networkit_graph(churn)
    theirs = batch_times(lambda *batch: change_networkit(graph, *batch), churn, APPLY_BATCH, 50)
    assert graph.numberOfEdges() == live.num_edges
    ledger.put(APPLYING, "NetworKit / ours", work.name, theirs.mean() / ours.mean(), Target(1))

    store = raphtory.Graph()

    def load(*tables):
        store.load_edges(
            pl.concat(tables).with_columns(time=pl.lit(0, pl.Int64)), "time", "src", "dst"
        )

    load(churn.table())
    theirs = batch_times(load, churn, APPLY_BATCH, 20)
    ledger.put(APPLYING, "Raphtory / ours", work.name, theirs.mean() / ours.mean(), Target(10))


@pytest.mark.parametrize("name", TRACKED)
def test_tracking(ledger, work, name):
    (algorithm, options), (*_, count, target) = job(name, work), TRACKED[name]
    churn = Churn(work, weighted=name == "shortest_paths")
    live = gx.DynamicGraph(churn.graph())
    tracked = live.track(algorithm, **options)
    times = batch_times(live.apply, churn, TRACK_BATCH, count)
    graph = churn.graph()
    error = np.abs(np.nan_to_num(tracked.result()) - np.nan_to_num(algorithm(graph, **options)))
    assert error.sum() <= (2 * options.get("tolerance", 1e-6) if algorithm is gx.pagerank else 0)
    static = least_time(lambda: algorithm(graph, **options))
    ledger.put("A static run / a tracked batch", name, work.name, static / times.mean(), target)
    enter_spread(ledger, name, work, times)


@pytest.mark.parametrize("name", ["components", "shortest_paths", "pagerank to 1e-6"])
def test_any_batch_size(ledger, work, name):
    (algorithm, options), worst = job(name, work), 0
    for share in BATCH_SHARES:
        size = max(2, int(share * len(work.src)))
        churn = Churn(work, size // 2, weighted=name == "shortest_paths")
        graph = churn.graph()
        live, ours, static = gx.DynamicGraph(graph), [], []
        tracked = live.track(algorithm, **options)
        for _ in range(2):
            new, gone = churn.batch(size)
            timed(lambda: (live.apply(new, gone), tracked.result()), ours)  # noqa: B023
            graph = timed(lambda: graph.remove_edges(gone).add_edges(new), static)  # noqa: B023
            timed(lambda: algorithm(graph, **options), static)  # noqa: B023
        assert live.num_edges == graph.num_edges
        worst = max(worst, sum(ours) / sum(static))
    table = "Tracking / rebuilding and running again, at the worst batch size"
    ledger.put(table, name, work.name, worst, Target(most=1.5))


@pytest.mark.parametrize("name", ["components", "bfs", "shortest_paths"])
def test_networkit_dynamic(ledger, work, name):
    if work.name == "road":
        pytest.skip("its components did not finish there in fifteen minutes")
    churn, source = Churn(work, weighted=name == "shortest_paths"), work.sources[0]
    graph, kinds = networkit_graph(churn), nk.dynamics.GraphEventType
    if name == "components":
        graph.indexEdges()
        peer = nk.components.DynConnectedComponents(graph)
    else:
        peer = (nk.distance.DynBFS if name == "bfs" else nk.distance.DynDijkstra)(graph, source)
    peer.run()

    def apply(new, gone):
        events = [(kinds.EDGE_REMOVAL, u, v, 1.0) for u, v in gone.rows()]
        events += [(kinds.EDGE_ADDITION, *row, 1.0)[:4] for row in new.rows()]
        if name != "components":
            change_networkit(graph, new, gone)
            peer.updateBatch([nk.dynamics.GraphEvent(*event) for event in events])
            return
        # Its components fail on a mixed batch, so they get one event at a time.
        for kind, u, v, weight in events:
            (graph.removeEdge if kind == kinds.EDGE_REMOVAL else graph.addEdge)(u, v)
            peer.update(nk.dynamics.GraphEvent(kind, u, v, weight))

    times = batch_times(apply, churn, TRACK_BATCH, 2)
    algorithm, options = job(name, work)
    expected = algorithm(churn.graph(), **options)
    if name == "components":
        agrees = peer.numberOfComponents() == expected.info["count"]
    else:
        agrees = np.array_equal(np.minimum(peer.getDistances(), 1e300), np.minimum(expected, 1e300))
    assert graph.numberOfEdges() == len(churn.present)
    verdict = "" if agrees else "(its answer differs from a static run's)"
    ledger.put(BATCH_TIMES, f"NetworKit's {name}", work.name, 1e3 * times.mean(), remark=verdict)
