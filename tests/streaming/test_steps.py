"""Each step of a pipeline against plain Python."""

import datetime as dt
import itertools
import sqlite3
from collections import Counter, defaultdict
from statistics import mean

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.streaming import from_batches
from tests.streaming.running import by_ticks, collect, ticking

ROW = st.tuples(st.sampled_from("abcd"), st.integers(-9, 9))
BATCHES = st.lists(st.lists(ROW, max_size=5), min_size=1, max_size=12)
TOTALS = {
    "rows": "count",
    "n": "sum",
    "low": ("min", "n"),
    "high": ("max", "n"),
    "mean": ("mean", "n"),
}


def stream(batches):
    return from_batches(
        [pl.DataFrame(rows, {"key": str, "n": int}, orient="row") for rows in batches]
    )


def grouped(rows):
    groups = defaultdict(list)
    for key, n, *_ in rows:
        groups[key].append(n)
    return groups


def totals(rows):
    return [
        (k, len(v), sum(v), min(v), max(v), pytest.approx(mean(v)))
        for k, v in grouped(rows).items()
    ]


@given(BATCHES)
def test_steps_of_one_batch(batches):
    source, context = stream(batches), ticking()
    repeated = source.flat_map("key", i=pl.int_ranges(pl.col("n")))
    cases = {
        source.map(n=-pl.col("n")).filter(pl.col("n") > 0): lambda b: [
            (k, -n) for k, n in b if n < 0
        ],
        repeated: lambda b: [(k, i) for k, n in b for i in range(n)],
        source.count(): lambda b: [(len(b),)],
        source.reduce(n="sum"): lambda b: [(sum(n for _, n in b),)] if b else [],
        source.count_by_value("key"): lambda b: list(Counter(k for k, _ in b).items()),
        source.reduce_by_key("key", **TOTALS): totals,
        source.reduce_by_key("key", all=pl.col("n")): lambda b: list(grouped(b).items()),
        source.transform(lambda rows: rows.reverse()): lambda b: b[::-1],
    }
    found = {own: collect(context, own) for own in cases}
    context.run()
    for own, expected in cases.items():
        assert found[own] == list(map(expected, batches))


@given(BATCHES, BATCHES)
def test_two_streams_meet_batch_by_batch(lefts, rights):
    left, right = stream(lefts), stream(rights)
    pairs = list(itertools.zip_longest(lefts, rights, fillvalue=[]))
    assert by_ticks(left.union(right)) == [a + b for a, b in pairs]
    for how in ("inner", "left", "right", "full"):
        joined = left.join(right, "key", how).select("key", "n", "n_right")
        for found, (a, b) in zip(by_ticks(joined), pairs, strict=True):
            expected = [(k, n, m) for k, n in a for j, m in b if j == k]
            expected += [(k, n, None) for k, n in a if k not in dict(b) and how in ("left", "full")]
            expected += [
                (k, None, m) for k, m in b if k not in dict(a) and how in ("right", "full")
            ]
            assert Counter(found) == Counter(expected)


@given(BATCHES)
def test_sql_over_a_window_matches_sqlite(batches):
    query = """SELECT name, SUM(n) AS total FROM batch JOIN names ON batch.key = names.key
        GROUP BY name ORDER BY name"""
    names = {"key": ["a", "b", "c"], "name": ["x", "y", "x"]}
    for end, found in enumerate(
        by_ticks(stream(batches).window("2s", "1s").sql(query, names=names)), 1
    ):
        database = sqlite3.connect(":memory:")
        database.executescript("CREATE TABLE batch (key, n); CREATE TABLE names (key, name)")
        database.executemany("INSERT INTO names VALUES (?, ?)", zip(*names.values(), strict=True))
        database.executemany(
            "INSERT INTO batch VALUES (?, ?)", itertools.chain(*batches[max(end - 2, 0) : end])
        )
        assert found == database.execute(query).fetchall()
        database.close()


@given(BATCHES, st.integers(1, 4), st.integers(0, 4))
def test_windows_by_batch_time(batches, slide, extra):
    windows, context = stream(batches).window(f"{slide + extra}s", f"{slide}s"), ticking()
    rows, counts = collect(context, windows), collect(context, windows.count())
    by_panes = collect(context, windows.reduce_by_key("key", **TOTALS))
    context.run()
    ends = range(slide, len(batches) + slide, slide)
    assert rows == [
        list(itertools.chain(*batches[max(end - slide - extra, 0) : end])) for end in ends
    ]
    assert counts == [[(len(own),)] for own in rows]
    assert by_panes == list(map(totals, rows))


@given(
    st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9), st.integers(-20, 40)))),
    st.integers(1, 6),
    st.integers(0, 9),
    st.integers(0, 30),
)
def test_panes_by_event_time_equal_a_rescan(batches, slide, extra, lateness):
    tables = [pl.DataFrame(b, {"key": str, "n": int, "t": int}, orient="row") for b in batches]
    windows = from_batches(tables).window(
        slide + extra, slide, time="t", lateness=lateness, late=[]
    )
    found = [
        (b.start, b.end, sorted(b.rows.rows()))
        for b in windows.reduce_by_key("key", **TOTALS).batches()
    ]
    assert found == [(b.start, b.end, sorted(totals(b.rows.rows()))) for b in windows.batches()]


def test_panes_keep_no_rows_and_narrow_sums_do_not_overflow():
    table = pl.DataFrame({"key": "a", "t": 0, "n": pl.Series([2**31 - 1] * 100, dtype=pl.Int32)})
    (found,) = from_batches([table] * 200).window(10, time="t").reduce_by_key("key", n="sum")
    assert found.rows() == [("a", 20_000 * (2**31 - 1))]


def running_totals(batches, timeout, limit):
    """Give each batch's rows with totals, its expired keys, and all totals after it."""
    state, seen = {"d": 100}, {"d": 0}
    for now, batch in enumerate(batches):
        rows = []
        for key, n in batch:
            state[key], seen[key] = state.get(key, 0) + n, now
            rows.append((key, n, state[key]))
        state = {key: total for key, total in state.items() if total >= limit}
        expired = {key: state.pop(key) for key in list(state) if seen[key] < now - timeout}
        yield rows, expired, dict(state)


@given(BATCHES, st.integers(0, 5))
def test_every_form_of_state_agrees(batches, timeout):
    def add_all(rows, total):
        total = (total or 0) + sum(row["n"] for row in rows)
        return total if total >= -5 else None

    source, total = stream(batches), pl.col("total")
    options = {
        "initial": {"key": ["d"], "total": [100]},
        "timeout": f"{timeout}s" if timeout else 0,
    }
    frames = options | {"remove": total < -5}
    each_row = source.map_with_state(
        "key", {"total": total + pl.col("n").cum_sum()}, default={"total": 0}, **frames
    )
    sums = source.reduce_by_key("key", n="sum")
    forms = [
        source.update_state("key", {"total": ("sum", "n")}, **frames),
        sums.update_state(
            "key", {"total": total + pl.col("n").fill_null(0)}, default={"total": 0}, **frames
        ),
        source.update_state("key", add_all, **options),
        each_row.snapshots(),
    ]
    expected = list(running_totals(batches, timeout, -5))
    for form in forms:
        assert [dict(rows) for rows in by_ticks(form)] == [state for _, _, state in expected]
    for found, (rows, expired, _) in zip(by_ticks(each_row), expected, strict=True):
        assert found[: len(rows)] == [(*row, False) for row in rows]
        assert set(found[len(rows) :]) == {(key, None, last, True) for key, last in expired.items()}


@given(BATCHES, st.integers(0, 5))
def test_a_function_sees_each_row_and_each_timeout(batches, timeout):
    def add(key, row, state):
        if not state.timing_out:
            state.update(state.get(0) + row["n"])
        return {"key": key, "n": row and row["n"], "total": state.get()}

    mapped = stream(batches).map_with_state(
        "key", add, initial={"key": ["d"], "total": [100]}, timeout=timeout
    )
    expected = running_totals(batches, timeout, -1000)
    for found, snapshot, (rows, expired, state) in zip(
        by_ticks(mapped), by_ticks(mapped.snapshots()), expected, strict=True
    ):
        assert found[: len(rows)] == rows
        assert set(found[len(rows) :]) == {(key, None, last) for key, last in expired.items()}
        assert dict(snapshot) == state


def test_a_removed_state_is_gone_and_cannot_be_changed():
    def toggle(key, row, state):
        state.remove() if state.exists else state.update(1)
        return {"exists": state.exists}

    assert by_ticks(stream([[("a", 0)] * 3]).map_with_state("key", toggle)) == [
        [(True,), (False,), (True,)]
    ]
    for function in (
        lambda k, r, s: s.get(),
        lambda k, r, s: (s.remove(), s.update(1)),
        lambda k, r, s: 7,
    ):
        with pytest.raises(gx.ProgramError):
            list(stream([[("a", 0)]]).map_with_state("key", function))


def test_shared_steps_run_once_and_times_follow_the_clock():
    times, context = [], ticking("250ms")
    shared = stream([[("a", 1)], []]).transform(
        lambda rows, time: times.append(time) or rows, with_time=True
    )
    first, second = collect(context, shared.count()), collect(context, shared)
    shared.transform(lambda _: pytest.fail("no output needs this"))
    context.run()
    assert (first, second) == ([[(1,)], [(0,)]], [[("a", 1)], []])
    assert times == [dt.datetime.fromtimestamp(t, dt.UTC) for t in (0.25, 0.5)]


def test_metrics_count_late_rows_and_the_delay(tmp_path):
    clock = gx.streaming.SimulatedClock()
    context = gx.streaming.Context("1s", clock=clock, dead_letters=tmp_path)
    source = from_batches([{"t": [25]}, {"t": [3, 4, 26]}])
    context.for_each_batch(source, lambda _: clock.wait_until(clock.now() + 3, None))
    collect(context, source.window(10, time="t", late="reject"))
    context.run()
    assert context.metrics.select("rows", "delay", "late").rows() == [(1, 0, 0), (3, 2, 2)]
    assert pl.read_parquet(tmp_path / "*.parquet").row(0) == ("t 3", '{"t":3}', "late")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda s: s.window("1500ms"), "multiple of the 1 s"),
        (lambda s: s.window("1s", "2s"), "would be lost"),
        (lambda s: s.union(s.window("2s")), "one slide"),
        (lambda s: s.window(2, time="n").join(s, "key"), "after the join"),
        (lambda s: s.map(lambda row: row), "transform"),
        (lambda s: s.map(pl.col("nope")), "map failed on batch 0.*nope"),
        (lambda s: s.reduce_by_key("key", n="median"), "'sum'"),
        (lambda s: s.update_state("key", {"n": pl.col("n")}), "both a state and a column"),
        (lambda s: s.update_state("key", {"x": pl.col("n")}), "reduce_by_key before"),
        (lambda s: s.map_with_state("key", {"n": "sum"}), "only expressions"),
        (lambda s: s.snapshots(), "straight after"),
        (lambda s: s.sql("SELECT nope FROM batch"), "nope"),
        (lambda s: s.window(2, time="n", late="reject"), "dead_letters"),
        (lambda s: s.graph_windows(1, src="key", dst="key").count(), "transform first"),
        (lambda s: s.graph_windows(1, src="key", dst="key").window(2), "transform first"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(gx.GraphError, match=message):
        by_ticks(build(stream([[("a", 1), ("a", 2)]])))


def test_csv_parts_and_printing_keep_text_as_text(tmp_path, capsys):
    context, source = ticking(), from_batches([{"id": ["=1+1", "\x1b[2J"]}, {"id": []}])
    context.write(source, tmp_path, "csv")
    context.print(source)
    context.run()
    assert [part.read_text() for part in tmp_path.glob("part-*")] == ["id\n'=1+1\n\x1b[2J\n"]
    assert "id='\\x1b[2J'" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["*", "^n.*$"])
def test_a_total_never_reads_other_columns_by_a_pattern(name):
    source = from_batches([{"key": ["a"], "n": [1], name: [2]}])
    for key, totals in [("key", {"total": ("sum", name)}), (name, {"n": "sum"})]:
        with pytest.raises(gx.InputError, match="as a pattern"):
            source.reduce_by_key(key, **totals)
