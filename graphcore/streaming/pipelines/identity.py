"""Describing a pipeline, so that a checkpoint can tell whether it is still the same."""

import functools
import itertools
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any

import polars as pl

from graphcore.store.archive import checksum

_PLAIN = bool | int | float | str | None
# For each step: its "name", the "firm" arguments on which its saved state depends, and the "soft"
# ones, whose changes a user may accept.
Identity = list[dict[str, Any]]


def describe(value: Any) -> str:
    """Give text for a value that is the same in every process."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{describe(k)}: {describe(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, set | frozenset):
        return describe(sorted(map(describe, value)))
    if isinstance(value, pl.DataFrame):
        # A table that is looked up in may be refreshed between runs.
        return f"a table of {', '.join(value.columns)}"
    if isinstance(value, functools.partial):
        return f"{describe(value.func)} with {describe([value.args, value.keywords])}"
    if isinstance(value, CodeType):
        return f"{checksum(value.co_code + describe([value.co_consts, value.co_names]).encode()):x}"
    if isinstance(value, FunctionType):
        return _describe_function(value)
    text = repr(value) if isinstance(value, _PLAIN) else str(value)
    return getattr(value, "__qualname__", type(value).__qualname__) if " at 0x" in text else text


def _describe_function(function: FunctionType) -> str:
    """Give its name, with a checksum of its code and of the numbers and text that it captures."""
    if function.__module__.startswith("graphcore."):
        return function.__name__
    code, scope = function.__code__, function.__globals__
    captured = [scope.get(name) for name in code.co_names] + list(function.__defaults__ or ())
    captured += [
        cell.cell_contents for cell in function.__closure__ or () if "empty>" not in repr(cell)
    ]
    text = describe([code, [value for value in captured if isinstance(value, _PLAIN)]])
    return f"{function.__name__} (code {checksum(text.encode()) % 16**6:06x})"


def difference(old: Identity, new: Identity, *, only_firm: bool) -> str | None:
    """Name the first way in which two pipelines differ."""
    for number, (was, now) in enumerate(itertools.zip_longest(old, new), 1):
        if not (was and now and was["name"] == now["name"]):
            before, after = (step["name"] if step else "absent" for step in (was, now))
            return f"step {number} was {before}, and is now {after}"
        for kind in ("firm",) if only_firm else ("firm", "soft"):
            for name in was[kind] | now[kind]:
                before, after = (step[kind].get(name, "absent") for step in (was, now))
                if before != after:
                    return (
                        f"in step {number} ({now['name']}), {name} was {before}, and is now {after}"
                    )
    return None
