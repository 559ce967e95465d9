"""The two forms of every function against each other, and aggregates against Python's."""

import datetime as dt
import math
import statistics
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.cypher import budget
from graphcore.cypher.functions.table import FUNCTIONS, apply_by_row
from graphcore.cypher.values import kinds
from graphcore.cypher.values.columns import from_array, pack, repeated
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.natives import from_python

SESSION = gx.Session()
PATHS = [
    path
    for (path,) in SESSION.run(
        "CREATE (:A {year: 1})-[:R {year: 'x'}]->(:A:B {a: [1]})<-[:S]-() WITH 1 AS one "
        "MATCH p = ()-[*0..2]-() RETURN p"
    ).rows()
]
INTEGERS = st.integers(-4, 4)
EXTREMES = st.sampled_from([2**63 - 1, -(2**63), 2**53 + 1, 2**32, 0, 1, -1])
FLOATS = st.sampled_from([0.0, -0.0, 0.5, -2.5, 1.0, 1e300, 2.0**53, 2.0**63, math.nan, math.inf])
TEXTS = st.sampled_from(
    [
        "",
        "a",
        "ab",
        " Ab\x1f",
        "a,b,",
        "ß",
        "ΑΣ",
        "a.*",
        "12",
        "+7",
        "1e3",
        ".5",
        "Inf",
        "true",
        "2020-02-29",
        "2021-02-29",
    ]
)
KEYS = st.sampled_from(
    [
        "year",
        "week",
        "weekYear",
        "dayOfWeek",
        "hour",
        "millisecond",
        "nanosecond",
        "epochMillis",
        "month",
        "a",
    ]
)
MOMENTS = st.datetimes(dt.datetime(1950, 1, 1), dt.datetime(2030, 1, 1))
INSTANTS = [
    st.dates(),
    st.times(),
    MOMENTS,
    *(
        MOMENTS.map(lambda t, z=z: t.replace(tzinfo=dt.UTC).astimezone(z))
        for z in (dt.UTC, ZoneInfo("Europe/Oslo"))
    ),
]
NODES = st.sampled_from([node for path in PATHS for node in path.nodes])
BY_KIND = {
    kinds.BOOLEAN: [st.booleans()],
    kinds.INTEGER: [INTEGERS, INTEGERS, EXTREMES],
    kinds.FLOAT: [FLOATS],
    kinds.STRING: [TEXTS, KEYS],
    kinds.LIST: [st.lists(own | st.none(), max_size=3) for own in (INTEGERS, FLOATS, TEXTS, NODES)],
    kinds.MAP: [st.fixed_dictionaries({"year": INTEGERS})],
    kinds.NODE: [NODES],
    kinds.RELATIONSHIP: [st.sampled_from([own for path in PATHS for own in path.relationships])],
    kinds.PATH: [st.sampled_from(PATHS)],
    kinds.INSTANT: [own.map(from_python) for own in INSTANTS],
    kinds.DURATION: [
        st.builds(
            Duration, st.sampled_from([0, 0, 1]), INTEGERS, st.sampled_from([0, 1, 10**9, 10**14])
        )
    ],
}


def same(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return a == pytest.approx(b, rel=1e-12, nan_ok=True)
    return type(a) is type(b) and a == b


@pytest.mark.parametrize("name", [name for name, own in FUNCTIONS.items() if own.vector])
@given(data=st.data())
def test_both_forms_agree(name, data):
    function, size, columns = FUNCTIONS[name], data.draw(st.integers(0, 4)), []
    count = len(function.takes) - data.draw(st.integers(0, function.optional))
    values = None
    for wanted in function.takes[:count]:
        choices = [
            own for kind, strategies in BY_KIND.items() if kind & wanted for own in strategies
        ]
        # Most operators have something to do only if their arguments are alike.
        if values not in choices or data.draw(st.booleans()):
            values = data.draw(st.sampled_from(choices))
        if data.draw(st.booleans()) and columns:
            columns.append(repeated(data.draw(values), size))
        else:
            drawn = data.draw(st.lists(values | values | st.none(), min_size=size, max_size=size))
            column = pack([data.draw(values), *drawn]).take(np.arange(1, size + 1))
            is_plain = {type(own) for own in drawn} == {bool}
            columns.append(from_array(np.array(drawn)) if is_plain else column)
    try:
        # Some drawn ranges have billions of items, which only a budget refuses.
        with budget.within(budget.Budget(memory_limit="300MB")):
            whole = function.vector(*columns)
    except (gx.QueryError, gx.TooLargeError):
        return
    if whole is not None:
        wanted = apply_by_row(function, columns, size).values()
        assert same(whole.values(), wanted), (
            [own.values() for own in columns],
            whole.values(),
            wanted,
        )


NUMBERS = st.lists(INTEGERS | st.sampled_from([0.5, -2.0, 0.0]) | st.none(), min_size=2, max_size=6)


@given(
    NUMBERS,
    st.sampled_from(
        [
            "x",
            "x / 2",
            "x / 2.0",
            "x > 0",
            "sqrt(x * x)",
            "toString(x)",
            "sum(x)",
            "avg(x)",
            "max(x)",
            "count(DISTINCT x)",
            "[x, 1], count(*)",
            "{k: x}, count(*)",
        ]
    ),
)
def test_integers_among_floats_stay_integers(numbers, column):
    rows = [[own if type(own) is kind else None for kind in (int, float)] for own in numbers]
    given = {"rows": [dict(zip("ab", row, strict=True)) for row in rows], "numbers": numbers}
    blended = SESSION.run(
        f"UNWIND $rows AS row WITH coalesce(row.a, row.b) AS x RETURN {column}", given
    )
    general = SESSION.run(f"UNWIND $numbers AS x RETURN {column}", given)
    assert repr(blended.rows()) == repr(general.rows())


def test_the_general_path_computes_repeated_rows_once():
    text = "UNWIND range(0, 999) AS i RETURN date('2000-01-01') + duration({days: i % 7})"
    assert SESSION.query(text).to_series().to_list() == [
        dt.date(2000, 1, 1 + i % 7) for i in range(1000)
    ]


def median_low(values):
    return sorted(values)[(len(values) - 1) // 2]


AGGREGATES = {
    "count(v)": (len, 0),
    "count(DISTINCT v)": (lambda own: len(set(own)), 0),
    "sum(v)": (sum, 0),
    "sum(DISTINCT v)": (lambda own: sum(set(own)), 0),
    "avg(v)": (statistics.fmean, None),
    "min(v)": (min, None),
    "max(v)": (max, None),
    "collect(v)": (list, []),
    "collect(DISTINCT v)": (lambda own: list(dict.fromkeys(own)), []),
    "stDevP(v)": (statistics.pstdev, 0),
    "stDev(v)": (lambda own: statistics.stdev(own) if len(own) > 1 else 0, 0),
    "percentileCont(v, 0.5)": (statistics.median, None),
    "percentileDisc(v, 0.5)": (median_low, None),
}
KEY_COLUMNS = st.sampled_from(
    [INTEGERS, TEXTS, INTEGERS | TEXTS, st.sampled_from([0.0, -0.0, 1.0, 1, 2.5])]
)
NUMBER_COLUMNS = st.sampled_from([INTEGERS, INTEGERS.map(lambda n: n / 2), INTEGERS | st.just(0.5)])


@pytest.mark.usefixtures("any_chunk_size")
@given(KEY_COLUMNS, NUMBER_COLUMNS, st.data())
def test_aggregates(keys, numbers, data):
    rows = data.draw(
        st.lists(st.tuples(keys | st.none(), numbers | st.none(), st.integers(1, 3)), max_size=40)
    )
    groups = {}
    for key, value, times in rows:
        groups.setdefault(key, []).extend([] if value is None else [value] * times)
    # Vertex n has n loops, so that rows come with weights.
    session = gx.Session(gx.Graph.from_edges([1, 2, 2, 3, 3, 3], [1, 2, 2, 3, 3, 3]))
    start = (
        "UNWIND $rows AS row WITH row[0] AS k, row[1] AS v, row[2] AS n MATCH ({id: n})-->() RETURN"
    )
    found = session.run(f"{start} k, {', '.join(AGGREGATES)}", {"rows": rows}).rows()
    assert [row[0] for row in found] == list(groups)
    whole = session.run(f"{start} {', '.join(AGGREGATES)}", {"rows": rows}).rows()
    everything = [value for _, value, times in rows for _ in range(times) if value is not None]
    for row, values in zip(
        [*(own[1:] for own in found), *whole], [*groups.values(), everything], strict=True
    ):
        for value, (compute, empty) in zip(row, AGGREGATES.values(), strict=True):
            assert value == pytest.approx(compute(values) if values else empty)


@pytest.mark.usefixtures("any_chunk_size")
@given(
    st.sampled_from([INTEGERS, TEXTS, st.booleans(), st.dates()]),
    st.booleans(),
    st.integers(0, 4),
    st.integers(0, 9),
    st.data(),
)
def test_sorting_is_stable_with_nulls_greatest(values, descending, skip, limit, data):
    rows = list(enumerate(data.draw(st.lists(values | st.none(), max_size=30))))
    wanted = [
        i for i, _ in sorted(rows, key=lambda row: (row[1] is None, row[1]), reverse=descending)
    ]
    text = f"UNWIND $rows AS row RETURN row[0] AS i ORDER BY row[1] {'DESC' * descending}"
    assert SESSION.query(text, {"rows": rows})["i"].to_list() == wanted
    assert (
        SESSION.query(f"{text} SKIP {skip} LIMIT {limit}", {"rows": rows})["i"].to_list()
        == wanted[skip:][:limit]
    )
    distinct = SESSION.run(
        f"UNWIND $rows AS row RETURN DISTINCT row[1] SKIP {skip} LIMIT {limit}", {"rows": rows}
    )
    assert len(distinct.rows()) == len(list({own for _, own in rows})[skip:][:limit])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("reduce(total = 0, x IN range(1, 4) | total + x)", 10),
        (
            "[xs IN [[1, 2], [], null, [3]] | reduce(s = '', x IN xs | s + x)]",
            ["12", "", None, "3"],
        ),
        ("[x IN [0, 2] | CASE WHEN x = 0 THEN null ELSE 4 / x END]", [None, 2]),
        ("[x IN [0, 2] WHERE x <> 0 AND 4 / x > 1]", [2]),
        ("[m IN [{a: 1, b: 2}, null] | m {.a, c: 3}]", [{"a": 1, "c": 3}, None]),
        ("[m IN [{a: 1}] | m {.*, m}]", [{"a": 1, "m": {"a": 1}}]),
        (
            "[round(2.5), round(-2.5), round(0.49999999999999994), round(1.25, 1)]",
            [3.0, -2.0, 0.0, 1.3],
        ),
        ("[-7 / 2, -7 % 2, 7.0 % -2]", [-3, -1, 1.0]),
        (r"['ab1' =~ '[a-z]+\d', 'ab1' =~ 'a', 'AB' =~ '(?i)ab']", [True, False, True]),
        ("'\\uD83D\\uDE00' + \u2018a\u2019", "😀a"),
        ("[count IN [1] | count]", [1]),
        (
            "toString(datetime('2021-03-27T12:00[Europe/Oslo]') + duration('P1D'))",
            "2021-03-28T12:00+02:00[Europe/Oslo]",
        ),
        ("toString(date('2020-01-31') + duration({months: 1}))", "2020-02-29"),
    ],
)
def test_expressions(text, value):
    assert same(SESSION.run(f"RETURN {text}").rows()[0][0], value)


@pytest.mark.usefixtures("any_chunk_size")
def test_durations_add_up_although_a_chunk_has_none_for_a_group():
    hour = dt.timedelta(hours=1)
    trips = gx.Graph.from_tables({"src": [1, 2], "dst": [2, 3], "took": [hour, hour]})
    text = "MATCH (a) OPTIONAL MATCH (a)-[r]->() RETURN sum(r.took)"
    assert gx.query(trips, text).item() == 2 * hour
    rows = [["a", hour], ["b", None], ["c", None], ["b", hour]]
    text = "UNWIND $rows AS row RETURN row[0], sum(row[1])"
    assert SESSION.query(text, {"rows": rows}).rows() == [("a", hour), ("b", hour), ("c", 0)]
