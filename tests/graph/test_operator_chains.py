"""Random chains of operators, against a model made of lists and dicts."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import graphcore as gx

SMALL = st.integers(0, 3)


@dataclass(frozen=True)
class Model:
    """Vertices are {id: x} in order, and edges are (src, dst, w) in order."""

    vertices: dict
    edges: list
    directed: bool

    def pair(self, edge):
        return edge[:2] if self.directed else tuple(sorted(edge[:2]))

    def keeping(self, ids):
        vertices = {v: x for v, x in self.vertices.items() if v in ids}
        return Model(
            vertices, [e for e in self.edges if {*e[:2]} <= vertices.keys()], self.directed
        )

    def matched(self, edges, with_w=False):
        left = Counter((self.pair(e), with_w and e[2]) for e in edges)
        for edge in self.edges:
            key = (self.pair(edge), with_w and edge[2])
            left[key] -= 1
            yield edge, left[key] >= 0

    def arcs(self, direction):
        """Give (vertex, neighbour, w) in edge order."""
        for a, b, w in self.edges:
            if direction != "in" or not self.directed:
                yield a, b, w
            if direction != "out" or not self.directed:
                yield b, a, w

    def graph(self, id_type):
        edges = pl.DataFrame(
            self.edges, {"src": id_type, "dst": id_type, "w": pl.Int64}, orient="row"
        )
        vertices = pl.DataFrame(
            list(self.vertices.items()), {"id": id_type, "x": pl.Int64}, orient="row"
        )
        return gx.Graph.from_tables(edges, vertices, directed=self.directed)


def models(ids, directed):
    @st.composite
    def build(draw):
        vertices = draw(st.dictionaries(ids, SMALL, min_size=1))
        end = st.sampled_from(list(vertices))
        return Model(vertices, draw(st.lists(st.tuples(end, end, SMALL), max_size=14)), directed)

    return build()


def merged(m):
    groups = {}
    for edge in m.edges:
        first = groups.get(m.pair(edge), (*edge[:2], 0))
        groups[m.pair(edge)] = (*first[:2], first[2] + edge[2])
    return replace(m, edges=list(groups.values()))


def step(draw, g, m, ids, id_type):
    """Apply one random operator to both."""
    k, other = draw(SMALL), draw(models(ids, m.directed))
    h, x, w = other.graph(id_type), pl.col("x"), pl.col("w")
    name = draw(st.sampled_from(OPERATORS))
    match name:
        case "filter_vertices":
            return g.filter_vertices(x >= k), m.keeping(
                {v for v, own in m.vertices.items() if own >= k}
            )
        case "filter_edges":
            kept = [e for e in m.edges if m.vertices[e[0]] + e[2] > m.vertices[e[1]]]
            return g.filter_edges(pl.col("src.x") + w > pl.col("dst.x")), replace(m, edges=kept)
        case "subgraph":
            kept = replace(m, edges=[e for e in m.edges if e[2] != k])
            return g.subgraph(x != k, w != k), kept.keeping(
                {v for v, own in m.vertices.items() if own != k}
            )
        case "map":
            vertices = {v: own + 1 for v, own in m.vertices.items()}
            edges = [(a, b, (own + vertices[b]) % 4) for a, b, own in m.edges]
            mapped = g.with_vertex_columns(x=x + 1).with_edge_columns(w=(w + pl.col("dst.x")) % 4)
            return mapped, Model(vertices, edges, m.directed)
        case "reverse":
            return g.reverse(), replace(
                m, edges=[(b, a, own) for a, b, own in m.edges]
            ) if m.directed else m
        case "to_undirected":
            return g.to_undirected(), replace(m, directed=False)
        case "to_directed":
            return g.to_directed(), Model(m.vertices, list(m.arcs("out")), True)
        case "merge_edges":
            return g.merge_edges("sum"), merged(m)
        case "simplify":
            return g.simplify({"w": w.sum()}), merged(
                replace(m, edges=[e for e in m.edges if e[0] != e[1]])
            )
        case "union":
            return g.union(h), Model(
                m.vertices | other.vertices | m.vertices, m.edges + other.edges, m.directed
            )
        case "intersection":
            kept = [e for e, found in m.matched(other.edges, k > 1) if found]
            return g.intersection(h, on=["w"] * (k > 1)), replace(m, edges=kept).keeping(
                other.vertices
            )
        case "difference":
            kept = [e for e, found in m.matched(other.edges, k > 1) if not found]
            return g.difference(h, on=["w"] * (k > 1)), replace(m, edges=kept)
        case "mask":
            pairs = set(map(m.pair, other.edges))
            return g.mask(h), replace(m, edges=[e for e in m.edges if m.pair(e) in pairs]).keeping(
                other.vertices
            )
        case "add_vertices":
            new = {v: own for v, own in other.vertices.items() if v not in m.vertices}
            return g.add_vertices(h.subgraph(list(new)).vertices), replace(
                m, vertices=m.vertices | new
            )
        case "remove_vertices":
            kept = m.vertices.keys() - other.vertices.keys()
            return g.remove_vertices(list(other.vertices), missing="skip"), m.keeping(kept)
        case "add_edges":
            new = sorted({v for e in other.edges for v in e[:2]} - m.vertices.keys())
            added = Model(m.vertices | dict.fromkeys(new, k), m.edges + other.edges, m.directed)
            return g.add_edges(h.edges, defaults={"x": k}), added
        case "remove_edges":
            kept = [e for e, found in m.matched(other.edges, k > 1) if not found]
            return g.remove_edges(h.edges[:, : 2 + (k > 1)], missing="skip"), replace(m, edges=kept)
        case "join_vertices":
            vertices = {v: other.vertices.get(v, 9 if k else own) for v, own in m.vertices.items()}
            return g.join_vertices(h.vertices, **({"default": 9} if k else {})), replace(
                m, vertices=vertices
            )
        case "join_edges":
            on, key = [("pair", m.pair), ("src", lambda e: e[0]), ("dst", lambda e: e[1])][k % 3]
            last = {key(e): e[2] for e in other.edges}
            table = h.edges.drop({"pair": [], "src": "dst", "dst": "src"}[on])
            edges = [(*e[:2], last.get(key(e), e[2])) for e in m.edges]
            return g.join_edges(table, on=on, combine="last"), replace(m, edges=edges)
        case "ego" if m.vertices:
            near = {center := draw(st.sampled_from(list(m.vertices)))}
            for _ in range(k):
                near |= {b for a, b, _ in m.arcs("in") if a in near}
            return g.ego(center, k, direction="in"), m.keeping(near)
        case "largest_component" if m.vertices:
            parts = {v: {v} for v in m.vertices}
            for a, b, _ in m.edges:
                parts |= dict.fromkeys(parts[a] | parts[b], parts[a] | parts[b])
            return gx.largest_component(g), m.keeping(max(parts.values(), key=len))
    return g, m


OPERATORS = (
    *(
        "filter_vertices",
        "filter_edges",
        "subgraph",
        "map",
        "reverse",
        "to_undirected",
        "to_directed",
    ),
    *("merge_edges", "simplify", "union", "intersection", "difference", "mask", "add_vertices"),
    *("remove_vertices", "add_edges", "remove_edges", "join_vertices", "join_edges", "ego"),
    "largest_component",
)


def check_neighborhoods(g, m, direction):
    around = {v: [(b, w) for a, b, w in m.arcs(direction) if a == v] for v in m.vertices}
    lists = g.group_neighbors(direction, ids=pl.col("neighbor"), most=pl.max("w"), n=pl.len())
    for v, ids, most, n in lists.rows():
        assert sorted(ids) == sorted(b for b, _ in around[v])
        assert (most, n) == (max((w for _, w in around[v]), default=None), len(ids))
    assert lists["id"].to_list() == list(m.vertices)
    sums = {v: sum(m.vertices[b] for b, _ in found) for v, found in around.items()}
    assert g.reduce_neighbors("x", direction=direction).to_dict() == sums
    least = [(v, min((w for _, w in found), default=None)) for v, found in around.items()]
    assert g.reduce_edges("w", "min", direction=direction).to_frame().rows() == least


def check_contraction(g, m):
    small = g.contract("x", weight="w", edges={"n": "count"})
    assert small.vertices.rows() == sorted(Counter(m.vertices.values()).items())
    relabelled = replace(m, edges=[(m.vertices[a], m.vertices[b], w) for a, b, w in m.edges])
    counts = Counter(map(m.pair, relabelled.edges))
    assert small.edges.rows() == [(*e, counts[m.pair(e)]) for e in merged(relabelled).edges]


def check_projection(g, m, cap):
    groups = [sorted({a for a, b, _ in m.edges if b == hub}) for hub in m.vertices]
    shared = Counter(
        pair for group in groups if len(group) <= cap for pair in itertools.combinations(group, 2)
    )
    found = g.project("src", max_degree=cap)
    assert sorted((*sorted(e[:2]), e[2]) for e in found.edges.rows()) == sorted(
        (*p, n) for p, n in shared.items()
    )
    assert set(found.ids.tolist()) == {e[0] for e in m.edges}


@settings(max_examples=4 * settings().max_examples)
@given(st.data(), st.booleans(), st.booleans())
def test_chains_agree_with_the_model(data, text, directed):
    ids, id_type = (
        (st.sampled_from("abcdef"), pl.String) if text else (st.integers(-2, 3), pl.Int64)
    )
    m = data.draw(models(ids, directed))
    g = m.graph(id_type)
    for _ in range(data.draw(st.integers(1, 5))):
        g, m = step(data.draw, g, m, ids, id_type)
        assert (g.vertices.rows(), g.edges.rows(), g.directed) == (
            list(m.vertices.items()),
            m.edges,
            m.directed,
        )
        out = Counter(a for a, _, _ in m.arcs("out"))
        np.testing.assert_array_equal(g.degrees("out"), [out[v] for v in m.vertices])
    check_neighborhoods(g, m, data.draw(st.sampled_from(["out", "in", "both"])))
    check_contraction(g, m)
    check_projection(g, m, data.draw(st.integers(1, 6)))
