"""Nested plain values, with arrays and tables among them, as the facts and entries of an archive.

Numbers, text, None and lists are themselves. Anything else is ``{kind: content}``.
"""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import DamagedFileError, InputTypeError
from graphcore.store.archive import Archive, Entry, save

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
# By kind: the type, how it becomes text, and how it comes back.
_SCALARS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda span: span // datetime.timedelta.resolution,
        lambda count: count * datetime.timedelta.resolution,
    ),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


class Loaded:
    """Entries that came back in a tree, to be read like an archive's."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self.array = self.table = entries.__getitem__

    def damaged(self, reason: str) -> DamagedFileError:
        """Make the error for something that is wrong with them."""
        return DamagedFileError(f"cannot use the checkpoint: {reason}")


def save_tree(path: Path, kind: str, tree: Any) -> None:
    """Write a value as an archive."""
    entries: dict[str, Entry] = {}
    save(path, kind, {"tree": flatten(tree, entries)}, entries)


def load_tree(path: Path, kind: str) -> Any:
    """Read back all of a value, so that any damage shows now."""
    archive = Archive(path, kind)
    try:
        return _rebuild(archive.facts["tree"], archive)
    except (KeyError, TypeError, OverflowError, RecursionError, ValueError) as error:
        raise archive.damaged("its description is incomplete") from error


def flatten(value: Any, entries: dict[str, Entry]) -> Any:
    """Give a value for JSON, moving its arrays and tables to the entries."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [flatten(item, entries) for item in value]
    if kind is dict:
        return {"dict": flatten([[key, item] for key, item in value.items()], entries)}
    if kind in _COLLECTIONS.values():
        return {kind.__name__: flatten(list(value), entries)}
    if kind in (np.ndarray, pl.DataFrame):
        entries[name := str(len(entries))] = value
        return {"array" if kind is np.ndarray else "table": name}
    for name, (scalar, as_text, _) in _SCALARS.items():
        if kind is scalar:
            return {name: as_text(value)}
    raise InputTypeError(
        f"a {kind.__name__} cannot be stored; use numbers, text, dates, arrays, frames, and lists, "
        "tuples, sets and dicts of those"
    )


def _rebuild(description: Any, archive: Archive) -> Any:
    """Give the value that `flatten` described."""
    if isinstance(description, list):
        return [_rebuild(item, archive) for item in description]
    if not isinstance(description, dict):
        return description
    ((kind, content),) = description.items()
    if kind == "array":
        return np.array(archive.array(content))
    if kind == "table":
        return archive.table(content)
    if kind in _SCALARS:
        return _SCALARS[kind][2](content)
    return (dict if kind == "dict" else _COLLECTIONS[kind])(_rebuild(content, archive))
