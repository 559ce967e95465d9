"""Rank the genes near each of many sets of known ones, and show how the best are connected.

Pass an edge list of protein interactions, such as BioSNAP's PP-Pathways, for 1,000 random sets on
it. Without one, the network is made up.
"""

import sys

import numpy as np
import polars as pl

import graphcore as gx


def candidates(network, seed_sets, count=3):
    """List each set's best other genes, with a shortest path from the set to each."""
    ranks, rows = gx.personalized_pagerank(network, seed_sets), []
    for number, seeds in enumerate(seed_sets):
        rank = gx.VertexValues(network, ranks[:, number], "rank")
        rank.loc[seeds] = 0
        hops = gx.bfs(network, seeds)
        rows += [
            (number, gene, score, hops.path_to(gene)) for gene, score in rank.top(count).rows()
        ]
    return pl.DataFrame(rows, ["set", "gene", "rank", "path"], orient="row")


def random_sets(network, count):
    """Stand in for the genes that are known for each of some diseases."""
    random = np.random.default_rng(0)
    return [random.choice(network.ids, random.integers(5, 30), replace=False) for _ in range(count)]


if __name__ == "__main__":
    whole = gx.read(sys.argv[1], directed=False) if sys.argv[1:] else gx.generators.kronecker(10)
    network = gx.largest_component(whole)
    print(candidates(network, random_sets(network, 1000 if sys.argv[1:] else 10)))
