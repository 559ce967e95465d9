"""Cypher against Ladybug, and against the same questions in DuckDB's SQL."""

import functools
import os
import re
from pathlib import Path

import duckdb
import ladybug
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import graphcore as gx
from bench import social
from bench.ledger import Target
from bench.timing import least_time, timed

# A quick query is repeated so often, within the usual budget of time.
ROUNDS = 30
RATIO = "Ratio of times"
TYPES = {pl.Int64: "INT64", pl.String: "STRING"}


def in_graphcore(network):
    graph = gx.Graph.from_typed_tables(network.vertices, network.edges)
    return lambda question, given: gx.query(graph, question.cypher, given)


def in_ladybug(network):
    connection = ladybug.Connection(ladybug.Database(":memory:", max_num_threads=gx.get_threads()))

    def declared(frame):
        return "".join(f", {name} {TYPES[dtype]}" for name, dtype in frame.schema.items())

    for label, frame in network.vertices.items():
        connection.execute(f"CREATE NODE TABLE {label}({declared(frame)[2:]}, PRIMARY KEY (id))")
        connection.execute(f"COPY {label} FROM $rows", {"rows": frame})
    for (src, kind, dst), frame in network.edges.items():
        connection.execute(
            f"CREATE REL TABLE {kind}(FROM {src} TO {dst}{declared(frame.drop('src', 'dst'))})"
        )
        connection.execute(f"COPY {kind} FROM $rows", {"rows": frame})

    def ask(question, given):
        text = question.walks or question.cypher
        return connection.execute(text, used(text, given)).get_as_pl()

    return ask


def in_duckdb(network):
    connection = duckdb.connect(config={"threads": gx.get_threads()})
    for name, frame in (
        network.vertices | {key[1]: own for key, own in network.edges.items()}
    ).items():
        connection.from_arrow(frame.to_arrow()).create(name)
        if name in network.vertices:
            connection.execute(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
    return lambda question, given: pl.DataFrame(
        connection.execute(question.sql, used(question.sql, given)).to_arrow_table()
    )


def used(text, parameters):
    return {name: parameters[name] for name in re.findall(r"\$(\w+)", text)}


@pytest.fixture(scope="module", params=["social", "snb"])
def network(request):
    size, seed = (request.config.getoption(name) for name in ("--size", "--seed"))
    if request.param == "social":
        return social.generated(size, seed)
    if "GRAPHCORE_TEST_DATA" not in os.environ:
        pytest.skip("GRAPHCORE_TEST_DATA is not set")
    return social.snb(Path(os.environ["GRAPHCORE_TEST_DATA"]) / "snb" / "interactive-test", seed)


@pytest.fixture(scope="module")
def engines(network):
    return [load(network) for load in (in_graphcore, in_ladybug, in_duckdb)]


def test_from_tables_to_a_first_answer(ledger, network):
    question = social.QUESTIONS["three hops from one"]
    in_graphcore(network)(question, network.parameters)
    ours = least_time(lambda: in_graphcore(network)(question, network.parameters))
    theirs = least_time(lambda: in_ladybug(network))
    ledger.put(
        RATIO, "Ladybug's load / tables to a first answer", network.name, theirs / ours, Target(5)
    )


def comparable(frame):
    frame = frame.rename({name: str(i) for i, name in enumerate(frame.columns)})
    return frame.sort(frame.columns)


@pytest.mark.parametrize("name", social.QUESTIONS)
def test_a_query(ledger, network, engines, name):
    calls = [lambda ask=ask: ask(social.QUESTIONS[name], network.parameters) for ask in engines]
    firsts = []
    answers = [comparable(timed(call, firsts)) for call in calls]
    for answer in answers[1:]:
        assert_frame_equal(answer, answers[0], check_dtypes=False)
    ours, *peers = (
        first if first > 10 else least_time(call, ROUNDS)
        for call, first in zip(calls, firsts, strict=True)
    )
    for peer, seconds, least in zip(("Ladybug", "DuckDB"), peers, (3, 2), strict=True):
        ledger.put(RATIO, f"{peer} / ours, mean", network.name, seconds / ours, Target(least))
    enter = functools.partial(ledger.put, f"On {network.name}", name)
    for engine, seconds in zip(("Ours", "Ladybug", "DuckDB"), (ours, *peers), strict=True):
        enter(f"{engine} (ms)", 1e3 * seconds)
    enter("Better peer / ours", min(peers) / ours, Target(0.67))
