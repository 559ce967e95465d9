"""Running a plan, a chunk of rows at a time. Importing a module registers its steps."""

from graphcore.cypher.running import (
    aggregating,
    calling,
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
    "calling",
    "constructing",
    "following",
    "matching",
    "merging",
    "tabular",
    "updating",
    "walking",
]
