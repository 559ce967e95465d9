"""Running a plan, a chunk of rows at a time. Importing a module registers its steps."""

from graphcore.cypher.running import (
    aggregating,
    constructing,
    following,
    matching,
    merging,
    tabular,
    updating,
    walking,
)

__all__ = [
    "aggregating",
    "constructing",
    "following",
    "matching",
    "merging",
    "tabular",
    "updating",
    "walking",
]
