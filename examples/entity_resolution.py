"""Resolve records into entities from scored pairs, keep them current, and spread a confidence.

The pairs are made up: records of one entity score high, and chance pairs low. Pass the number of
pairs for another size.
"""

import sys

import numpy as np
import polars as pl

import graphcore as gx

THRESHOLDS, ACCEPTED = (0.5, 0.7, 0.9), 0.7


def scored_pairs(count, records, seed=0):
    """Give pairs among the records, of which each five in a row are one entity."""
    random = np.random.default_rng(seed)
    first, is_true = random.integers(records, size=count), random.random(count) < 0.7
    mate = first - first % 5 + (first + random.integers(1, 5, count)) % 5
    second = np.where(is_true, mate, random.integers(records, size=count))
    score = np.where(is_true, random.uniform(0.5, 1, count), random.uniform(0, 0.72, count))
    return pl.DataFrame({"src": first, "dst": second, "score": score})


def entities(pairs):
    """Give the entity of each record at each threshold."""
    return {
        own: gx.connected_components(pairs.filter_edges(pl.col("score") >= own))
        for own in THRESHOLDS
    }


def follow(accepted, days):
    """Apply each day's new and retracted pairs, and give the entities that merged and split."""
    live = gx.DynamicGraph(accepted)
    resolved = live.track(gx.connected_components)
    for added, retracted in days:
        live.apply(add=added.filter(pl.col("score") >= ACCEPTED), remove=retracted)
        yield resolved.merges(), resolved.splits(), resolved.result()


def confidence(pairs, verified, rounds=5):
    """Let trust fade from the verified records by the score of each pair."""
    return gx.gather_sum_apply(
        pairs,
        initial=verified,
        gather=lambda t: t.src.state * t.edge.score,
        merge="max",
        apply=lambda state, offer: max(state, offer),
        max_iterations=rounds,
    )


def daily_changes(accepted, count, records, days=3):
    """Make up days on which pairs come, and as many of the accepted ones go."""
    retracted = accepted.edges.sample(days * count // 2, seed=0, shuffle=True).iter_slices(
        count // 2
    )
    return [
        (scored_pairs(count, records, day), own)
        for day, own in zip(range(1, days + 1), retracted, strict=True)
    ]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 20_000
    pairs = gx.Graph.from_tables(scored_pairs(count, count // 2), directed=False)
    print({threshold: own.info["count"] for threshold, own in entities(pairs).items()})
    accepted = pairs.filter_edges(pl.col("score") >= ACCEPTED)
    for merges, splits, _ in follow(accepted, daily_changes(accepted, count // 100, count // 2)):
        print(f"{merges.height:,} merged and {splits.height:,} split")
    print(f"Mean confidence: {confidence(pairs, pairs.ids % 100 == 0).mean():.3f}")
