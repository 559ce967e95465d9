"""Saving a `pregel` run between supersteps, so that a killed one can go on."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.storing import graph_entries, graph_from
from graphcore.kernels.arrays import Vertices
from graphcore.programs.shapes import plain
from graphcore.store.archive import Archive, Entry, checksum, save

_KIND = "pregel checkpoint"


class SavedRun(NamedTuple):
    """All that the next superstep depends on. `graph` is None while it is still the input."""

    superstep: int
    graph: Graph | None
    states: pl.DataFrame
    active: Vertices
    targets: Vertices
    messages: pl.DataFrame
    values: dict[str, Any]


def digest(value: Any) -> int:
    """Give a checksum of a value's content, the same in every process."""
    if isinstance(value, pl.Series):
        column = value.to_physical() if value.dtype.is_temporal() else value
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return digest(
                (
                    str(value.dtype),
                    column.fill_null(strategy="zero").to_numpy(),
                    column.is_null().to_numpy(),
                )
            )
        return checksum(column.to_frame("value").write_ndjson().encode())
    if isinstance(value, pl.DataFrame):
        return digest([(column.name, column) for column in value])
    if isinstance(value, np.ndarray) and value.dtype != object:
        return digest((value.dtype.str, value.shape, checksum(value)))
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        items = (
            sorted(value.items(), key=lambda item: item[0]) if isinstance(value, Mapping) else value
        )
        return checksum(repr([digest(item) for item in items]).encode())
    return checksum(repr(value).encode())


class Checkpoints:
    """The one checkpoint in a folder, which only the run that made it may use."""

    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        self._path = folder / "pregel.checkpoint"
        self._identity = {name: digest(value) for name, value in identity.items()}

    def save(self, saved: SavedRun) -> None:
        """Replace the checkpoint."""
        entries: dict[str, Entry] = {
            name: getattr(saved, name) for name in ("states", "active", "targets", "messages")
        }
        facts = {"identity": self._identity, "superstep": saved.superstep}
        facts["values"] = {
            name: describe_value(value, name, entries) for name, value in saved.values.items()
        }
        if saved.graph is not None:
            facts["graph"], parts = graph_entries(saved.graph.parts)
            entries |= parts
        save(self._path, _KIND, facts, entries)

    def load(self, num_vertices: int) -> SavedRun | None:
        """Give the checkpoint if there is one, refusing that of another run."""
        if not self._path.exists():
            return None
        archive = Archive(self._path, _KIND)
        try:
            facts = archive.facts
            differing = [
                name for name, own in self._identity.items() if facts["identity"][name] != own
            ]
            graph = Graph(graph_from(archive, facts["graph"])) if "graph" in facts else None
            values = {
                name: rebuild_value(value, archive) for name, value in facts["values"].items()
            }
            superstep = int(facts["superstep"])
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError) as error:
            raise archive.damaged("its description is incomplete") from error
        if differing:
            raise from_another_run(self._path, " and ".join(differing))
        states, messages = archive.table("states"), archive.table("messages")
        active, targets = (
            np.array(archive.array(name), np.int32).ravel() for name in ("active", "targets")
        )
        n = num_vertices if graph is None else graph.num_vertices
        in_range = all(((part >= 0) & (part < n)).all() for part in (active, targets))
        if not in_range or (states.height, messages.height) != (n, len(targets)):
            raise archive.damaged("its parts do not fit together")
        return SavedRun(superstep, graph, states, active, targets, messages, values)

    def remove(self) -> None:
        """Delete the checkpoint, once the run has ended."""
        self._path.unlink(missing_ok=True)


def from_another_run(path: Path, differing: str) -> InputError:
    """Make the error for a checkpoint that this run may not use."""
    return InputError(
        f"{path} is from a run with another {differing}; "
        "delete it, or choose another folder, to start afresh"
    )


def describe_value(value: Any, name: str, entries: dict[str, Entry]) -> Any:
    """Give a parameter or an aggregated value for JSON, moving its arrays to the entries."""
    if isinstance(value, np.ndarray):
        entries[f"value/{name}"] = value
        return {"array": f"value/{name}"}
    if isinstance(value, tuple | list):
        items = [describe_value(item, f"{name}/{i}", entries) for i, item in enumerate(value)]
        return {
            "items": items,
            "names": getattr(value, "_fields", None),
            "list": isinstance(value, list),
        }
    return value if isinstance(value, bool | int | float | str) else None


def rebuild_value(description: Any, archive: Archive) -> Any:
    """Undo `describe_value`."""
    if not isinstance(description, dict):
        return description
    if "array" in description:
        return np.array(archive.array(description["array"]))
    items = [rebuild_value(item, archive) for item in description["items"]]
    if description["names"]:
        return plain(dict(zip(description["names"], items, strict=True)))
    return items if description["list"] else tuple(items)
