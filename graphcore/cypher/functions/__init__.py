"""Every operator and function, each defined once. Importing a module fills in its entries."""

from graphcore.cypher.functions import (
    arithmetic,
    comparisons,
    conversions,
    elements,
    lists,
    maths,
    temporal,
    text,
)

__all__ = [
    "arithmetic",
    "comparisons",
    "conversions",
    "elements",
    "lists",
    "maths",
    "temporal",
    "text",
]
