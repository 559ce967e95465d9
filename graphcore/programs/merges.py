"""What ``merge=`` means: a name, a name for each item of a tuple, or a function of two messages."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from graphcore.arguments import one_of

Merge = str | tuple[Any, ...] | Callable[[Any, Any], Any]

NAMES = ("sum", "min", "max", "any", "all")
# Merging a message twice changes nothing under these.
IDEMPOTENT = ("min", "max", "any", "all")
_ELEMENTWISE: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add,
    "min": np.minimum,
    "max": np.maximum,
    "any": lambda a, b: bool(a or b),
    "all": lambda a, b: bool(a and b),
}


def check_merge(merge: Any) -> Merge:
    """Refuse anything that is not a merge."""
    if isinstance(merge, tuple | list):
        return tuple(one_of("merge", name, NAMES) for name in merge)
    # The built-in functions mean the same as their names.
    merge = merge.__name__ if any(merge is known for known in (sum, min, max, any, all)) else merge
    checked: Merge = merge if callable(merge) else one_of("merge", merge, NAMES)
    return checked


def is_idempotent(merge: Merge) -> bool:
    """Tell whether a merge is known to ignore repeats."""
    return all(name in IDEMPOTENT for name in (merge if isinstance(merge, tuple) else [merge]))


def merge_values(merge: Merge, a: Any, b: Any) -> Any:
    """Merge two Python values. Tuples compare as in Python, and vectors by element."""
    if callable(merge):
        return merge(a, b)
    if merge in ("min", "max") and isinstance(a, tuple | str):
        return min(a, b) if merge == "min" else max(a, b)
    if isinstance(a, tuple):
        rules = merge if isinstance(merge, tuple) else (merge,) * len(a)
        items = (merge_values(*each) for each in zip(rules, a, b, strict=True))
        return type(a)(*items) if hasattr(a, "_fields") else tuple(items)
    merged = _ELEMENTWISE[str(merge)](a, b)
    return merged.item() if isinstance(merged, np.generic) else merged


def empty_value(merge: Merge | None, kind: str) -> Any:
    """Give what stands for no messages: the merge's identity, or else NaN, zero or None."""
    if kind == "text":
        return None
    if kind == "bool":
        return merge in ("all", "min")
    if merge in ("min", "max"):
        limits = np.iinfo(np.uint64 if kind == "uint" else np.int64)
        lowest, highest = (-np.inf, np.inf) if kind == "float" else (limits.min, limits.max)
        return highest if merge == "min" else lowest
    return (0.0 if merge == "sum" else np.nan) if kind == "float" else 0
