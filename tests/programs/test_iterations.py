import signal
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import polars as pl

import graphcore as gx
from examples.shortest_paths import nearest

# Giraph's tiny graph, whose distances from 1 are known.
TINY = gx.Graph.from_edges(
    [0, 0, 1, 1, 2, 3], [1, 3, 2, 3, 4, 4], weight=[1, 3, 2, 1, 4, 4], directed=False
)


class Way(NamedTuple):
    distance: float
    via: str


def test_the_known_distances(compile):
    for source, expected in ((1, [1, 0, 2, 1, 5]), (0, [0, 1, 3, 2, 6])):
        for merge in ("min", None):
            result = gx.pregel(
                TINY, nearest, np.inf, merge=merge, params={"source": source}, compile=compile
            )
            assert result.tolist() == expected


def test_records_with_text_in_supersteps(people, compile):
    def compute(v, messages):
        improved = v.superstep == 0 and v.id == "ann"
        if improved:
            v.state.distance = 0
        for distance, via in messages:
            if distance < v.state.distance:
                v.state, improved = (distance, via), True
        if improved:
            for e in v.out_edges():
                v.send(e.dst, (v.state.distance + e.weight, v.id))
        v.vote_to_halt()

    result = gx.pregel(people, compute, {"distance": np.inf, "via": "nobody"}, compile=compile)
    assert result.distance.tolist() == [0, 1, 2, 4]
    assert result["via"].tolist() == ["nobody", "ann", "bo", "cy"]
    assert result.to_frame().columns == ["id", "distance", "via"]


def test_records_with_text_in_rounds(people, compile):
    result = gx.gather_sum_apply(
        people,
        Way(np.where(people.ids == "ann", 0, np.inf), "-"),
        lambda t: Way(t.src.state.distance + t.edge.weight, t.src.id),
        "min",
        lambda state, message: message if message.distance < state.distance else state,
        compile=compile,
    )
    assert result.to_frame().rows()[2:] == [("cy", 2, "bo"), ("dé", 4, "cy")]


def test_an_integer_state_widens_instead_of_truncating(compile):
    def halve(v, messages):
        v.state = v.state / 2
        v.vote_to_halt()

    assert gx.pregel(TINY, halve, 1, compile=compile).tolist() == [0.5] * 5
    halved = gx.gather_sum_apply(
        TINY, 1, lambda t: 0, "max", lambda s, m: s / 2, max_iterations=2, compile=compile
    )
    assert (halved.tolist(), halved.info) == ([0.25] * 5, {"iterations": 2, "converged": False})


def test_messages_are_typed_by_what_is_sent(compile):
    def compute(v, messages):
        if v.superstep == 0:
            v.send(v.id, 2**53 + 1)
        v.state = (
            1.5
            if messages and messages[0] % 2 and min(messages) == max(messages) == sum(messages)
            else 0.0
        )
        v.vote_to_halt()

    assert gx.pregel(TINY, compute, 0.0, compile=compile).tolist() == [1.5] * 5


def test_vector_states_and_messages(people, compile):
    def compute(v, messages):
        if v.superstep == 0:
            v.send_to_neighbors(np.array([v.state[0], v.state[1], 1.0]))
        for m in messages:
            v.state = m[:2] / m[2]
        v.vote_to_halt()

    expected = [[1, 2], [1, 2], [2, 3], [5, 6]]
    assert (
        gx.pregel(people, compute, pl.col("score"), merge="sum", compile=compile).tolist()
        == expected
    )


def test_a_state_that_was_read_outlasts_a_change(compile):
    def compute(v, messages):
        old = v.state
        v.state = (old.n + 1, old.x * 3)
        v.state.n += v.state.n - old.n
        v.state.x[0] += 1
        v.state.x -= old.x
        v.vote_to_halt()

    result = gx.pregel(TINY, compute, {"n": 0, "x": np.ones((5, 2))}, compile=compile)
    assert result.to_frame().row(0) == (0, 2, [3, 2])


def test_vector_arguments_may_be_changed_in_place(compile):
    def add(a, b):
        a += b
        return a

    result = gx.gather_sum_apply(
        TINY, np.ones((5, 2)), lambda t: t.src.state, add, add, max_iterations=2, compile=compile
    )
    assert result.loc[0].tolist() == [11, 11]


def test_messages_can_be_counted_in_a_dict(compile):
    def compute(v, messages):
        counts = {m: 0 for m in messages}  # noqa: C420 - Numba has no dict.fromkeys
        for m in messages:
            counts[m] += 1
        v.state = len(counts)
        v.send_to_neighbors(v.id % 2)

    assert gx.pregel(TINY, compute, 0, max_supersteps=2, compile=compile).tolist() == [
        1,
        2,
        2,
        2,
        2,
    ]


def test_a_sum_keeps_its_unchanged_terms(compile):
    g = gx.Graph.from_edges([0, 1, 0], [1, 2, 2])
    paths = gx.gather_sum_apply(
        g, 1, lambda t: t.src.state, "sum", lambda s, m: 1 + m, compile=compile
    )
    assert (paths.tolist(), paths.info["converged"]) == ([1, 2, 4], True)


def test_a_tolerance_ends_a_contraction(compile):
    result = gx.gather_sum_apply(
        TINY, 1.0, lambda t: 0, "sum", lambda s, m: s / 2, tolerance=0.1, compile=compile
    )
    assert result.info == {"iterations": 4, "converged": True}


def test_aggregators_and_the_master(compile):
    def compute(v, messages):
        v.aggregate("regular", 1)
        v.aggregate("persistent", 1)
        v.aggregate("best", (v.degree + 0.5, v.id))
        v.state = v.aggregated.regular * v.params.factor

    seen = []

    def master(m):
        seen.append((m.superstep, m.aggregated["regular"], m.aggregated["persistent"], m.states[0]))
        m.params["factor"] += 1
        if m.superstep == 2:
            m.aggregated["regular"] = 100
        if m.superstep == 3:
            m.halt()

    aggregators = {
        "regular": "sum",
        "persistent": gx.Aggregator("sum", persistent=True),
        "best": gx.Aggregator("max", (0, 0)),
    }
    result = gx.pregel(
        TINY,
        compute,
        0,
        aggregators=aggregators,
        master=master,
        params={"factor": 0},
        compile=compile,
    )
    assert seen == [(0, 0, 0, 0), (1, 5, 5, 0), (2, 5, 10, 10), (3, 5, 15, 300)]
    assert result.info == {
        "supersteps": 3,
        "stopped_by": "master",
        "aggregated": {"regular": 5, "persistent": 15, "best": (3.5, 3)},
    }


def test_the_graph_changes_between_supersteps(compile):
    def compute(v, messages):
        if v.superstep == 0 and v.id == 0:
            v.add_edge(0, 9, 2.5)
            v.add_vertex(9, 90)
            v.add_vertex(9, 91)
            v.add_vertex(1, 11)
            v.add_vertex(4, 44)
            v.remove_vertex(4)
            v.remove_vertex(2)
            v.remove_edge(3, 0)
            v.send(9, 5)
            v.send(2, 5)
            v.send_to_neighbors(1)
        if v.superstep == 1:
            v.state += sum(messages) + 1000 * v.out_degree
        v.vote_to_halt()

    result = gx.pregel(TINY, compute, 0, compile=compile)
    assert result.to_dict() == {0: 0, 1: 2001, 3: 1001, 9: 1095, 4: 44}
    assert result.info["graph"].edges.rows() == [(0, 1, 1), (1, 3, 1), (0, 9, 2.5)]
    assert TINY.num_edges == 6


def test_sides_that_share_ids_are_not_confused(compile):
    def compute(v, messages):
        v.state += sum(messages)
        if v.superstep == 0 and v.id == v.params.who:
            for e in v.out_edges():
                v.send(e.dst, 1)
                v.send(v.id, 10)
        v.vote_to_halt()

    g = gx.Graph.from_tables({"src": [1], "dst": [1]}, bipartite=("User", "Song"))
    assert gx.pregel(g, compute, 0, params={"who": ("User", 1)}, compile=compile).tolist() == [
        10,
        1,
    ]


def test_a_long_chain_costs_only_its_active_vertices():
    """With a pass over all vertices in each step, this would take minutes."""
    g = gx.Graph.from_edges(np.arange(5000), np.arange(1, 5001), weight=1.0, num_vertices=3_000_000)
    result = gx.pregel(g, nearest, np.inf, merge="min", params={"source": 0}, max_supersteps=10**6)
    assert (result[5000], result.info["supersteps"]) == (5000, 5001)
    start = np.where(g.ids == 0, 0, np.inf)
    result = gx.gather_sum_apply(
        g, start, lambda t: t.src.state + 1, "min", min, max_iterations=10**6
    )
    assert (result[5000], result.info["iterations"]) == (5000, 5001)


def test_ctrl_c_stops_a_program_that_never_halts():
    script = """if True:
        import graphcore as gx
        g = gx.generators.kronecker(14, weighted=True)
        def compute(v, messages):
            for e in v.out_edges():
                v.send(e.dst, e.weight)
        gx.pregel(g, compute, 0, max_supersteps=2)
        try:
            print("running", flush=True)
            gx.pregel(g, compute, 0)
        except KeyboardInterrupt:
            print(gx.pregel(g, compute, 0, max_supersteps=2).info["supersteps"])
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout.readline() == "running\n"
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=30)[0] == "2\n"
