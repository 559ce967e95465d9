"""`gx.query` as users meet it: results, parameters, procedures, plans, errors and limits."""

import datetime as dt
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import graphcore as gx
from graphcore.algorithms.dispatch import ALGORITHMS
from graphcore.cypher.budget import Budget

PEOPLE = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "name": ["Ann", "Bob", None],
        "born": [dt.date(1990, 5, 1), dt.date(2000, 1, 1), None],
        "tags": [["a"], [], None],
    }
)
TOWNS = {"id": ["oslo"], "name": [7]}
GRAPH = gx.Graph.from_typed_tables(
    {"Person": PEOPLE, "Town": TOWNS},
    {
        ("Person", "KNOWS", "Person"): {"src": [1, 2], "dst": [2, 3], "since": [2010, 2020]},
        ("Person", "LIVES_IN", "Town"): {"src": [1], "dst": ["oslo"]},
    },
)
DENSE = gx.Graph.from_edges(np.arange(90) % 30, (np.arange(90) + np.repeat([1, 7, 11], 30)) % 30)


def test_results_have_the_types_of_their_columns_even_when_empty():
    text = """MATCH (p:Person)-[r:KNOWS]->() WHERE p.id < $n
        RETURN p.name, p.born, p.tags, r.since + 1, count(*)"""
    types = [pl.String, pl.Date, pl.List(pl.String), pl.Int64, pl.Int64]
    for n in (0, 2, 9):
        assert gx.query(GRAPH, text, {"n": n}).dtypes == types


def test_nodes_and_relationships_are_structs():
    frame = gx.query(GRAPH, "MATCH (p:Person) OPTIONAL MATCH (p)-[r:KNOWS]->() RETURN p, r")
    assert (
        frame["p"].struct.unnest().equals(PEOPLE.select(pl.lit("Person").alias("label"), pl.all()))
    )
    assert frame["r"].to_list()[1:] == [{"src": 2, "dst": 3, "type": "KNOWS", "since": 2020}, None]


def test_mixed_values_stay_as_they_are():
    assert gx.query(GRAPH, "MATCH (n) RETURN n.name AS name")["name"].to_list() == [
        "Ann",
        "Bob",
        None,
        7,
    ]
    assert gx.query(GRAPH, "UNWIND [1, 0.5] AS x RETURN x").schema == {"x": pl.Float64}


@pytest.mark.parametrize(
    "ids",
    [["007", "7", "NA"], [-(2**63), 5, 2**63 - 1], np.array([1, 2**63, 2**64 - 1], np.uint64)],
)
def test_ids_survive(ids):
    graph, (first, second, third) = gx.Graph.from_edges(ids[:2], ids[1:]), list(ids)
    assert gx.query(graph, "MATCH ({id: $v})-->(b) RETURN b.id", {"v": second}).item() == third
    found = gx.query(graph, "MATCH (a) WHERE a.id IN $ids RETURN a.id ORDER BY a.id", {"ids": ids})
    assert found.to_series().to_list() == [first, second, third]


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pd.DataFrame,
        lambda own: pl.DataFrame(own).to_arrow(),
        lambda own: pl.DataFrame(own).to_dicts(),
    ],
)
def test_a_table_is_a_list_of_maps(make):
    rows = make({"who": [2, 9, 1], "n": [0.5, 1.5, 2.5]})
    found = gx.query(
        GRAPH,
        "UNWIND $rows AS row MATCH (p:Person {id: row.who}) RETURN p.name, row.n",
        {"rows": rows},
    )
    assert found.rows() == [("Bob", 0.5), ("Ann", 2.5)]


@pytest.mark.parametrize(
    "value",
    [
        dt.date(2020, 1, 2),
        dt.datetime(2020, 1, 2, 3, 4, 5, 6),
        dt.datetime(2020, 1, 2, tzinfo=dt.UTC),
        dt.timedelta(1, 2),
        dt.time(1, 2),
        b"\0",
        np.float32(0.5),
        "' OR 1=1",
    ],
)
def test_a_parameter_comes_back_as_it_went(value):
    assert gx.query(GRAPH, "RETURN $v, [$v] AS l", {"v": value}).row(0) == (value, [value])


def test_a_window_and_a_stored_graph(tmp_path):
    events = gx.streaming.from_batches([{"src": [1, 2, 1], "dst": [2, 3, 3], "time": [1, 2, 11]}])
    windows = [w.graph for w in events.graph_windows(length=10, time="time")]
    assert [gx.query(own, "MATCH ()-[r]->() RETURN sum(r.time)").item() for own in windows] == [
        3,
        11,
    ]
    gx.write(GRAPH, tmp_path / "g.gxg")
    text = "MATCH (a)-[r]-(b)<--(c) RETURN a.name, type(r), c.id ORDER BY id(r), id(a)"
    assert (
        gx.Session(gx.read(tmp_path / "g.gxg")).run(text).rows()
        == gx.Session(GRAPH).run(text).rows()
    )


def as_rows(result, width):
    if isinstance(result, gx.VertexValues | tuple):
        each = result if isinstance(result, tuple) else [result]
        return list(zip(each[0].ids, *(own.tolist() for own in each), strict=True))
    if isinstance(result, gx.Graph | pl.DataFrame):
        return [row[:width] for row in getattr(result, "edges", result).rows()]
    return [(result,)] if isinstance(result, float) else [(own,) for own in result.tolist()]


def test_every_algorithm_is_a_procedure():
    graph = gx.generators.planted_partition(3, 8).with_vertex_columns(part=pl.col("id") // 8)
    assert gx.query(graph, "CALL modularity('part')").item() == gx.modularity(graph, "part")
    assert (
        gx.query(graph, "CALL largest_component()").height
        == gx.largest_component(graph).num_vertices
    )
    graph = graph.to_directed().with_edge_columns(time=pl.int_range(pl.len()) % 7, weight=1)
    arguments = {
        **{name: [3] for name in ("bfs", "shortest_paths", "earliest_arrival")},
        **{name: [3] for name in ("random_walks", "temporal_cycles")},
        **{name: [[3, 4]] for name in ("landmark_distances", "personalized_pagerank")},
        "path_between": [3, 20],
        "similarity": [[1, 2], [3, 4]],
    }
    forward = graph.filter_edges(pl.col("src") < pl.col("dst")).ego([3, 20], 1)
    names = {name for name, own in ALGORITHMS.items() if ".algorithms." in own.__module__}
    for name in names - {"modularity", "largest_component"}:
        own = forward if name in ("topological_order", "bridges", "articulation_points") else graph
        given = arguments.get(name, [])
        found = gx.query(own, f"CALL {name}({str(given)[1:-1]})")
        found = found.with_columns(
            found[column].struct.field("id").alias(column)
            for column in {"node", "src", "dst"} & set(found.columns)
            if found.height
        )
        expected = getattr(gx, name)(own, *given)
        if name == "distance_matrix":
            expected = pl.DataFrame([(*at, d) for at, d in np.ndenumerate(expected)], orient="row")
        assert found.rows() == as_rows(expected, found.width), name
    text = "MATCH (a {id: 5}) CALL pagerank({damping: 0.9, seeds: [a]}) YIELD value RETURN value"
    assert (
        gx.query(graph, text)["value"].to_list()
        == gx.pagerank(graph, damping=0.9, seeds=[5]).tolist()
    )


def test_algorithms_take_the_ids_that_cypher_shows():
    session = gx.Session(gx.Graph.from_edges([1, 2], [2, 3]))
    session.run("CREATE ({id: 'x'})")
    text = "CALL bfs($v) YIELD node, value WHERE value = 0 RETURN node.id"
    assert [session.query(text, {"v": own}).item() for own in (1, "x")] == [1, "x"]
    with pytest.raises(gx.QueryError, match="0 nodes have the id 0"):
        session.query(text, {"v": 0})


def test_two_algorithms_join_on_their_nodes():
    graph = gx.generators.grid(300, 300)
    text = """CALL bfs(0) YIELD node, value CALL triangle_count() YIELD node AS other, value AS n
        WHERE other = node RETURN sum(value + n)"""
    assert gx.query(graph, text, time_limit=100).item() == gx.bfs(graph, 0).sum()


def test_a_procedure_may_give_a_dict_of_columns_or_fail():
    own = {
        "table": gx.Procedure(lambda: {"v": [1, 2]}, ["v"]),
        "bad": gx.Procedure(lambda: 1 / 0, "v"),
    }
    assert gx.query(GRAPH, "CALL table()", procedures=own).rows() == [(1,), (2,)]
    with pytest.raises(gx.ProgramError, match="ZeroDivisionError"):
        gx.query(GRAPH, "CALL bad()", procedures=own)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.datetime64(1, "ns"), "localdatetime('1970-01-01T00:00:00.000000001')"),
        (np.timedelta64(5, "ns"), "duration('PT0.000000005S')"),
        (np.array(3), "3"),
        (np.longdouble(1), "1.0"),
        (pd.NA, "None"),
        (pd.Categorical(["a", None]), "['a', None]"),
        (pd.DataFrame({"id": [1]}).to_records(index=False), "[{'id': 1}]"),
    ],
)
def test_other_libraries_values(value, text):
    assert repr(gx.Session().run("RETURN $v", {"v": value}).rows()[0][0]) == text


@pytest.mark.parametrize(
    "value",
    [
        np.array([1j]),
        np.timedelta64(1, "M"),
        "\ud800",
        pd.period_range("2020", periods=1),
        {1: 2},
        object(),
    ],
    ids=range(6),
)
def test_other_parameters_are_refused(value):
    with pytest.raises(gx.InputTypeError):
        gx.query(GRAPH, "RETURN $v", {"v": value})


def test_a_procedure_of_ones_own():
    def degrees(graph, direction: str = "out"):
        return graph.degrees(direction).to_frame()

    own = {"my.degrees": gx.Procedure(degrees, ["id", "degree"])}
    graph = gx.Graph.from_edges([1, 1], [2, 3])
    text = """UNWIND ['in', 'out'] AS way CALL my.degrees(way) YIELD id, degree WHERE degree > 0
        RETURN way, id"""
    assert gx.query(graph, text, procedures=own).rows() == [("in", 2), ("in", 3), ("out", 1)]


def test_explain_runs_nothing_and_profile_counts_rows():
    session, text = (
        gx.Session(GRAPH),
        "MATCH (a:Person {id: $who})-[:KNOWS]->(b) SET b.seen = true RETURN b.name",
    )
    assert session.query(f"EXPLAIN {text}")["step"].to_list() == [
        "Seek",
        "Expand",
        "Set",
        "Compute",
        "Return",
    ]
    assert "seen" not in session.graph().vertex_columns
    assert session.query(f"PROFILE {text}", {"who": 1})["rows"].to_list() == [1, 1, 1, 1, None]
    assert "seen" in session.graph().vertex_columns


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("MATCH (a)-->(b)-->(c) RETURN count(*)", "Scan, Expand and count, Expand and count"),
        (
            "MATCH (a)-->(b) MATCH (b)-->(c) MATCH (c)-->(a) RETURN count(*)",
            "Scan, Expand, Intersect and count",
        ),
        ("MATCH ({id: 0})-[*]->(b) RETURN DISTINCT b.id", "Seek, Reach"),
        ("MATCH ({id: 0})-[*2..]->(b) RETURN DISTINCT b.id", "Seek, Trails"),
        ("MATCH (a) MATCH (b) WHERE a.id % 7 = b.id / 2 RETURN a, b", "Scan, Join"),
        ("MATCH (a) WHERE a.id = 1 OR a.id = $b RETURN a", "Seek"),
        ("MATCH (a) RETURN a.id + 1 ORDER BY a.id LIMIT 3", "Scan, Top, Slice, Compute"),
    ],
)
def test_plans(text, steps):
    assert ", ".join(gx.query(DENSE, f"EXPLAIN {text}")["step"]).startswith(steps)


def test_a_greatest_length_bounds_the_search():
    text = "MATCH p = ({id: 0})-[*]->() WHERE length(p) < 3 RETURN count(*)"
    assert gx.query(DENSE, text, time_limit=100).item() == 12


def test_a_limit_stops_early():
    assert gx.query(DENSE, "MATCH p = ()-[*]->() RETURN p LIMIT 5", time_limit=100).height == 5


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("MATCH (n)\n  RETRUN n", (2, 3), "did you mean RETURN"),
        ("MATCH (n RETURN n", (1, 10), r"expected '\)'"),
        ("RETURN [1, (2", (1, 12), "never closed"),
        ("RETURN 'a", (1, 8), "never closed"),
        ("MATCH (person) RETURN persno", (1, 23), "did you mean person"),
        ("MATCH (a), (b) WITH a RETURN b", (1, 30), "list it in each WITH"),
        ("RETURN lower('A')", (1, 8), "did you mean toLower"),
        ("RETURN 1 == 1", (1, 11), "single ="),
        ("CALL pagernak()", (1, 1), "did you mean pagerank"),
        ("CALL pagerank({dampng: 0.5})", (1, 1), "did you mean damping"),
        ("MATCH (n) RETURN toUpper(n.name)", (1, 18), "needs a string, not an integer: 7"),
        ("MATCH (n:Person) RETURN 6 / (n.id - 2)", (1, 27), "division by zero"),
        ("MATCH (n:Person) RETURN n.id * 9223372036854775807", (1, 30), "64 bits"),
        ("RETURN $who", (1, 8), "has no value"),
        ("RETURN 'a' =~ '(?=a)'", (1, 12), "look-around"),
        ("RETURN date('01/02/2020')", (1, 8), "write one such as"),
        ("RETURN 1; RETURN 2", (1, 11), "one statement"),
        ("MATCH (n)", (1, 1), "ends with RETURN"),
        ("", (1, 1), "ends too soon"),
    ],
)
def test_errors_say_where_and_what_to_do(text, place, message):
    with pytest.raises(gx.QueryError, match=message) as caught:
        gx.query(GRAPH, text)
    assert (caught.value.line, caught.value.column) == place
    assert str(caught.value).endswith("\n  " + " " * (place[1] - 1) + "^")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MATCH (n:person) RETURN n", "no label person; did you mean Person"),
        ("MATCH ()-[:KNOW]->() RETURN 1", "no type KNOW; did you mean KNOWS"),
        ("MATCH (n) RETURN n.nmae", "no node property nmae; did you mean name"),
        ("MATCH (n:Person {id: '1'}) RETURN n", "ids are integers"),
        ("MATCH (n:Person) WHERE n.born > '1995-01-01' RETURN n", "a DATE and a STRING"),
    ],
)
def test_what_can_match_nothing_gets_a_warning(text, message):
    with pytest.warns(gx.QueryWarning, match=message) as caught:
        gx.query(GRAPH, text)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "text",
    [
        "RETURN " + "(" * 5000 + "1" + ")" * 5000,
        "RETURN 1" + " + 1" * 5000,
        "RETURN " + "NOT " * 5000 + "true",
        "WITH 1 AS a " + "WITH a + 1 AS a " * 3000 + "RETURN a",
        "MATCH ()" + "-->()" * 100 + " RETURN 1",
        "RETURN reduce(a = [], i IN range(1, 5000) | [a])",
    ],
    ids=len,
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(gx.QueryError) as caught:
        gx.query(GRAPH, text)
    assert caught.value.detail == "TooDeep"


def test_long_flat_queries_are_not():
    assert gx.query(GRAPH, "RETURN " + " OR ".join(f"{i} = 1999" for i in range(2000))).item()
    assert gx.query(GRAPH, "RETURN 1" + " + 1" * 130).item() == 131
    assert (
        gx.query(DENSE, "MATCH p = ({id: 0})" + "-->()" * 40 + " RETURN length(p) LIMIT 1").item()
        == 40
    )


def test_the_time_limit():
    with pytest.raises(gx.TimeLimitError, match=r"time_limit=0\.2"):
        gx.query(DENSE, "MATCH ()-[*]->() RETURN count(*)", time_limit=0.2)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("MATCH p = ()-[*]->() RETURN p", "300MB"),
        ("MATCH ()-[*]->(b) RETURN collect(b.id)", 3e8),
        ("RETURN reduce(s = 'a', i IN range(1, 99) | s + s)", "300MB"),
        ("RETURN reduce(s = [1], i IN range(1, 99) | s + s)", "300MB"),
        ("RETURN size(range(1, 1000000000000))", None),
    ],
)
def test_the_memory_limit(text, limit):
    with pytest.raises(gx.TooLargeError, match="memory_limit"):
        gx.query(DENSE, text, memory_limit=limit)


def test_ctrl_c_stops_a_query_and_leaves_the_session_whole():
    code = f"""
import graphcore as gx
session = gx.Session(gx.Graph.from_edges({DENSE.edges.rows()}))
session.query("MATCH ()-[*..2]->() RETURN count(*)")
try:
    print(flush=True)
    session.query("CREATE () WITH 1 AS one MATCH ()-[*]->() RETURN count(*)")
except KeyboardInterrupt:
    print(session.graph().num_vertices)
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "30\n"


def test_threads_can_share_a_graph_and_a_session():
    graph, session = DENSE, gx.Session()

    def work(i):
        session.run("MERGE (n:Count) SET n.n = coalesce(n.n, 0) + 1")
        return gx.query(graph, "MATCH ({id: $i})-[*2]->() RETURN count(*)", {"i": i % 30}).item()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(60))) == {9}
    assert session.query("MATCH (n) RETURN n.n").item() == 60


def test_algorithms_take_times_and_advise_in_cypher():
    days = pl.Series(["2027-01-01", "2027-01-05"]).str.to_date()
    g = gx.Graph.from_edges(["a", "b"], ["b", "a"], time=days, miles=[3, 4])
    assert gx.query(g, "CALL temporal_cycles(2, {within: duration('P4D')})").height == 2
    assert gx.query(g, "CALL temporal_cycles(2, {within: duration('P3D')})").height == 0
    text = "CALL distance_matrix({sources: ['b'], weight: 'miles'}) YIELD src, dst, distance"
    assert gx.query(g, text + " RETURN src.id, dst.id, distance").rows() == [
        ("b", "a", 4),
        ("b", "b", 0),
    ]
    with pytest.raises(gx.InputError, match=r"\{weight: 'miles'\}.*\{weight: null\}"):
        gx.query(g, "CALL closeness()")


@pytest.mark.parametrize("parameters", [PEOPLE, np.arange(3)], ids=["table", "array"])
def test_parameters_must_be_a_dict(parameters):
    with pytest.raises(gx.InputTypeError, match="must be a dict"):
        gx.query(GRAPH, "UNWIND $rows AS row RETURN row", parameters)
    with pytest.raises(gx.InputTypeError, match="must be a dict"):
        gx.Session().query("UNWIND $rows AS row RETURN row", parameters)


def test_the_units_of_a_memory_limit():
    sizes = [Budget(memory_limit=text).bytes for text in ("12", "1.5 kb", "4GB", "4GiB")]
    assert sizes == [12, 1500, 4 * 10**9, 4 << 30]
    with pytest.raises(gx.InputError, match="memory_limit"):
        gx.query(GRAPH, "RETURN 1", memory_limit="0GB")


def test_mixed_lists_nest_as_deep_as_others():
    value = 0
    for _ in range(64):
        value = [1, value]
    assert gx.Session().run("RETURN $value", {"value": value}).rows() == [(value,)]
    with pytest.raises(gx.QueryError, match="at most 64 deep"):
        gx.Session().run("RETURN [$value]", {"value": value})
