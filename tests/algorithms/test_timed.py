import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import multigraphs


@st.composite
def timed_graphs(draw):
    graph = draw(multigraphs(weights=None, most_vertices=6))
    time, takes = (
        pl.Series([draw(st.integers(0, most)) for _ in range(graph.num_edges)], dtype=pl.Int64)
        for most in (6, 2)
    )
    return graph.with_edge_columns(time=time, lands=time + takes)


def arcs_of(graph):
    arcs = graph.edges.rows()
    return arcs if graph.directed else arcs + [(v, u, *rest) for u, v, *rest in arcs]


@given(timed_graphs(), st.integers(0, 3))
def test_earliest_arrival_matches_a_fixed_point(graph, start):
    reached = {0: start}
    for u, v, time, lands in arcs_of(graph) * graph.num_vertices:
        if reached.get(u, 99) <= time:
            reached[v] = min(reached.get(v, 99), lands)
    found = gx.earliest_arrival(graph, 0, arrival="lands", start=start).rows()
    assert found == sorted(list(reached.items())[1:], key=lambda row: row[::-1])


@given(timed_graphs(), st.integers(2, 5), st.sampled_from([None, 2, 4]))
def test_cycles_match_brute_force(graph, longest, within):
    arcs, expected = [arc for arc in arcs_of(graph) if arc[0] != arc[1]], []
    paths = [[arc] for arc in arcs]
    for _ in range(longest - 1):
        paths = [
            [*path, arc]
            for path in paths
            for arc in arcs
            if arc[0] == path[-1][1] != path[0][0]
            and path[-1][2] < arc[2] <= path[0][2] + (within or 99)
            and arc[1] not in [own[1] for own in path]
        ]
        expected += [path for path in paths if path[-1][1] == path[0][0]]
    found = gx.temporal_cycles(graph, longest, within=within).partition_by("cycle")
    assert sorted(own.drop("cycle", "step").rows() for own in found) == sorted(expected)


@pytest.mark.parametrize("day", [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)])
def test_dates_stay_dates(day):
    times = [day + dt.timedelta(own) for own in (0, 1, 5)]
    g = gx.Graph.from_edges(["a", "b", "b"], ["b", "a", "a"], time=times)
    assert gx.earliest_arrival(g, "b", start=times[1] + dt.timedelta(1)).rows() == [("a", times[2])]
    assert gx.temporal_cycles(g, 2, within=dt.timedelta(hours=47))["time"].to_list() == times[:2]
    with pytest.raises(gx.InputTypeError, match="timedelta"):
        gx.temporal_cycles(g, 2, within=3)
    with pytest.raises(gx.InputTypeError, match="start"):
        gx.earliest_arrival(g, "a", start=3)
    with pytest.raises(gx.TooLargeError, match="more than 1 cycles"):
        gx.temporal_cycles(g, 2, max_cycles=1)


def test_bad_times_name_their_edge():
    g = gx.Graph.from_edges([1, 2], [2, 3], time=[1, None], a=[1, 5], b=[2, 4])
    with pytest.raises(gx.InputError, match=r"edge 1 \(2 -> 3\) has no 'time'"):
        gx.earliest_arrival(g, 1)
    with pytest.raises(gx.InputError, match=r"edge 1 \(2 -> 3\) arrives before it leaves"):
        gx.earliest_arrival(g, 1, time="a", arrival="b")


def test_a_long_limit_keeps_a_cycle_that_spans_all_times_to_the_nanosecond():
    times = np.array([0, 2**57 + 3], "datetime64[ns]")
    g = gx.Graph.from_edges([1, 2], [2, 1], time=times)
    assert gx.temporal_cycles(g, 2, within=np.timedelta64(10_000, "D")).height == 2
