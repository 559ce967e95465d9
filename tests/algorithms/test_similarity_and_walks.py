import itertools
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import medium, multigraphs, to_networkx


@given(
    multigraphs(),
    st.sampled_from(["jaccard", "common_neighbors", "adamic_adar"]),
    st.sampled_from(["out", "both"]),
    st.booleans(),
)
def test_similarity_follows_its_definition(graph, measure, direction, skip):
    other = to_networkx(graph)
    other = other.to_undirected() if direction == "both" else other
    near = {u: set(other[u]) - {u} for u in other}

    def score(u, v):
        shared = near[u] & near[v]
        if measure == "adamic_adar":
            return sum(1 / math.log(sum(w in own for own in near.values())) for w in shared)
        return len(shared) / (len(near[u] | near[v]) or 1 if measure == "jaccard" else 1)

    pairs, options = (
        list(itertools.permutations(near, 2)),
        {"measure": measure, "direction": direction},
    )
    found = gx.similarity(graph, [u for u, _ in pairs], [v for _, v in pairs], **options)
    assert found["similarity"].to_list() == pytest.approx([score(*pair) for pair in pairs])
    best = gx.most_similar(graph, k=2, skip_neighbors=skip, **options).rows()
    for u in near:
        allowed = {v for v in near if v != u and score(u, v) and not (skip and v in near[u])}
        own = {v: value for source, v, value in best if source == u}
        assert own == pytest.approx({v: score(u, v) for v in own.keys() & allowed})
        assert list(own.values()) == pytest.approx(sorted(score(u, v) for v in allowed)[::-1][:2])


@given(multigraphs(), st.sampled_from([1, 0.25]))
def test_walks_follow_edges_until_there_is_none(graph, q):
    other = to_networkx(graph).to_directed()
    arcs = {(u, v) for u, v, weight in other.edges(data="weight") if weight}
    walks = gx.random_walks(graph, 4, q=q).group_by("walk", maintain_order=True).agg("id")["id"]
    assert [walk[0] for walk in walks] == graph.ids.tolist()
    for walk in walks.to_list():
        assert set(itertools.pairwise(walk)) <= arcs
        assert len(walk) == 5 or all(u != walk[-1] for u, _ in arcs)


@pytest.mark.parametrize("weight", [None, [1, 1, 2, 3]])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 4), (4, 0.5), (0.01, 0.01), (1e-6, 1)])
def test_second_steps_have_node2vecs_chances(p, q, weight):
    g = gx.Graph.from_edges([0, 0, 1, 1], [1, 2, 2, 3], directed=False, weight=weight)
    walks = gx.random_walks(g, 2, sources=0, repeats=40_000, p=p, q=q)["id"].to_numpy()
    ends = Counter(last for _, middle, last in walks.reshape(-1, 3) if middle == 1)
    back, _, near, away = weight or [1] * 4
    chances = {0: back / p, 2: near, 3: away / q}
    for v, chance in chances.items():
        assert ends[v] / ends.total() == pytest.approx(chance / sum(chances.values()), abs=0.015)


def test_walks_depend_on_the_seed_alone(on_each_thread_count):
    graph = medium("communities")
    first, *others = on_each_thread_count(lambda: gx.random_walks(graph, 3, q=2))
    assert all(own.equals(first) for own in others)
    assert not gx.random_walks(graph, 3, q=2, seed=1).equals(first)
