"""Graph DDL by itself, and schemas that print as it."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.catalog import read_ddl


def shown(properties):
    return {key: str(own) for key, own in properties.items()}


def test_the_talks_graph_type():
    schema = read_ddl(
        "CREATE GRAPH TYPE social_network ( Person ( firstName STRING, lastName String, "
        "birthday DATE? ), Place ( name STRING ), City EXTENDS Place ( districtCount INTEGER ), "
        "Country EXTENDS Place ( language STRING ), KNOWS ( creationDate DATE ), IS_LOCATED_IN, "
        "(Person), (City), (Country), (Person)-[KNOWS]->(Person), "
        "(Person)-[IS_LOCATED_IN]->(City), (City)-[IS_LOCATED_IN]->(Country) )"
    ).types["social_network"]
    assert shown(schema.nodes["City", "Place"]) == {"name": "STRING", "districtCount": "INTEGER"}
    assert shown(schema.nodes["Person",])["birthday"] == "DATE?"
    assert list(schema.relationships)[2] == (
        ("City", "Place"),
        "IS_LOCATED_IN",
        ("Country", "Place"),
    )
    assert read_ddl(str(schema)).types["graph"] == schema


def test_inheritance_and_shadowing():
    script = read_ddl(
        """create element type A (x INTEGER) -- the outermost
        CREATE GRAPH TYPE t (A (x FLOAT), B <: A (), C EXTENDS A (), D EXTENDS B, C
        (key LIST(MAP(k DATE))?), (D));
        CREATE GRAPH g OF t (A (x STRING)) CREATE GRAPH 2018 ((A))"""
    )
    assert shown(script.types["t"].nodes[*"ABCD"]) == {"x": "FLOAT", "key": "LIST(MAP(k DATE))?"}
    assert shown(script.graphs["g"].schema.nodes[*"ABCD"])["x"] == "STRING"
    assert shown(script.graphs["2018"].schema.nodes["A",]) == {"x": "INTEGER"}


END = "NODES (A) FROM a n JOIN ON"


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ("A, A", "A is declared twice"),
        ("A (x STRING, x STRING)", "x is declared twice"),
        ("A (), B EXTENDS A (), (B), (A, B)", "declared twice"),
        ("Person, (Persn)", "did you mean Person"),
        ("A EXTENDS B (), B EXTENDS A ()", "cannot extend itself"),
        ("A (x STRING), B EXTENDS A (x STRING?)", r"both STRING and STRING\?"),
        ("A (), B EXTENDS A, C (x STRING)", r"end the one before with \(\)"),
        ("A (x STRING?) KEY k (x)", "not optional"),
        ("A (x STRNG)", "did you mean STRING"),
        ("A (x STRING y STRING)", "unexpected 'y'"),
        ("A, Q, R EXTENDS Q (), (A)-[R]->(A)", "has one type"),
        ("A, (A) FROM a FROM a", "already mapped"),
        ("A (x STRING), (A) FROM a (c AS y)", "no property y"),
        (
            f"A, R, (A)-[R]->(A) FROM r e START {END} n.k = e.s END {END} n.k = e.t",
            "no mapping makes",
        ),
        (
            f"A, R, (A) FROM a, (A)-[R]->(A) FROM r e START {END} n.k = e.s END {END} n.j = e.t",
            "same columns",
        ),
        (
            f"A, R, (A) FROM a, (A)-[R]->(A) FROM r e START {END} n.k = x.s END {END} n.k = e.t",
            "must equate",
        ),
        ("A (x " + "LIST(" * 99, "nest at most"),
        ("A (", "expected"),
    ],
)
def test_faults_have_a_place(inside, message):
    with pytest.raises(gx.QueryError, match=message) as caught:
        read_ddl(f"\nCREATE GRAPH g ({inside}") if inside.endswith("(") else read_ddl(
            f"\nCREATE GRAPH g ({inside})"
        )
    assert caught.value.line == 2


COLUMNS = st.dictionaries(
    st.sampled_from(["x", "type", "a b`"]),
    st.sampled_from([[1, 2], [1, None], ["a", "b"], [[0.5], []], [{"k": 1}, {"k": 2}]]),
)


@given(st.dictionaries(st.sampled_from(["A", "B", "A:B", "B:From"]), COLUMNS, min_size=1), COLUMNS)
def test_a_schema_prints_as_ddl_that_allows_its_graph(tables, columns):
    first = next(iter(tables))
    graph = gx.Graph.from_typed_tables(
        {key: pl.DataFrame({"id": [1, 2], **own}) for key, own in tables.items()},
        {(first, "R", key): {"src": [1, 1], "dst": [1, 2], **columns} for key in tables},
    )
    schema, parsed = graph.schema, read_ddl(str(graph.schema)).types["graph"]
    assert parsed.relationships == schema.relationships
    assert parsed.nodes.keys() == schema.nodes.keys()
    for labels, allowed in parsed.nodes.items():
        own = schema.nodes[labels]
        assert all(allowed[key].name in (own[key].name, "ANY") for key in own)
        assert all(
            kind.is_optional or (key in own and not own[key].is_optional)
            for key, kind in allowed.items()
        )
