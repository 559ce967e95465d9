"""Random patterns against a matcher that tries everything."""

import itertools
import math
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import graphcore as gx
from tests.cypher.matcher import LENGTHS, Clause, clauses, hops, matches, models, trails

pytestmark = [
    pytest.mark.filterwarnings("ignore::graphcore.QueryWarning"),
    pytest.mark.usefixtures("any_chunk_size"),
]
MOST_ROWS = 1500


def rows_of(model, text):
    rows = gx.Session(model.graph()).run(text).rows()
    return Counter(
        tuple(tuple(own) if isinstance(own, list) else own for own in row) for row in rows
    )


def bounded(rows):
    rows = list(itertools.islice(rows, MOST_ROWS))
    assume(len(rows) < MOST_ROWS)
    return rows


def check_every_ending(model, text, rows, parts, data):
    """Ask for rows, counts and distinct values, which lead to different plans."""
    values = {name: f"{name}.id" for clause in parts for name in clause.nodes}
    for hop in (hop for clause in parts for hop in clause.hops):
        values[hop.name] = f"[r IN {hop.name} | r.id]" if hop.lengths else f"{hop.name}.id"
    assert rows_of(model, f"{text} RETURN {', '.join(values.values())}") == Counter(
        tuple(row.get(name) for name in values) for row in rows
    )
    assert rows_of(model, f"{text} RETURN count(*)") == {(len(rows),): 1}
    key, other = (data.draw(st.sampled_from(sorted(values))) for _ in range(2))
    assert rows_of(model, f"{text} RETURN DISTINCT {values[key]}") == Counter(
        {(row.get(key),) for row in rows}
    )
    groups = {}
    for row in rows:
        groups.setdefault(row.get(key), []).extend(
            [row[other]] if row.get(other) is not None else []
        )
    for aggregate, size in (
        (f"count({other})", len),
        (f"count(DISTINCT {other})", lambda own: len(set(own))),
    ):
        found = rows_of(model, f"{text} RETURN {values[key]}, {aggregate}")
        assert found == Counter((name, size(own)) for name, own in groups.items())


@given(models(), clauses("r", most_hops=4), st.data())
def test_one_match(model, clause, data):
    check_every_ending(model, str(clause), bounded(matches(model, clause, {})), [clause], data)


@given(
    models(),
    clauses("r", 2),
    clauses("s", 2),
    st.sampled_from(["", "WITH * SKIP 0", "OPTIONAL"]),
    st.data(),
)
def test_two_matches(model, first, second, between, data):
    def extended(row):
        return bounded(matches(model, second, row)) or [row] * (between == "OPTIONAL")

    rows = bounded(own for row in bounded(matches(model, first, {})) for own in extended(row))
    check_every_ending(model, f"{first} {between} {second}", rows, [first, second], data)


@given(models(), clauses("r", 1), clauses("s", 2))
def test_subqueries(model, first, second):
    rows = bounded(matches(model, first, {}))
    counts = [(row[first.nodes[0]], len(bounded(matches(model, second, row)))) for row in rows]
    start, key = str(first), f"{first.nodes[0]}.id"
    assert rows_of(model, f"{start} RETURN {key}, COUNT {{ {second} }}") == Counter(counts)
    grouped = f"COUNT {{ {second} WITH count(*) AS n WHERE n > 1 AND {key} >= 0 RETURN n }}"
    assert rows_of(model, f"{start} RETURN {key}, {grouped}") == Counter(
        (v, int(n > 1)) for v, n in counts
    )
    assert rows_of(
        model, f"{start} WITH * WHERE NOT EXISTS {{ {second} }} RETURN {key}"
    ) == Counter((v,) for v, n in counts if not n)


@given(models(), hops("r", st.sampled_from("ab"), st.none()))
def test_a_relationship_that_the_row_brings(model, hop):
    found = rows_of(
        model, f"MATCH ()-[r]-() WITH DISTINCT r MATCH {hop} RETURN {hop.source}.id, r.id"
    )
    assert found == Counter(
        (row[hop.source], row["r"]) for row in matches(model, Clause([hop], []), {})
    )


@given(
    models(7, 9),
    hops("r", st.sampled_from("ab"), st.sampled_from([(0, 2), (1, 2), (1, 3), *LENGTHS])),
    st.booleans(),
)
def test_distinct_ends(model, hop, binds_ends):
    rows, start = (
        bounded(matches(model, Clause([hop], []), {})),
        "MATCH (a), (b) WITH * SKIP 0" * binds_ends,
    )
    ends = {(row[hop.source], row[hop.target]) for row in rows}
    assert rows_of(
        model, f"{start} MATCH {hop} RETURN DISTINCT {hop.source}.id AS u, {hop.target}.id"
    ) == Counter(ends)
    found = rows_of(model, f"MATCH {hop} WHERE {hop.source}.id < 2 RETURN DISTINCT {hop.target}.id")
    assert found == Counter({(v,) for u, v in ends if u < 2})


TESTS_OF_PATHS = {
    "true": lambda model, nodes, trail: True,
    "length(p) > 1": lambda model, nodes, trail: len(trail) > 1,
    "length(p) < 3": lambda model, nodes, trail: len(trail) < 3,
    "none(n IN nodes(p) WHERE n.id = 1)": lambda model, nodes, trail: 1 not in nodes,
    "all(e IN r WHERE e.w > 0)": lambda model, nodes, trail: all(model.edges[e][3] for e in trail),
    "any(e IN r WHERE e:S)": lambda model, nodes, trail: any(
        model.edges[e][2] == "S" for e in trail
    ),
}


@given(
    models(6, 8),
    hops("r", st.just("a"), st.sampled_from(LENGTHS)),
    st.sampled_from(list(TESTS_OF_PATHS)),
)
def test_shortest_paths(model, hop, where):
    hop, by_ends = hop._replace(target="b"), {}
    for start in range(len(model.nodes)):
        for end, trail in bounded(trails(model, hop, start, ())):
            nodes = [start]
            for src, dst, *_ in (model.edges[e] for e in trail):
                nodes.append(src + dst - nodes[-1])
            if (start != end or not hop.lengths[0]) and TESTS_OF_PATHS[where](model, nodes, trail):
                by_ends.setdefault((start, end), []).append((tuple(nodes), trail))
    shortest = [
        path
        for own in by_ends.values()
        for path in own
        if len(path[1]) == min(len(t) for _, t in own)
    ]
    rest = f"({hop}) WHERE {where} RETURN [n IN nodes(p) | n.id], [e IN r | e.id]"
    assert rows_of(model, f"MATCH p = allShortestPaths{rest}") == Counter(shortest)
    single = list(rows_of(model, f"MATCH p = shortestPath{rest}").elements())
    assert set(single) <= set(shortest)
    assert sorted((nodes[0], nodes[-1]) for nodes, _ in single) == sorted(by_ends)


def test_a_second_trail_never_explores_the_first():
    session = gx.Session(gx.Graph.from_edges([1] * 4, [1] * 4))
    plan = session.query("PROFILE MATCH (a)-[r*0..]->(b), (a)-[s*0..]->(b) RETURN count(*)")
    pairs = sum(math.perm(4, size) * (size + 1) for size in range(5))
    assert plan["rows"].max() == pairs


def test_the_trails_of_a_cycle_and_a_loop():
    cycle, loop = gx.Graph.from_edges([0, 1, 2], [1, 2, 0]), gx.Graph.from_edges([0], [0])
    assert gx.query(cycle, "MATCH p = ()-[*]->() RETURN count(p)").item() == 9
    assert gx.query(loop, "MATCH (a)--(b) RETURN a.id").height == 1
