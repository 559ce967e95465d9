from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import POSITIVE_WEIGHTS, by_first_member, multigraphs, to_igraph, weights_of


def attenuate(g, delta, rounds):
    states = [(v, 1.0) for v in range(g.num_vertices)]
    for step in range(1, rounds + 1):
        votes = [defaultdict(list) for _ in states]
        for a, b, weight in zip(g.topology.src, g.topology.dst, weights_of(g), strict=True):
            for u, v in ((a, b), (b, a)) if a != b else ():
                votes[v][states[u][0]].append(states[u][1] * weight)
        winners = [
            min(own, key=lambda k, own=own: (-sum(own[k]), k), default=None) for own in votes
        ]
        states = [
            old if label is None else (label, max(own[label]) - delta / step * (label != old[0]))
            for old, own, label in zip(states, votes, winners, strict=True)
        ]
    return [label for label, _ in states]


@given(multigraphs(POSITIVE_WEIGHTS), st.sampled_from([0, 0.5, 2]), st.integers(0, 6))
def test_hop_attenuation_follows_its_rule(g, delta, rounds):
    expected = attenuate(g, delta, rounds)
    assert gx.hop_attenuation(g, delta=delta, iterations=rounds).tolist() == by_first_member(
        expected
    )
    assert gx.hop_attenuation(g, delta=delta, iterations=rounds, initial=g.ids).tolist() == expected


@given(multigraphs(), st.sampled_from(["out", "in"]))
def test_landmark_distances_agree_with_igraph(g, direction):
    landmarks = [g.num_vertices - 1, 0][: g.num_vertices]
    expected = to_igraph(g).distances(
        target=landmarks, weights="weight" if g.num_edges else None, mode=direction
    )
    np.testing.assert_array_equal(
        gx.landmark_distances(g, landmarks, direction=direction), expected
    )
