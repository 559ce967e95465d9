"""Graphs with awkward ids and columns, and comparing what comes back."""

import datetime as dt
import math
from collections import Counter

import polars as pl
from hypothesis import strategies as st

import graphcore as gx

AWKWARD = ["=1+1", "'=A1", "@ann", "-5x", "-1+2", "#tag", "%x", " a", "a b", "007", "NA", "a,b;c|d"]
AWKWARD += ['say "hi"', "<b>&amp;", "a\nb", "a\tb", "a\\", "åß😀", "[x]", "*Arcs", "it's", "c x"]
TEXT = st.sampled_from(AWKWARD) | st.text("abc", min_size=1, max_size=3)
VALUES = {
    "weight": (st.sampled_from([0.0, 1.0, -2.5, 1e-7, 1 / 3, 1e22]), pl.Float64),
    "count": (st.none() | st.integers(-(2**62), 2**62), pl.Int64),
    "note": (st.none() | TEXT, pl.String),
    "flag": (st.none() | st.booleans(), pl.Boolean),
    "label": (st.none() | TEXT, pl.String),
    "day": (st.dates(dt.date(1950, 1, 1), dt.date(2100, 1, 1)), pl.Date),
    '=a <"b">': (st.integers(0, 9), pl.Int64),
    "tags": (st.lists(TEXT, min_size=1, max_size=2), pl.List(pl.String)),
}


@st.composite
def columns(draw, height):
    names = draw(st.lists(st.sampled_from(list(VALUES)), unique=True, max_size=3))
    rows = {n: [draw(VALUES[n][0]) for _ in range(height)] for n in names}
    return {n: pl.Series(rows[n], dtype=VALUES[n][1]) for n in names}


@st.composite
def graphs(draw):
    counted = st.builds(lambda a, n: list(range(a, a + n)), st.integers(0, 2), st.integers(0, 5))
    sparse = st.lists(st.integers(-(2**63), 2**63 - 1), unique=True, max_size=5)
    ids = draw(counted | sparse | st.lists(TEXT, unique=True, max_size=5))
    dtype = pl.String if ids and isinstance(ids[0], str) else pl.Int64
    pairs = draw(st.lists(st.tuples(*[st.sampled_from(ids)] * 2), max_size=6)) if ids else []
    edges = pl.DataFrame(pairs, {"src": dtype, "dst": dtype}, orient="row")
    vertices = pl.DataFrame({"id": pl.Series(ids, dtype=dtype)})
    return gx.Graph.from_tables(
        edges.with_columns(**draw(columns(len(pairs)))),
        vertices.with_columns(**draw(columns(len(ids)))),
        directed=draw(st.booleans()),
    )


def _plain(value):
    """Formats without truth values or dates keep them as numbers and ISO text."""
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{value:.15g}")
    return value.isoformat() if isinstance(value, dt.date) else value


def _facts(row, keys, ignored):
    kept = {k: v for k, v in row.items() if k not in (*keys, *ignored) and v is not None}
    return frozenset((name, _plain(value)) for name, value in kept.items())


def content(graph, ignored=()):
    """Give all that a file must keep, whatever the order of vertices and edges."""
    ends = tuple if graph.directed else frozenset
    vertices = Counter(
        (row["id"], _facts(row, ["id"], ignored)) for row in graph.vertices.to_dicts()
    )
    edges = Counter(
        (ends([row["src"], row["dst"]]), _facts(row, ["src", "dst"], ignored))
        for row in graph.edges.to_dicts()
    )
    return graph.directed if edges else None, vertices, edges


def sample(directed=True):
    """A small graph that most formats hold whole."""
    src, dst = [0, 0, 1, 3, 3], [1, 2, 2, 2, 4]
    return gx.Graph.from_edges(src, dst, directed=directed, weight=[2, 3, 5, 7, 11])


def typed():
    return gx.Graph.from_typed_tables(
        vertices={
            "Person": {"id": [1, 2], "name": ["ann", "=bob"], "tags": [["a", "b"], ["c"]]},
            "City:Place": {"id": [1], "name": [7.5], "founded": [dt.datetime(1048, 1, 2, 3, 4)]},
        },
        edges={
            ("Person", "KNOWS", "Person"): {"src": [1], "dst": [2], "since": [dt.date(2020, 1, 2)]},
            ("Person", "LIVES_IN", "City"): {"src": [2, 1], "dst": [1, 1], "owns": [True, None]},
        },
    )


TABLES = ("edges", "csv", "tsv", "parquet", "arrow", "jsonl")
SUFFIXES = {name: f".{name}" for name in (*TABLES, "xlsx", "gxg", "mtx", "npz", "graphml", "gexf")}
SUFFIXES |= {name: f".{name}" for name in ("gml", "metis", "dimacs", "konect", "adjlist", "json")}
SUFFIXES |= {"pajek": ".net", "graphalytics": ".e", "giraph": "", "neo4j": ""}
