import datetime
import functools
import math
import pickle
from types import SimpleNamespace

import numba
import numpy as np
import polars as pl
import pytest
from numba.core import event

import graphcore as gx
from tests.support import MEDIUM, medium, run_python


def received(result):
    return [row[1] if len(row) == 2 else row[1:] for row in result.to_frame().rows()]


@pytest.mark.parametrize(
    ("function", "merge", "expected"),
    [
        (lambda t: t.src.job == "prof", "sum", [None, 1, 1, 1]),
        (lambda t: t.src.job == t.dst.job, "any", [None, False, True, False]),
        (lambda t: t.dst.job is None or t.src.id < "b", "all", [None, True, False, True]),
        (lambda t: t.edge.kind in ("owes", "lends"), "sum", [None, 0, 1, 0]),
        (
            lambda t: t.dst.id.endswith("é") and t.src.id.startswith("c"),
            "any",
            [None, False, False, True],
        ),
        (lambda t: t.src.id, "max", [None, "ann", "bo", "cy"]),
        (
            lambda t: "far" if t.edge.weight > 1 else min(t.src.id, "b"),
            "min",
            [None, "ann", "b", "far"],
        ),
        (lambda t: t.src["home state"] != "NY", "sum", [None, 0, 1, 0]),
        (lambda t: t.src.age, "sum", [None, 30, 70, None]),
        (lambda t: 0 if t.src.age is None else t.src.age / 4, "max", [None, 7.5, 10, 0]),
        (lambda t: t.edge.day >= t.params.since, "sum", [None, 0, 1, 1]),
        (lambda t: t.params.table[t.src.index] * t.src.out_degree, "sum", [None, 2, 12, 100]),
        (
            lambda t: (t.edge.weight, t.src.id),
            "min",
            [(None, None), (1, "ann"), (1, "bo"), (2, "cy")],
        ),
        (lambda t: (1, t.edge.weight), ("sum", "max"), [(None, None), (1, 1), (2, 5), (1, 2)]),
        (
            lambda t: (1, t.edge.weight),
            lambda a, b: (a[0] + b[0], a[1] * b[1]),
            [(None, None), (1, 1), (2, 5), (1, 2)],
        ),
        (lambda t: 1, lambda a, b: a + b + 0.5, [None, 1, 2.5, 1]),
        (lambda t: t.edge.weight, np.hypot, [None, 1, math.hypot(5, 1), 2]),
        (lambda t: t.src.score * t.edge.weight, "sum", [None, [1, 2], [8, 14], [10, 12]]),
        (lambda t: np.array([1, t.edge.weight, 3]), "max", [None, [1, 1, 3], [1, 5, 3], [1, 2, 3]]),
        (lambda t: np.dot(t.src.score, t.dst.score), "min", [None, 11, 17, 83]),
        (lambda t: t.src.out_degree**-1 + 2**t.src.index, "sum", [None, 1.5, 4.5, 5]),
        (lambda t: 1 if t.dst.job else None, "sum", [None, 1, 2, None]),
        (lambda t: None, "sum", [None] * 4),
    ],
)
def test_kinds_of_message(people, compile, function, merge, expected):
    params = {"since": datetime.date(2020, 1, 3), "table": [1, 10, 100, 1000]}
    result = gx.aggregate_messages(people, function, merge=merge, params=params, compile=compile)
    assert received(result) == expected


def test_a_vertex_without_messages_is_told_apart(people, compile):
    least = gx.aggregate_messages(
        people, to_src=lambda t: t.edge.weight, merge="min", compile=compile
    )
    assert (least.tolist(), least.received.tolist()) == (
        [1, 1, 2, np.inf],
        [True, True, True, False],
    )
    count = gx.aggregate_messages(people, lambda t: 1, default=0.5, compile=compile)
    assert received(count) == [0.5, 1, 2, 1]
    pair = gx.aggregate_messages(
        people, lambda t: (1, t.src.id), merge="max", default=(0, "-"), compile=compile
    )
    assert received(pickle.loads(pickle.dumps(pair)))[0] == (0, "-")


def test_vectors_and_nulls_on_edges_follow_their_edge(compile):
    g = gx.Graph.from_edges(
        [2, 0, 1], [0, 1, 0], v=np.array([[1, 2], [3, 4], [5, 6]]), n=[None, 7, 8]
    )
    assert received(gx.aggregate_messages(g, lambda t: t.edge.v, compile=compile)) == [
        [6, 8],
        [3, 4],
        None,
    ]
    assert received(gx.aggregate_messages(g, lambda t: t.edge.n, compile=compile)) == [8, 7, None]


def test_a_parameter_may_be_an_empty_list(people, compile):
    result = gx.aggregate_messages(
        people, lambda t: len(t.params.chosen), params={"chosen": []}, compile=compile
    )
    assert received(result) == [None, 0, 0, 0]


def test_large_integers_stay_exact(compile):
    g = gx.Graph.from_edges([0], [1]).with_vertex_columns(x=[2**53 + 1, 0])
    result = gx.aggregate_messages(
        g, lambda t: max(t.src.index, t.src.x), merge="min", compile=compile
    )
    assert result[1] == 2**53 + 1
    huge = gx.Graph.from_edges([2**64 - 1], [1])
    assert (
        gx.aggregate_messages(huge, lambda t: t.src.id, merge="max", compile=compile)[0]
        == 2**64 - 1
    )


def test_labels_and_types_can_be_read(compile):
    g = gx.Graph.from_typed_tables(
        {"A": {"id": [1]}, "B": {"id": [1]}}, {("A", "T", "B"): {"src": [1], "dst": [1]}}
    )
    result = gx.aggregate_messages(
        g, lambda t: (t.src.id, t.dst.label, t.edge.type), merge="min", compile=compile
    )
    assert result.to_frame().row(1)[2:] == ("A:1", "B", "T")


def test_random_numbers_follow_the_seed_and_nothing_else():
    g = gx.generators.uniform(300, 3000)
    draws = [
        gx.aggregate_messages(g, lambda t: t.random, merge="max", seed=s, compile=c)
        for s, c in ((1, True), (1, False), (2, True))
    ]
    assert draws[0].tolist() == draws[1].tolist() != draws[2].tolist()
    assert gx.aggregate_messages(g, lambda t: t.random).sum() / 6000 == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("name", MEDIUM)
def test_large_sums_agree_with_scipy_on_any_threads(name, on_each_thread_count):
    g = medium(name).with_vertex_columns(x=np.sqrt(np.arange(medium(name).num_vertices)))
    expected = g.to_scipy().T @ g.vertices["x"].to_numpy()
    for function, merge in (
        (lambda t: t.src.x * t.edge.weight, "sum"),
        (lambda t: t.src.x * t.edge.weight if t.src.x else None, lambda a, b: a + b),
    ):
        run = functools.partial(gx.aggregate_messages, g, function, merge=merge, default=0.0)
        first, *rest = on_each_thread_count(run)
        assert all(np.array_equal(first, other) for other in rest)
        np.testing.assert_allclose(first, expected, rtol=1e-10)


def test_a_hub_split_among_threads_gets_every_message():
    src = np.arange(3_000_000) % 50_000
    g = gx.Graph.from_edges(src, src % 2)
    assert np.diff(g.csr.tiling.tiles.first_piece).max() > 1
    assert gx.aggregate_messages(g, lambda t: 1)[:3].tolist() == [1_500_000, 1_500_000, 0]
    count, most = gx.aggregate_messages(
        g, lambda t: (1, t.src.id) if t.dst.id else None, merge=("sum", "max")
    )
    assert (count[1], most[1], count.received.sum()) == (1_500_000, 49_999, 1)


FACTOR = 1


def times_factor(x):
    return x * FACTOR


@numba.njit
def plus_factor(x):
    return x + FACTOR


def test_a_changed_captured_value_is_never_stale(people, monkeypatch):
    array, items, settings = np.zeros(2), [0], SimpleNamespace(k=0)
    for k in (2, 3):
        monkeypatch.setitem(globals(), "FACTOR", k)
        array[1] = items[0] = settings.k = k
        for function in (
            lambda t: k,  # noqa: B023 - late binding is the point
            lambda t, k=k: k,
            functools.partial(lambda t, k: k, k=k),
            lambda t: FACTOR,
            lambda t: times_factor(1),
            lambda t: plus_factor(0),
            lambda t: array[1],
            lambda t: items[0],
            lambda t: settings.k,
        ):
            assert gx.aggregate_messages(people, function).loc["bo"] == k


def test_programs_from_one_factory_stay_apart(people):
    def make(pick):
        return lambda a, b: pick(a, b)

    results = [
        gx.aggregate_messages(people, lambda t: t.edge.weight, merge=make(pick))
        for pick in (min, max)
    ]
    assert [result.loc["cy"] for result in results] == [1, 5]


def test_new_params_and_new_graphs_need_no_compiling(people):
    def run(g, job, factor):
        function = lambda t: t.edge.weight * t.params.factor * (t.src.job == t.params.job)  # noqa: E731
        return gx.aggregate_messages(g, function, params={"job": job, "factor": factor})

    run(people, "prof", 1.0)
    smaller = people.filter_edges(pl.col("weight") < 5)
    with event.install_recorder("numba:compile") as recorder:
        assert run(smaller, "student", 3.0).tolist() == [0, 0, 3, 0]
    assert not recorder.buffer


def test_programs_never_reach_the_disk(tmp_path):
    script = """
        import sys, graphcore as gx
        k = int(sys.argv[1])
        print(gx.aggregate_messages(gx.Graph.from_edges([1], [2]), lambda t: t.src.id * k)[1])
    """
    assert run_python(script, 2, GRAPHCORE_CACHE_DIR=str(tmp_path)) == "2\n"
    before = set(tmp_path.rglob("*"))
    assert run_python(script, 3, GRAPHCORE_CACHE_DIR=str(tmp_path)) == "3\n"
    assert set(tmp_path.rglob("*")) == before
    assert not [path for path in before if "reduce_tiles" in path.name]


def test_empty_graphs(compile):
    for n in (0, 2):
        g = gx.Graph.from_edges([], [], num_vertices=n)
        assert gx.aggregate_messages(g, lambda t: 1.0, compile=compile).tolist() == [0] * n
        assert (
            gx.gather_sum_apply(g, 7, lambda t: t.src.state, "min", min, compile=compile).tolist()
            == [7] * n
        )
        assert gx.pregel(g, lambda v, _: v.vote_to_halt(), 7, compile=compile).tolist() == [7] * n
