import datetime as dt
import gc
import itertools
import weakref
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.streaming import from_batches, plan, replay
from tests.streaming.checks import assert_connected, assert_same, exact_rank, hops_or_nothing

ROWS = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(-30, 40)), min_size=1, max_size=30
)


def timed(times, **columns):
    count = len(times)
    return pl.DataFrame({"src": range(count), "dst": range(1, count + 1), "t": times, **columns})


def cut(frame, cuts):
    bounds = [0, *sorted(cuts), frame.height]
    return from_batches([frame[start:end] for start, end in itertools.pairwise(bounds)])


def spans(frame, *lengths, **options):
    windows = from_batches([frame]).graph_windows(*lengths, time="t", **options)
    return [(w.start, w.end, w.rows["src"].to_list()) for w in windows]


def by_definition(rows, length, slide, lateness):
    """Give the windows that have rows, and the late rows."""
    starts = [start for start in range(-100, 100) if start % slide == 0]
    latest, kept, late = -1000, [], []
    for row in rows:
        closed = any(s <= row[2] < s + length <= latest - lateness for s in starts)
        (late if closed else kept).append(row)
        latest = max(latest, row[2])
    kept.sort(key=lambda row: row[2])
    windows = [(s, s + length, [row for row in kept if s <= row[2] < s + length]) for s in starts]
    return [window for window in windows if window[2]], late


@given(
    ROWS,
    st.integers(1, 9),
    st.integers(0, 12),
    st.integers(0, 40),
    st.lists(st.integers(0, 30)),
    st.booleans(),
)
def test_windows_follow_their_definition_however_rows_are_cut(
    rows, slide, extra, lateness, cuts, by_deltas
):
    frame, late = pl.DataFrame(rows, ["src", "dst", "t"], orient="row"), []
    track = {
        "parts": gx.connected_components,
        "rank": gx.pagerank,
        "hops": (gx.bfs, {"source": 0}),
        "size": lambda g: g.num_edges,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "BULK_SHARE", 100 if by_deltas else 0)
        stream = cut(frame, cuts)
        windows = list(
            stream.graph_windows(
                slide + extra, slide, time="t", lateness=lateness, late=late, track=track
            )
        )
    expected, expected_late = by_definition(rows, slide + extra, slide, lateness)
    assert [(w.start, w.end, w.graph.edges.rows()) for w in windows] == expected
    assert [row for part in late for row in part.rows()] == expected_late
    times, hops = [row[2] for _, _, own in expected for row in own], {}
    for w in windows:
        assert w.partial == (w.start < min(times) or w.end - 1 > max(times))
        assert (w.num_vertices, w.num_edges) == (w.graph.num_vertices, w.results["size"])
        assert_same(w.results["parts"], gx.connected_components(w.graph))
        assert_same(w.results["rank"], exact_rank(w.graph), 1e-6)
        fresh = hops_or_nothing(gx.bfs, w.graph, 0)
        assert_same(w.results["hops"], fresh)
        assert all(w.results["hops"].path_to(v) == fresh.path_to(v) for v in fresh.ids.tolist())
        hops |= {v: value for v, value, _ in w.changes["hops"].rows()}
        assert {v: value for v, value in hops.items() if value is not None} == fresh.to_dict()


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=30),
    st.integers(1, 4),
    st.booleans(),
)
def test_a_later_row_reverses_an_edge(steps, slide, by_deltas):
    rows, standing, now = [], set(), 0
    for key, pause in steps:
        now += pause
        rows.append((key, (key * 2) % 5, now, key, -1 if key in standing else 1))
        standing ^= {key}
    frame = pl.DataFrame(rows, ["src", "dst", "t", "id", "sign"], orient="row")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "BULK_SHARE", 100 if by_deltas else 0)
        options = {"key": "id", "sign": "sign", "track": {"degree": gx.Graph.degrees}}
        windows = list(from_batches([frame]).graph_windows(3 * slide, slide, time="t", **options))
    for w in windows:
        last = {row[3]: row for row in rows if w.start <= row[2] < w.end}
        assert sorted(w.graph.edges.rows()) == sorted(
            row[:4] for row in last.values() if row[4] > 0
        )
        assert w.results["degree"].to_dict() == w.graph.degrees().to_dict()


def test_growing_and_counted_windows():
    frame = timed([3, 4, 11, 35])
    assert spans(frame, None, 10) == [(0, 10, [0, 1]), (0, 20, [0, 1, 2]), (0, 40, [0, 1, 2, 3])]
    counted = cut(timed([0] * 5), [1, 2]).graph_windows(4, 2)
    assert [(w.start, w.num_edges, w.partial) for w in counted] == [
        (-2, 2, True),
        (0, 4, False),
        (2, 3, True),
        (4, 1, True),
    ]


def test_late_rows_raise_unless_they_have_somewhere_to_go():
    frame, seen, late = timed([1, 25, 3]), [], []
    with pytest.raises(gx.LateDataError, match=r"row 2 .* at 3 came after 25"):
        seen.extend(w.start for w in from_batches([frame]).graph_windows(10, time="t"))
    assert seen == [0]
    assert spans(frame, 10, late=late.append) == [(0, 10, [0]), (20, 30, [1])]
    assert late[0].rows() == [(2, 3, 3)]
    assert spans(frame, 10, lateness=20) == [(0, 10, [0, 2]), (20, 30, [1])]


def test_a_far_future_time_makes_no_flood_and_loses_nothing_unseen():
    frame, late = timed([1, 2, 10**9, 3, 4]), []
    assert spans(frame[:3], 10) == [(0, 10, [0, 1]), (10**9, 10**9 + 10, [2])]
    with pytest.raises(gx.LateDataError):
        spans(frame, 10)
    assert spans(frame, 10, max_skew=1000, late=late) == [(0, 10, [0, 1, 3, 4])]
    assert late[0]["t"].to_list() == [10**9]
    assert [rows for _, _, rows in spans(timed([1, 31]), 10, empty=True)] == [[0], [], [], [1]]


def test_the_stream_goes_on_after_a_gap_longer_than_the_skew():
    times, late = [1, 10**9, 2, *range(100, 107)], []
    assert spans(timed(times), 10, max_skew=50, late=late) == [
        (0, 10, [0, 2]),
        (100, 110, [7, 8, 9]),
    ]
    assert pl.concat(late)["t"].to_list() == [10**9, 100, 101, 102, 103]


@pytest.mark.parametrize("times", [[None, 1, None, 3], [float("nan"), 1.0, None, 3.0]])
def test_a_row_without_a_time_is_named_or_set_aside(times):
    rows, late = pl.DataFrame({"src": range(4), "dst": 9, "t": times}), []
    stream = gx.streaming.from_batches([rows[:1], rows[1:]])
    with pytest.raises(gx.InputError, match=r"row 0 .* has no time"):
        list(stream.graph_windows(10, time="t"))
    assert [w.num_edges for w in stream.graph_windows(10, time="t", late=late)] == [2]
    assert pl.concat(late)["src"].to_list() == [0, 2]


@pytest.mark.parametrize("track", [{}, {"parts": gx.connected_components}])
@pytest.mark.parametrize("sign", [None, "s"])
def test_two_edges_cannot_share_a_key(track, sign):
    rows = {"src": [1] * 3, "dst": [2] * 3, "k": [7] * 3, "s": [1, 1, -1]}
    stream = gx.streaming.from_batches(rows | {"t": np.array([1, 2, 3], "M8[s]")})
    with pytest.raises(gx.InputError, match="key 7"):
        [w.graph for w in stream.graph_windows("1m", time="t", key="k", sign=sign, track=track)]


def test_every_kind_of_time_gives_the_same_windows():
    seconds = np.array([0, 3599, 3600, 7199, 7200]) + 1_700_002_800
    expected = [[0, 1], [2, 3], [4]]
    dated = pl.from_epoch(pl.Series(seconds), "s")
    kinds = [
        (seconds, "s"),
        (seconds + 0.999, "s"),
        (seconds * 1000, "ms"),
        (seconds * 10**9 + 1, "ns"),
    ]
    kinds += [(dated.dt.cast_time_unit(unit), None) for unit in ("ms", "us", "ns")]
    kinds += [(dated.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"), None)]
    for times, unit in kinds:
        for length in ("1h", "60m", dt.timedelta(hours=1), np.timedelta64(1, "h")):
            assert [rows for _, _, rows in spans(timed(times), length, time_unit=unit)] == expected
    frame = timed(dated)
    mixed = [frame[:2], frame[2:].with_columns(pl.col("t").dt.cast_time_unit("ns"))]
    windows = list(from_batches(mixed).graph_windows("2h", "1h", time="t"))
    assert [w.num_edges for w in windows] == [2, 4, 3, 1]
    assert windows[1].start == dt.datetime(2023, 11, 14, 23)


def test_fractions_do_not_round_across_a_bound():
    found = spans(timed([0.1, 0.2, 0.3, 0.7]), 0.1)
    assert found == [(0.1, 0.2, [0]), (0.2, 0.3, [1]), (0.3, 0.4, [2]), (0.7, 0.8, [3])]


@pytest.mark.parametrize(
    ("times", "lengths", "options", "message"),
    [
        ([1], ("7d",), {}, "time_unit="),
        ([1], ("7 days",), {"time_unit": "s"}, "must be a duration"),
        ([1], (0,), {}, "positive"),
        ([1], (2, 3), {}, "would be lost"),
        ([1], (), {}, "need a length"),
        ([1, None], (2,), {}, "None"),
        ([1.0, float("nan")], (2,), {}, "nan"),
        ([1_700_000_000_000_000], ("1d",), {"time_unit": "s"}, "check time_unit"),
        (["noon"], (2,), {}, "datetimes or numbers"),
        ([dt.datetime(2020, 1, 1)], (2,), {}, "needs a unit"),
        ([1], (2,), {"sign": "t"}, "needs key"),
        ([1], (2,), {"track": {"rank": (gx.pagerank, {"damping": 2})}}, "damping"),
        ([1], (2,), {"aggregate": {"x": ("out", "median", "t")}}, "sum"),
    ],
)
def test_what_cannot_be_meant_is_refused(times, lengths, options, message):
    with pytest.raises(gx.GraphError, match=message):
        spans(timed(times), *lengths, **options)


@given(ROWS, st.booleans())
def test_aggregates_match_plain_python(rows, directed):
    rules = {"sum": sum, "mean": np.mean, "min": min, "max": max}
    scopes = ("out", "in", "both")
    wanted = {f"{scope} {how}": (scope, how, "t") for scope in (*scopes, "pair") for how in rules}
    wanted |= {f"{scope} {how}": (scope, how) for scope in scopes for how in ("count", "distinct")}
    frame = pl.DataFrame(rows, ["src", "dst", "t"], orient="row")
    (window,) = from_batches([frame]).graph_windows(
        100, directed=directed, aggregate=wanted | {"pair count": ("pair", "count")}
    )
    for vertex in window.graph.vertices.to_dicts():
        outward, inward = (
            [(row[1 - end], row[2]) for row in rows if row[end] == vertex["id"]] for end in (0, 1)
        )
        for scope, own in zip(scopes, (outward, inward, outward + inward), strict=True):
            own = own if directed else outward + inward
            assert vertex[f"{scope} count"] == len(own)
            assert vertex[f"{scope} distinct"] == len({other for other, _ in own})
            for how, total in rules.items():
                expected = total([t for _, t in own]) if own or how == "sum" else None
                assert vertex[f"{scope} {how}"] == pytest.approx(expected)
    pair = tuple if directed else sorted
    for edge in window.graph.edges.to_dicts():
        own = [row[2] for row in rows if pair(row[:2]) == pair((edge["src"], edge["dst"]))]
        assert edge["pair count"] == len(own)
        assert [edge[f"pair {how}"] for how in rules] == pytest.approx(
            [f(own) for f in rules.values()]
        )


def test_a_graph_is_built_only_if_read_and_a_dropped_window_is_freed(monkeypatch):
    built, real = Counter(), gx.Graph.from_tables
    monkeypatch.setattr(gx.Graph, "from_tables", lambda *a, **k: built.update("g") or real(*a, **k))
    windows = from_batches([timed(range(50))]).graph_windows(
        10, time="t", track={"d": gx.Graph.degrees}
    )
    windows = iter(windows)
    built.clear()
    first = next(windows)
    assert (first.results["d"].max(), built["g"]) == (2, 0)
    assert first.graph is first.graph
    assert built["g"] == 1
    gc.disable()
    try:
        reference, first = weakref.ref(first), next(windows)
        assert reference() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("name", "time", "length", "slide", "count"),
    [
        ("CollegeMsg.txt.gz", "column_3", "7d", "1d", 59_835),
        ("email-Eu-core-temporal.txt.gz", "column_3", "56d", "7d", 332_334),
        ("soc-sign-bitcoinotc.csv.gz", "column_4", "1000d", "10d", 35_592),
    ],
)
def test_replays_of_public_data_equal_static_runs(data, name, time, length, slide, count):
    path, total = data / "temporal" / name, 0
    edges = gx.read(path).edges
    source = edges["src"].mode().min()
    exact = {
        "degrees": gx.Graph.degrees,
        "parts": gx.connected_components,
        "triangles": gx.triangle_count,
    }
    track = exact | {
        "rank": gx.pagerank,
        "hops": (gx.bfs, {"source": source}),
        "leiden": gx.leiden,
        "labels": gx.label_propagation,
    }
    for w in replay(path, batch_size=5000).graph_windows(
        length, slide, time=time, time_unit="s", track=track
    ):
        inside = edges.filter(pl.col(time).is_between(w.start, w.end, "left"))
        assert w.graph.edges.equals(inside.sort(time, maintain_order=True))
        total += w.num_edges
        for key, algorithm in exact.items():
            assert_same(w.results[key], algorithm(w.graph))
        assert_same(w.results["rank"], exact_rank(w.graph), 1e-6)
        assert_same(w.results["hops"], hops_or_nothing(gx.bfs, w.graph, source))
        assert_connected(w.graph, w.results["leiden"])
        assert_connected(w.graph, w.results["labels"])
        assert (
            gx.modularity(w.graph, w.results["leiden"])
            >= 0.98 * gx.leiden(w.graph).info["modularity"]
        )
    assert total == count * int(length[:-1]) // int(slide[:-1])


def test_a_window_of_reversals_alone_keeps_its_columns():
    rows = pl.DataFrame({"src": ["a", "a"], "dst": ["b", "b"], "time": [1, 11]})
    rows = rows.with_columns(amount=5, payment=7, sign=pl.Series([1, -1]))
    paid, reversed_ = from_batches([rows]).graph_windows(
        10, time="time", key="payment", sign="sign"
    )
    assert (paid.graph.num_edges, reversed_.graph.num_edges) == (1, 0)
    assert reversed_.graph.edges.schema == paid.graph.edges.schema


@pytest.mark.parametrize("size", [7, 1000])
def test_a_ring_keeps_its_label_among_late_and_reversed_payments(size):
    random, times = np.random.default_rng(0), np.arange(200)
    payers, payees = random.integers(100, 150, 200), random.integers(200, 220, 200)
    in_ring = (times >= 100) & (times % 5 == 0)
    payers[in_ring], payees[in_ring] = np.arange(20) % 3, np.arange(1, 21) % 3
    paid = pl.DataFrame({"src": payers, "dst": payees, "t": times, "key": times, "sign": 1})
    rows = pl.concat([paid, paid[1::10].with_columns(pl.col("t") + 3, sign=-pl.col("sign"))])
    rows = rows.sort(rows["t"] + random.integers(0, 5, rows.height))
    windows = from_batches(rows.iter_slices(size)).graph_windows(
        40,
        10,
        time="t",
        lateness=5,
        key="key",
        sign="sign",
        track={"groups": gx.connected_components},
        aggregate={"sent": ("out", "count"), "received": ("in", "count")},
    )
    found = {}
    for w in windows:
        accounts = w.graph.vertices.with_columns(group=np.asarray(w.labels["groups"]))
        ring = accounts.filter(pl.col("sent") > 0, pl.col("received") > 0)
        if ring.height == 3:
            found.setdefault(ring["group"].unique().item(), (w.end, ring["id"].to_list()))
    assert list(found.values()) == [(120, [0, 1, 2])]
