"""Random property graphs and patterns, and a matcher that tries everything."""

from typing import NamedTuple

import polars as pl
from hypothesis import strategies as st

import graphcore as gx

VALUES = st.sampled_from([0, 1, 2, None])


class Model(NamedTuple):
    """Nodes as (label, x) and relationships as (src, dst, type, w). Both are known by number."""

    nodes: list
    edges: list
    directed: bool

    def graph(self):
        def table(rows, *names):
            return pl.DataFrame(rows, dict.fromkeys(names, pl.Int64), orient="row")

        labels = [label for label, _ in self.nodes]
        vertices = {
            own: table(
                [(v, x) for v, (label, x) in enumerate(self.nodes) if label == own], "id", "x"
            )
            for own in ("A", "B")
        }
        edges = {}
        for e, (u, v, kind, w) in enumerate(self.edges):
            edges.setdefault((labels[u], kind, labels[v]), []).append((u, v, e, w))
        edges = {key: table(rows, "src", "dst", "id", "w") for key, rows in edges.items()}
        return gx.Graph.from_typed_tables(vertices, edges, directed=self.directed)


@st.composite
def models(draw, most_nodes=5, most_edges=8):
    nodes = draw(
        st.lists(st.tuples(st.sampled_from("AAB"), VALUES), min_size=1, max_size=most_nodes)
    )
    node = st.integers(0, len(nodes) - 1)
    edge = st.tuples(node, node, st.sampled_from("RRS"), VALUES)
    edges = draw(st.lists(edge, min_size=draw(st.integers(0, most_edges)), max_size=most_edges))
    return Model(nodes, edges, draw(st.sampled_from([True, True, True, False])))


class Hop(NamedTuple):
    name: str
    source: str
    target: str
    types: str
    direction: str
    lengths: tuple | None
    w: int | None

    def __str__(self):
        lengths = (
            "*{}..{}".format(*("" if n is None else n for n in self.lengths))
            if self.lengths
            else ""
        )
        types = ":" * bool(self.types) + "|".join(self.types)
        inside = f"{self.name}{types}{lengths}" + ("" if self.w is None else f" {{w: {self.w}}}")
        left, right = "<" * (self.direction == "in"), ">" * (self.direction == "out")
        return f"({self.source}){left}-[{inside}]-{right}({self.target})"


LENGTHS = [(0, 1), (1, 2), (2, 2), (0, None), (1, None), (1, 4), (2, 3)]


MOSTLY_SINGLE = st.sampled_from([None] * 14 + LENGTHS)


def hops(name, ends, lengths=MOSTLY_SINGLE):
    return st.builds(
        Hop,
        st.just(name),
        ends,
        ends,
        st.sampled_from(["", "", "R", "R", "S", "RS"]),
        st.sampled_from(["out", "out", "in", "both"]),
        lengths,
        st.sampled_from([None] * 6 + [1]),
    )


class Clause(NamedTuple):
    """Hops, and conditions as (text, a function of the model and a row)."""

    hops: list
    conditions: list

    @property
    def nodes(self):
        return sorted({end for hop in self.hops for end in (hop.source, hop.target)})

    def __str__(self):
        where = " AND ".join(text for text, _ in self.conditions)
        return f"MATCH {', '.join(map(str, self.hops))}" + f" WHERE {where}" * bool(where)


def conditions_on(a, b):
    def x(model, row, name):
        return None if row[name] is None else model.nodes[row[name]][1]

    def known(model, row):
        return None not in (x(model, row, a), x(model, row, b))

    return [
        (f"{a}:A", lambda m, r: r[a] is not None and m.nodes[r[a]][0] == "A"),
        (f"{a}:B", lambda m, r: r[a] is not None and m.nodes[r[a]][0] == "B"),
        (f"{a}.x > 0", lambda m, r: (x(m, r, a) or 0) > 0),
        (f"{a}.x IS NULL", lambda m, r: x(m, r, a) is None),
        (f"{a}.id = 1", lambda m, r: r[a] == 1),
        (f"{a}.id IN [0, 2, 2.0, 'x']", lambda m, r: r[a] in (0, 2)),
        (f"{a}.x = {b}.x", lambda m, r: known(m, r) and x(m, r, a) == x(m, r, b)),
        (f"{a}.id = {b}.x", lambda m, r: x(m, r, b) is not None and r[a] == x(m, r, b)),
        (f"{a} <> {b}", lambda m, r: None not in (r[a], r[b]) and r[a] != r[b]),
        (f"{a} = {b}", lambda m, r: r[a] is not None and r[a] == r[b]),
    ]


@st.composite
def clauses(draw, prefix, most_hops=3):
    ends = st.sampled_from("abcd")
    clause = Clause(
        [draw(hops(f"{prefix}{i}", ends)) for i in range(draw(st.integers(1, most_hops)))], []
    )
    node = st.sampled_from(clause.nodes)
    for _ in range(draw(st.integers(0, 2))):
        clause.conditions.append(draw(st.sampled_from(conditions_on(draw(node), draw(node)))))
    return clause


def trails(model, hop, start, used):
    """Give the far end and the edges of each trail that a hop allows."""
    least, most = hop.lengths or (1, 1)

    def extend(v, trail):
        if len(trail) >= least:
            yield v, trail
        for e, (src, dst, kind, w) in enumerate(model.edges if len(trail) != most else ()):
            if e not in used + trail and kind in (hop.types or kind) and hop.w in (None, w):
                forward = src == v and (hop.direction != "in" or not model.directed)
                backward = dst == v and (hop.direction != "out" or not model.directed)
                if forward or backward:
                    yield from extend(dst if forward else src, (*trail, e))

    return extend(start, ())


def matches(model, clause, row):
    """Give each row that extends one."""

    def extend(row, rest, used):
        if not rest:
            if all(test(model, row) for _, test in clause.conditions):
                yield row
            return
        hop = rest[0]
        for start in range(len(model.nodes)):
            if row.get(hop.source, start) == start:
                for end, trail in trails(model, hop, start, used):
                    if {**row, hop.source: start}.get(hop.target, end) == end:
                        found = {
                            hop.source: start,
                            hop.target: end,
                            hop.name: trail if hop.lengths else trail[0],
                        }
                        yield from extend(row | found, rest[1:], used + trail)

    return extend(row, clause.hops, ())
