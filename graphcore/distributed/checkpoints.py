"""Saving the state of every site, so that a run can go on after its cluster is gone.

Each site writes its own archive. A last small one names the round, and so commits them all. Only
the workers touch the folder.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from graphcore.distributed.sites import Layout, Part, Shard
from graphcore.distributed.tasks import Each, Sent, Sites
from graphcore.errors import FileError
from graphcore.graph.storing import graph_entries
from graphcore.programs.checkpoints import describe_value, digest, from_another_run, rebuild_value
from graphcore.store.archive import Archive, Entry, save

_RUN_KIND, _SITE_KIND = "partitioned checkpoint", "site checkpoint"
_RUN = "run.checkpoint"


class Checkpoints:
    """The one checkpoint in a folder, which only a run with the same start may use."""

    def __init__(
        self, sites: Sites, folder: Path, layout: Layout, first: Each, identity: Any
    ) -> None:
        self._sites, self._folder = sites, folder
        graphs, starts = zip(*sites.ask(_digests, layout.parts, layout.shards, first), strict=True)
        named = {"graph or partitioning": graphs, "program or start": (identity, starts)}
        self._identity = {name: digest(value) for name, value in named.items()}

    def _paths(self, done: int) -> Each:
        return Each(self._folder / f"site-{site}-{done}.checkpoint" for site in self._sites.numbers)

    def load(self) -> tuple[int, Each, dict[str, Any]] | None:
        """Give the number of rounds, each site's state and the driver's words, if any are saved."""
        if (found := self._sites.once(_read_run, self._folder, self._identity)) is None:
            return None
        return (
            found[0],
            self._sites.each(_read_site, self._paths(found[0]), self._identity),
            found[1],
        )

    def save(self, done: int, outputs: Each, given: Mapping[str, Any]) -> Each:
        """Replace the checkpoint, and give the states as read from it."""
        paths = self._paths(done)
        self._sites.ask(_write_site, outputs, paths, self._identity)
        self._sites.once(_write_run, self._folder, self._identity, done, given, list(paths))
        return self._sites.each(_read_site, paths, self._identity)

    def remove(self) -> None:
        """Delete the checkpoint, once the run has ended."""
        self._sites.once(_remove, self._folder, [])


def _entries(sent: Sent) -> dict[str, Entry]:
    memory = {f"memory/{name}": own for name, own in sent.memory.items()}
    return memory | {f"mail/{site}": own for site, own in sent.mail.items()}


def _digests(part: Part, shard: Shard, first: Sent) -> tuple[int, int]:
    graphs = [graph_entries(own.graph.parts) for own in (part, shard)]
    return digest((graphs, part.numbers, shard.index)), digest(_entries(first))


def _write_site(sent: Sent, path: Path, identity: dict[str, int]) -> None:
    entries = _entries(sent)
    tables = {name: isinstance(own, pl.DataFrame) for name, own in entries.items()}
    summary = {name: own for name, own in sent.summary.items() if isinstance(own, int | float)}
    save(path, _SITE_KIND, {"identity": identity, "tables": tables, "summary": summary}, entries)


def _opened(path: Path, kind: str, identity: dict[str, int]) -> Archive:
    archive = Archive(path, kind)
    if differing := [k for k, own in identity.items() if archive.facts["identity"].get(k) != own]:
        raise from_another_run(path, differing[0])
    return archive


def _read_site(path: Path, identity: dict[str, int]) -> Sent:
    archive, found = _opened(path, _SITE_KIND, identity), {"memory": {}, "mail": dict[Any, Any]()}
    for name, is_table in archive.facts["tables"].items():
        kind, _, key = name.partition("/")
        entry = archive.table(name) if is_table else archive.array(name).copy()
        found[kind][int(key) if kind == "mail" else key] = entry
    return Sent(found["memory"], found["mail"], archive.facts["summary"])


def _write_run(
    folder: Path, identity: dict[str, int], done: int, given: Mapping[str, Any], paths: list[Path]
) -> None:
    if not all(path.exists() for path in paths):
        raise FileError(f"the workers do not share {folder}; choose a folder that they all see")
    entries: dict[str, Entry] = {}
    values = {name: describe_value(own, name, entries) for name, own in given.items()}
    save(
        folder / _RUN, _RUN_KIND, {"identity": identity, "rounds": done, "values": values}, entries
    )
    _remove(folder, [folder / _RUN, *paths])


def _read_run(folder: Path, identity: dict[str, int]) -> tuple[int, dict[str, Any]] | None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot use the folder {folder}: {error.strerror}") from error
    if not (folder / _RUN).exists():
        return None
    archive = _opened(folder / _RUN, _RUN_KIND, identity)
    values = {name: rebuild_value(own, archive) for name, own in archive.facts["values"].items()}
    return int(archive.facts["rounds"]), values


def _remove(folder: Path, kept: list[Path]) -> None:
    for path in (folder / _RUN, *folder.glob("site-*-*.checkpoint")):
        if path not in kept:
            path.unlink(missing_ok=True)
