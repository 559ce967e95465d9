"""A folder of graphs and views."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

import filelock

from graphcore.arguments import one_of
from graphcore.catalog import table_folders
from graphcore.catalog.sources import Source
from graphcore.errors import FileError, InputError
from graphcore.graph.graph import Graph
from graphcore.io.files import as_path
from graphcore.io.reading import read
from graphcore.io.writing import write
from graphcore.store.atomic import remove_drafts, replacing

_NATIVE, _TABLES, _VIEW = ".gxg", ".tables", ".cypher"
_LONGEST_NAME = 200


class FolderSource(Source):
    """Graphs and views in a folder. A store that fails, or is killed, leaves the old graph whole.

    Parameters
    ----------
    path : str or path
        It is made when something is first stored.
    format : {"gxg", "parquet", "csv"}
        How graphs are stored. Those in any of the three are read.

    Examples
    --------
    >>> source = gx.catalog.FolderSource("graphs", format="parquet")
    >>> source.store("pair", gx.Graph.from_edges([1], [2]))
    >>> source.names(), source.load("pair").edges.rows()
    (['pair'], [(1, 2)])
    """

    def __init__(self, path: str | os.PathLike[str], format: str = "gxg") -> None:
        self.path = as_path(path).absolute()
        self.format = one_of("format", format, ("gxg", "parquet", "csv"))
        # The graph that was loaded last under each name, until its file changes.
        self._loaded: dict[str, tuple[object, Graph]] = {}

    def __repr__(self) -> str:
        return f"FolderSource({str(self.path)!r}, format={self.format!r})"

    def _entry(self, name: str, suffix: str) -> Path:
        """Spell a name so that it is one plain entry of the folder, whatever signs it has."""
        spelling = quote(name, safe="", errors="backslashreplace")
        if not 0 < len(spelling) <= _LONGEST_NAME:
            raise InputError(f"a name in a folder has 1 to {_LONGEST_NAME} characters")
        return self.path / f"{'%2E' + spelling[1:] if spelling[0] == '.' else spelling}{suffix}"

    def _entries(self, pattern: str) -> dict[str, Path]:
        found = ((path.relative_to(self.path).parts[0], path) for path in self.path.glob(pattern))
        return {unquote(entry.rpartition(".")[0]): own for entry, own in found if entry[0] != "."}

    def _files(self) -> dict[str, Path]:
        """Give the file that tells each graph, and that changes when the graph does."""
        tables = self._entries(f"*{_TABLES}/{table_folders.DESCRIPTION}")
        return tables | self._entries(f"*{_NATIVE}")

    def names(self) -> list[str]:
        return sorted(self._files())

    def load(self, name: str) -> Graph:
        file = self._files().get(name) or self._entry(name, _NATIVE)
        stat = file.stat() if file.exists() else None
        version = stat and (file, stat.st_ino, stat.st_mtime_ns, stat.st_size)
        if name not in self._loaded or self._loaded[name][0] != version:
            graph = read(file) if file.suffix == _NATIVE else table_folders.load(file.parent)
            self._loaded[name] = version, graph
        return self._loaded[name][1]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.path / ".lock"):
                remove_drafts(self.path)
                yield
        except FileError:
            raise
        except OSError as error:
            raise FileError(
                f"cannot change the folder {self.path}: {error.strerror or error}"
            ) from error

    def _refuse_other_case(self, name: str, *files: Path) -> None:
        """Keep a new name from replacing another, on a file system that ignores case."""
        if any(file.exists() for file in files):
            raise InputError(
                f"{self.path} has a name that differs from {name!r} only in case, "
                "which it cannot tell apart; choose another"
            )

    def store(self, name: str, graph: Graph) -> None:
        with self._changing():
            if (old := self._files().get(name)) is None:
                tables = self._entry(name, _TABLES) / table_folders.DESCRIPTION
                self._refuse_other_case(name, self._entry(name, _NATIVE), tables)
            if self.format == "gxg":
                write(graph, new := self._entry(name, _NATIVE))
            else:
                new = table_folders.store(graph, self._entry(name, _TABLES), self.format)
            if old and old.exists() and not old.samefile(new):
                _remove(old)

    def drop(self, name: str) -> None:
        with self._changing():
            while file := self._files().get(name):
                _remove(file)
        self._loaded.pop(name, None)

    def views(self) -> Mapping[str, str]:
        return {
            name: own.read_text("utf-8-sig", "replace")
            for name, own in self._entries(f"*{_VIEW}").items()
        }

    def store_view(self, name: str, text: str | None) -> None:
        with self._changing():
            views = self._entries(f"*{_VIEW}")
            if text is None:
                views[name].unlink()
                return
            if name not in views:
                self._refuse_other_case(name, self._entry(name, _VIEW))
            with replacing(self._entry(name, _VIEW), durable=True) as file:
                file.write(text.encode())


def _remove(file: Path) -> None:
    file.unlink()
    if file.suffix != _NATIVE:
        shutil.rmtree(file.parent)
